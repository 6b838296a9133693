//! All index arithmetic: where a layout's elements lie, and whether it is valid.
//!
//! Offsets count elements from the one at the mins. A layout is *valid* once [`footprint`] has
//! accepted it; the functions that do not return a `Result` expect that.
#![forbid(unsafe_code)]

mod checks;
mod construct;
mod dim;
mod plan;
pub(super) mod reshape;
mod walk;

pub(crate) use checks::{Footprint, check_disjoint, footprint, is_dense};
pub(super) use checks::{check_len, origin_index};
#[cfg(feature = "ndarray")]
pub(crate) use construct::from_outermost;
pub(super) use construct::make_dense;
pub(crate) use construct::{compact, nesting_order};
pub use dim::Dim;
pub(crate) use dim::count;
pub(super) use dim::{is_empty, offset};
pub(super) use plan::{Axis, Plan};
pub(super) use walk::{Walk, walk};
