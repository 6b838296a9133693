//! What does not compile. Each case differs from this one, which does, in one way:
//!
//! ```
//! # use halide_sys::*; use pipelines::*;
//! let mut image = Buffer::<u8, 2>::new([8, 8]).unwrap();
//! brighten(&picture(8, 8), 1, &mut image).unwrap();
//! ```
//!
//! A wrong element type, rank, scalar type or number of arguments:
//!
//! ```compile_fail,E0277
//! # use halide_sys::*; use pipelines::*;
//! let mut image = Buffer::<i8, 2>::new([8, 8]).unwrap();
//! brighten(&picture(8, 8), 1, &mut image).unwrap();
//! ```
//! ```compile_fail,E0277
//! # use halide_sys::*; use pipelines::*;
//! let mut image = Buffer::<u8, 1>::new([8]).unwrap();
//! brighten(&picture(8, 8), 1, &mut image).unwrap();
//! ```
//! ```compile_fail,E0308
//! # use halide_sys::*; use pipelines::*;
//! let mut image = Buffer::<u8, 2>::new([8, 8]).unwrap();
//! brighten(&picture(8, 8), 1.0, &mut image).unwrap();
//! ```
//! ```compile_fail,E0061
//! # use halide_sys::*; use pipelines::*;
//! let mut image = Buffer::<u8, 2>::new([8, 8]).unwrap();
//! brighten(&picture(8, 8), &mut image).unwrap();
//! ```
//!
//! An output that is also the input, or is read-only:
//!
//! ```compile_fail,E0502
//! # use halide_sys::*; use pipelines::*;
//! let mut image = Buffer::<u8, 2>::new([8, 8]).unwrap();
//! brighten(&image.view(), 1, &mut image).unwrap();
//! ```
//! ```compile_fail,E0277
//! # use halide_sys::*; use pipelines::*;
//! let mut image = Buffer::<u8, 2>::new([8, 8]).unwrap();
//! brighten(&picture(8, 8), 1, &mut image.view()).unwrap();
//! ```
//!
//! A bounds query in place of a call, or without the promise that it needs, or of a pipeline that
//! has none:
//!
//! ```compile_fail,E0277
//! # use halide_sys::*; use pipelines::*;
//! let mut image = Buffer::<u8, 2>::new([8, 8]).unwrap();
//! brighten(&Query::supplied(&picture(8, 8)), 1, &mut image).unwrap();
//! ```
//! ```compile_fail,E0133
//! # use halide_sys::*; use pipelines::*;
//! brighten::bounds(Query::needed(), 1, [0..8, 0..8]).unwrap();
//! ```
//! ```compile_fail,E0425
//! # use halide_sys::*; use pipelines::*;
//! no_query::bounds(Query::supplied(&picture(8, 8)), 1, [0..8, 0..8]).unwrap();
//! ```
//!
//! Without `unsafe`, a pipeline that has `no_asserts` in every variant or in one, or a handle:
//!
//! ```compile_fail,E0133
//! # use halide_sys::*; use pipelines::*;
//! let mut image = Buffer::<u8, 2>::new([8, 8]).unwrap();
//! unchecked(&picture(8, 8), 1, &mut image).unwrap();
//! ```
//! ```compile_fail,E0133
//! # use halide_sys::*; use pipelines::*;
//! let mut image = Buffer::<u8, 2>::new([8, 8]).unwrap();
//! partly_unchecked(&picture(8, 8), 1, &mut image).unwrap();
//! ```
//! ```compile_fail,E0133
//! # use halide_sys::*; use pipelines::*;
//! takes_handle(std::ptr::null_mut(), &mut Buffer::new([]).unwrap()).unwrap();
//! ```
//!
//! An input of one's own making, or one of ours under another element type:
//!
//! ```compile_fail,E0277
//! struct Mine;
//! impl halide_sys::Input<u8, 2> for Mine {}
//! ```
//! ```compile_fail,E0277
//! struct Mine;
//! impl halide_sys::Output<Mine, 2> for halide_sys::Buffer<u8, 2> {}
//! ```
//!
//! An extern stage that keeps a view, or does something unsafe without saying so:
//!
//! ```compile_fail,E0521
//! # use halide_sys::*;
//! extern_stage! {
//!     unsafe fn keeps(input: View<'static, u8, 1>, output: ViewMut<u8, 1>) {
//!         bounds { Ok(()) }
//!         compute { std::thread::spawn(move || input[[0]]); Ok(()) }
//!     }
//! }
//! ```
//! ```compile_fail,E0133
//! # use halide_sys::*;
//! extern_stage! {
//!     unsafe fn pokes(output: ViewMut<u8, 1>) {
//!         bounds { Ok(()) }
//!         compute { *output.as_mut_ptr() = 1; Ok(()) }
//!     }
//! }
//! ```
