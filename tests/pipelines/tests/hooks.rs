//! A program's own hooks, and its C callers, keep their behaviour.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use halide_sys::raw::Descriptor;
use halide_sys::runtime::*;
use halide_sys::{Buffer, Status, control};
use pipelines::*;

static SAID: Mutex<Vec<String>> = Mutex::new(Vec::new());
static CALLS: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    fn c_probed_rows(closure: u64, output: *mut halide_buffer_t) -> c_int;
    fn c_big_intermediate(count: i32, output: *mut halide_buffer_t) -> c_int;
}

unsafe extern "C" fn remember(_: *mut c_void, text: *const c_char) {
    // SAFETY: the runtime passes a C string.
    let text = unsafe { CStr::from_ptr(text) };
    SAID.lock().unwrap().push(text.to_string_lossy().into());
}

fn use_the_crate() {
    brighten(&picture(2, 2), 0, &mut picture(2, 2)).unwrap();
}

/// Calls as C would, with nothing of ours around it.
fn c_call(probe: impl Fn(i32, i32) -> i32 + Sync) -> c_int {
    let mut output = Buffer::<i32, 1>::new([16]).unwrap();
    // SAFETY: this is the pipeline's signature.
    with_probe(probe, |it| unsafe {
        c_probed_rows(it, Descriptor::output(&mut output).as_mut_ptr())
    })
}

#[test]
fn earlier_error_and_print_hooks_still_hear_everything() {
    alone(&[], || {
        // SAFETY: nothing else runs.
        unsafe {
            halide_set_error_handler(Some(remember));
            halide_set_custom_print(Some(remember));
        }
        assert_fails(
            fails_rows(3, &mut Buffer::new([1, 1]).unwrap()),
            Status::RequirementFailed,
            &["call 3"],
        );
        assert_eq!(c_call(|x, _| i32::from(x == 5) * 8), -27);
        prints(&mut Buffer::new([1]).unwrap()).unwrap();
        let said = SAID.lock().unwrap();
        assert!(
            said[0].contains("call 3") && said[1].contains("said 8"),
            "{said:?}"
        );
        assert_eq!(said[2..], ["0 is the index\n"]);
    });
}

#[test]
#[cfg(unix)]
fn a_c_caller_still_aborts_on_an_error() {
    extern "C" fn aborted(_: c_int) {
        // SAFETY: it may be called from a signal handler.
        unsafe { libc::_exit(0) }
    }
    let output = alone(&[], || {
        use_the_crate();
        // SAFETY: the handler only exits.
        unsafe { libc::signal(libc::SIGABRT, aborted as extern "C" fn(c_int) as usize) };
        c_call(|_, _| 6);
        panic!("the call returned");
    });
    let output = output.unwrap();
    assert!(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains("said 6"));
}

#[test]
fn a_c_callers_messages_never_reach_our_calls() {
    alone(&[("HL_NUM_THREADS", "4")], || {
        // SAFETY: nothing else runs.
        unsafe { halide_set_error_handler(Some(remember)) };
        use_the_crate();
        let pause = || std::thread::sleep(std::time::Duration::from_micros(50));
        std::thread::scope(|scope| {
            let c_caller = scope.spawn(|| {
                for _ in 0..rounds(200, 2_000) {
                    // Unlike the pipeline's own message, this is no repeat of ours.
                    let complain = |_, _| {
                        pause();
                        // SAFETY: the text is a C string.
                        unsafe { halide_error(null_mut(), c"from C".as_ptr()) };
                        0
                    };
                    assert_eq!(c_call(complain), 0);
                }
            });
            while !c_caller.is_finished() {
                let probe = |x, _| {
                    pause();
                    i32::from(x == 7)
                };
                let error = with_probe(probe, |it| probed_rows(it, &mut Buffer::new([8]).unwrap()));
                assert!(!error.unwrap_err().message().contains("from C"));
            }
        });
    });
}

#[test]
fn an_earlier_allocator_gets_every_block_and_may_refuse() {
    unsafe extern "C" fn malloc(context: *mut c_void, size: usize) -> *mut c_void {
        if size > 10 << 20 {
            return null_mut();
        }
        CALLS.fetch_add(1, SeqCst);
        // SAFETY: the arguments are passed on.
        unsafe { halide_default_malloc(context, size) }
    }
    unsafe extern "C" fn free(context: *mut c_void, memory: *mut c_void) {
        CALLS.fetch_add(100, SeqCst);
        // SAFETY: the arguments are passed on.
        unsafe { halide_default_free(context, memory) }
    }
    alone(&[], || {
        // SAFETY: nothing else runs.
        unsafe {
            halide_set_custom_malloc(Some(malloc));
            halide_set_custom_free(Some(free));
        }
        let output = &mut Buffer::new([1]).unwrap();
        big_intermediate(1 << 20, output).unwrap();
        assert_eq!((CALLS.load(SeqCst), control::retained_memory()), (101, 0));
        assert_fails(
            big_intermediate(1 << 24, output),
            Status::OutOfMemory,
            &["smaller tiles"],
        );
    });
}

#[test]
fn a_c_callers_memory_is_not_kept_and_older_blocks_are_freed_rightly() {
    alone(&[], || {
        let mut output = Buffer::<i32, 1>::new([1]).unwrap();
        // SAFETY: each block is freed once, and the pipeline has this signature.
        unsafe {
            let older = [8, 1 << 20].map(|size| halide_malloc(null_mut(), size));
            use_the_crate();
            older
                .into_iter()
                .for_each(|block| halide_free(null_mut(), block));
            halide_free(null_mut(), null_mut());
            assert!(halide_malloc(null_mut(), usize::MAX).is_null());
            assert_eq!(
                c_big_intermediate(1 << 20, Descriptor::output(&mut output).as_mut_ptr()),
                0
            );
        }
        assert_eq!(
            (output[[0]], control::retained_memory()),
            ((1 << 20) - 1, 0)
        );
    });
}

