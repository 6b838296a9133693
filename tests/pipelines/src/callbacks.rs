//! The functions that the pipelines call.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use halide_sys::{Buffer, Error, Status, View, ViewMut};

type Probe<'a> = dyn Fn(i32, i32) -> i32 + Sync + 'a;

/// Gives `call` the `closure` argument that makes a probed pipeline run `probe` for each element.
pub fn with_probe<R>(probe: impl Fn(i32, i32) -> i32 + Sync, call: impl FnOnce(u64) -> R) -> R {
    let probe: &Probe = &probe;
    call(&raw const probe as u64)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn run_probe(closure: u64, a: i32, b: i32) -> i32 {
    // SAFETY: tests pass only what `with_probe` gave them, while it runs.
    (unsafe { *(closure as *const &Probe) })(a, b)
}

/// How often `memoized` has computed its innermost stage.
pub static MISSES: AtomicUsize = AtomicUsize::new(0);

#[unsafe(no_mangle)]
extern "C" fn count_miss(x: i32) -> i32 {
    if x == 0 {
        MISSES.fetch_add(1, Relaxed);
    }
    x
}

/// The `mode`s of `staged`. Any other is returned as an error code.
pub mod mode {
    /// Adds each pixel to its right neighbour.
    pub const WORK: i32 = 0;
    /// Returns an error that is not ours.
    pub const FOREIGN_ERROR: i32 = 1000;
    /// Panics with text.
    pub const PANIC: i32 = 1001;
    /// Panics with a value that panics when dropped.
    pub const BOMB: i32 = 1002;
    /// Panics in its bounds query.
    pub const PANIC_IN_BOUNDS: i32 = 1003;
    /// Writes nothing.
    pub const IDLE: i32 = 1004;
    /// Calls a pipeline that fails, and goes on.
    pub const SURVIVE_NESTED_FAILURE: i32 = 1005;
    /// Calls a pipeline that fails, and passes that on.
    pub const NESTED_FAILURE: i32 = 1006;
    /// Returns an error whose code is 0.
    pub const ERROR_OF_SUCCESS: i32 = 1007;
    /// For `awkward_stage`: asks for an input at the end of `i32`.
    pub const FAR_INPUT: i32 = 1008;
    /// For `awkward_stage`: offers less than is wanted.
    pub const SHRUNK_OUTPUT: i32 = 1009;
    /// For `awkward_stage`: calls a parallel pipeline.
    pub const NESTED_CALL: i32 = 1010;
}

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("dropped");
    }
}

halide_sys::extern_stage! {
    unsafe fn test_stage(input: View<u8, 2>, how: i32, output: ViewMut<u16, 2>) {
        bounds {
            assert_ne!(how, mode::PANIC_IN_BOUNDS, "no bounds today");
            *input = *output;
            input[0].extent += 1;
            Ok(())
        }
        compute {
            let nested = || crate::fails_rows(77, &mut Buffer::new([4, 8])?);
            match how {
                mode::WORK => output
                    .fill_with(|[x, y]| u16::from(input[[x, y]]) + u16::from(input[[x + 1, y]])),
                mode::FOREIGN_ERROR => return Err("the disk\0 is on fire".into()),
                mode::PANIC => panic!("stage trouble {how}"),
                mode::BOMB => std::panic::panic_any(Bomb),
                mode::IDLE => {}
                mode::SURVIVE_NESTED_FAILURE => assert!(nested().is_err()),
                mode::NESTED_FAILURE => nested()?,
                mode::ERROR_OF_SUCCESS => Err(Error::new(Status::Success, "still an error"))?,
                code => Err(Error::with_code(code, "as asked"))?,
            }
            Ok(())
        }
    }
}

halide_sys::extern_stage! {
    unsafe fn counting_stage(output: ViewMut<i32, 1>) {
        bounds {
            Ok(())
        }
        compute {
            output.fill_with(|[x]| x);
            Ok(())
        }
    }
}

halide_sys::extern_stage! {
    unsafe fn awkward(input: View<u8, 2>, how: i32, low_byte: i8, is_odd: bool, output: ViewMut<u8, 2>) {
        bounds {
            *input = *output;
            match how {
                mode::FAR_INPUT => input[0].min = i32::MAX - 5,
                mode::SHRUNK_OUTPUT => output[1].extent = 1,
                _ => {}
            }
            Ok(())
        }
        compute {
            assert_eq!((i32::from(low_byte), is_odd), (i32::from(how as i8), how % 2 != 0));
            assert_eq!(input.region(), output.region());
            // Long enough for a neighbour to start, or a consumer to read the zeros.
            std::thread::sleep(std::time::Duration::from_millis(2));
            if how == mode::NESTED_CALL {
                crate::brighten(&crate::picture(256, 256), 1, &mut Buffer::new([256, 256])?)?;
            }
            output.iter_mut().zip(input.iter()).for_each(|(sum, five)| *sum += five);
            Ok(())
        }
    }
}

halide_sys::extern_stage! {
    unsafe fn increment(input: View<i32, 2>, multiple: i32, reach: i32, output: ViewMut<i32, 2>) {
        bounds {
            // Before the output grows, which Halide's second query makes up for.
            for (needed, wanted) in input.iter_mut().zip(*output) {
                (needed.min, needed.extent) = (wanted.min - reach, wanted.extent + 2 * reach);
            }
            for dim in output {
                let end = dim.min + dim.extent;
                if multiple > 0 {
                    dim.min -= dim.min.rem_euclid(multiple);
                }
                let extent = (end - dim.min) as u32;
                dim.extent = extent.next_multiple_of(multiple.unsigned_abs()) as i32;
            }
            Ok(())
        }
        compute {
            assert!(output.dims().iter().all(|dim| dim.extent % multiple == 0));
            output.fill_with(|at| input[at] + 1);
            Ok(())
        }
    }
}
