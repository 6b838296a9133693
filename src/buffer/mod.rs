//! Views and buffers: a pointer, dimensions, and who owns the elements.

mod allocation;
mod copy;
pub(crate) mod describe;
mod elements;
mod iter;
mod kernels;
mod lanes;
mod layout;
pub mod marker;
mod owned;
mod reshape;
mod strided;
pub(crate) mod tuning;
mod views;

pub(crate) use allocation::{Contents, allocate};
pub(crate) use copy::copy_elements;
pub use iter::{Iter, IterMut};
pub use layout::Dim;
#[cfg(feature = "ndarray")]
pub(crate) use layout::from_outermost;
pub(crate) use layout::{
    Footprint, check_disjoint, compact, count, footprint, is_dense, nesting_order,
};
pub use marker::{Storage, StorageMut};
pub use owned::Refused;
pub use strided::{Buffer, Strided, View, ViewMut};
