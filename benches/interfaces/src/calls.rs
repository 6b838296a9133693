//! Bounds queries, extern stages, errors, raw calls and the controls.

use std::hint::black_box;

use halide_sys::raw::{self, Descriptor};
use halide_sys::{Buffer, Error, Query, control};
use pipelines::callbacks::mode;
use pipelines::{blur, brighten, memoized, picture, prints, profiled, staged};

use crate::time;

/// Each operation's seconds on a grey image of bytes.
pub fn column(width: usize, height: usize) -> Result<Vec<(&'static str, f64)>, Error> {
    let input = picture(width + 2, height + 2);
    let bordered = input.view().with_mins([-1, -1])?;
    let mut bytes = Buffer::<u8, 2>::new([width, height])?;
    let mut words = Buffer::<u16, 2>::new([width, height])?;
    let mut number = Buffer::<i32, 1>::new([1])?;
    let region = words.region();
    // SAFETY: no pixel decides bounds.
    let needed = || unsafe { Query::needed() };
    control::set_print_handler(|line| _ = black_box(line));
    profiled(&bordered, &mut words)?;
    let report = time(control::profiler_report);
    Ok(vec![
        ("`control::profiler_report`", report),
        ("`control::reset_profiler`", time(control::reset_profiler)),
        (
            "A pointwise call",
            time(|| brighten(&input, 1, &mut bytes).unwrap()),
        ),
        (
            "The same under `with_thread_limit(1)`",
            time(|| control::with_thread_limit(1, || brighten(&input, 1, &mut bytes).unwrap())),
        ),
        (
            "A call that fails",
            time(|| blur(&input, &mut words).unwrap_err()),
        ),
        (
            "`bounds`",
            time(|| blur::bounds(needed(), region.clone()).unwrap()),
        ),
        (
            "`METADATA.argument`",
            time(|| brighten::METADATA.argument(black_box("by"))),
        ),
        (
            "A call with an idle extern stage for every two rows",
            time(|| staged(&input, mode::IDLE, &mut words).unwrap()),
        ),
        (
            "The same, adding pixels by index",
            time(|| staged(&input, mode::WORK, &mut words).unwrap()),
        ),
        ("`raw::call` of nothing", time(|| raw::call("", || 0))),
        (
            "`Descriptor::input`, then `raw::view`",
            time(|| {
                let mut descriptor = Descriptor::input(black_box(&input));
                // SAFETY: the descriptor is valid, and `input` outlives the view.
                unsafe { raw::view::<u8, 2>(black_box(descriptor.as_mut_ptr())) }
            }),
        ),
        (
            "A call that hits the cache",
            time(|| memoized(1, &mut number).unwrap()),
        ),
        (
            "A call that prints to a closure",
            time(|| prints(&mut number).unwrap()),
        ),
        ("`control::clear_cache`", time(control::clear_cache)),
        (
            "`control::set_thread_count(2)`",
            time(|| control::set_thread_count(2)),
        ),
    ])
}