unsafe extern "C" fn serial_loop(
    context: *mut c_void,
    task: halide_task_t,
    min: c_int,
    extent: c_int,
    closure: *mut u8,
) -> c_int {
    CALLS.fetch_add(extent as usize, SeqCst);
    // SAFETY: each index runs once.
    let mut codes =
        (min..min + extent).map(|index| unsafe { task.unwrap()(context, index, closure) });
    codes.find(|&code| code != 0).unwrap_or(0)
}

#[test]
fn an_earlier_scheduler_gets_every_iteration() {
    alone(&[], || {
        // SAFETY: nothing else runs.
        unsafe { halide_set_custom_do_par_for(Some(serial_loop)) };
        (0..10).for_each(|_| brighten(&picture(4, 30), 0, &mut picture(4, 30)).unwrap());
        assert_eq!(CALLS.load(SeqCst), 300);
        assert_fails(
            fails_rows(4, &mut Buffer::new([2, 9]).unwrap()),
            Status::RequirementFailed,
            &["call 4"],
        );
        with_probe(
            |_, _| 0,
            |it| probed_async(it, &mut Buffer::new([2, 9]).unwrap()),
        )
        .unwrap();
    });
}

#[test]
fn an_earlier_task_hook_sees_every_row() {
    unsafe extern "C" fn count(
        context: *mut c_void,
        task: halide_task_t,
        index: c_int,
        closure: *mut u8,
    ) -> c_int {
        CALLS.fetch_add(index as usize, SeqCst);
        // SAFETY: the arguments are passed on.
        unsafe { halide_default_do_task(context, task, index, closure) }
    }
    alone(&[], || {
        // SAFETY: nothing else runs.
        unsafe { halide_set_custom_do_task(Some(count)) };
        brighten(&picture(4, 30), 0, &mut picture(4, 30)).unwrap();
        assert_eq!(CALLS.load(SeqCst), (0..30).sum());
    });
}

unsafe extern "C" fn refuse_task(_: *mut c_void, _: halide_task_t, _: c_int, _: *mut u8) -> c_int {
    -1
}

#[test]
fn a_task_hook_that_fails_gives_its_code() {
    let call = || brighten(&picture(4, 30), 0, &mut picture(4, 30)).map_err(|it| it.code());
    alone(&[("HL_NUM_THREADS", "4")], || {
        // By now the loop is known to be too short for the pool.
        (0..300).for_each(|_| call().unwrap());
        // SAFETY: nothing else runs.
        unsafe { halide_set_custom_do_task(Some(refuse_task)) };
        assert_eq!(call(), Err(-1));
    });
}

#[test]
fn an_earlier_task_hook_that_fails_gives_its_code_under_a_limit() {
    let call = || brighten(&picture(4, 30), 0, &mut picture(4, 30)).map_err(|it| it.code());
    alone(&[("HL_NUM_THREADS", "4")], || {
        // SAFETY: nothing else runs.
        unsafe { halide_set_custom_do_task(Some(refuse_task)) };
        assert_eq!(call(), Err(-1));
        assert_eq!(
            [1, 2].map(|it| control::with_thread_limit(it, call)),
            [Err(-1); 2]
        );
    });
}

#[test]
fn a_task_hook_that_fails_only_in_the_pool_gives_its_code() {
    unsafe extern "C" fn refuse_second(
        context: *mut c_void,
        task: halide_task_t,
        index: c_int,
        closure: *mut u8,
    ) -> c_int {
        match index {
            1 => 77,
            // SAFETY: the arguments are passed on.
            _ => unsafe { halide_default_do_task(context, task, index, closure) },
        }
    }
    alone(&[("HL_NUM_THREADS", "2")], || {
        use_the_crate();
        // SAFETY: nothing else runs.
        unsafe { halide_set_custom_do_task(Some(refuse_second)) };
        // If a failure kept its threads, the next call would run alone and succeed.
        for _ in 0..3 {
            let result = with_probe(
                |_, _| 0,
                |it| probed_rows(it, &mut Buffer::new([64]).unwrap()),
            );
            assert_eq!(result.unwrap_err().code(), 77);
        }
    });
}

#[test]
fn a_parallel_runtime_can_be_kept() {
    unsafe extern "C" fn release(semaphore: *mut halide_semaphore_t, count: c_int) -> c_int {
        CALLS.fetch_add(1, SeqCst);
        // SAFETY: the arguments are passed on.
        unsafe { halide_default_semaphore_release(semaphore, count) }
    }
    alone(&[], || {
        // SAFETY: nothing else runs.
        unsafe {
            halide_set_custom_parallel_runtime(
                Some(halide_default_do_par_for),
                Some(halide_default_do_task),
                Some(halide_default_do_loop_task),
                Some(halide_default_do_parallel_tasks),
                Some(halide_default_semaphore_init),
                Some(halide_default_semaphore_try_acquire),
                Some(release),
            );
        }
        control::keep_parallel_runtime().unwrap();
        with_probe(
            |_, _| 0,
            |it| probed_async(it, &mut Buffer::new([2, 9]).unwrap()),
        )
        .unwrap();
        assert!(CALLS.load(SeqCst) > 0);
        assert_fails(
            fails_rows(4, &mut Buffer::new([2, 9]).unwrap()),
            Status::RequirementFailed,
            &["call 4"],
        );
        assert_fails(
            control::keep_parallel_runtime(),
            Status::GenericError,
            &["before the first"],
        );
    });
}
