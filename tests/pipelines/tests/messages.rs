//! Each error carries its own call's message, wherever it was raised.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use halide_sys::runtime::halide_error;
use halide_sys::{Buffer, Error, Status, raw};
use pipelines::*;

/// Fails in one of four ways, each with `id` in the message after the returned word.
fn fail(id: i32) -> (Error, &'static str) {
    let output = &mut Buffer::new([40, 12]).unwrap();
    let (result, word) = match id % 4 {
        0 => (fails_rows(id, output), "call "),
        1 => (fails_with_context(id, output), "call "),
        2 => (
            with_probe(
                |_, y| if y > 3 { id } else { 0 },
                |it| probed_nest(it, output),
            ),
            "said ",
        ),
        _ => {
            let output = &mut Buffer::new([2, 8]).unwrap();
            let probe = |stage, y| {
                if stage == id % 3 && y == id % 7 {
                    id
                } else {
                    0
                }
            };
            (with_probe(probe, |it| probed_async(it, output)), "said ")
        }
    };
    (result.unwrap_err(), word)
}

#[test]
fn concurrent_failures_keep_their_own_messages() {
    let calls = rounds(4_000, 100_000);
    // More threads than callers, so that workers raise errors too.
    alone(&[("HL_NUM_THREADS", "16")], || {
        let next = AtomicUsize::new(1);
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    for id in std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                        .take_while(|&id| id <= calls)
                    {
                        let (error, word) = fail(id as i32);
                        assert_eq!(error.status(), Some(Status::RequirementFailed));
                        assert!(
                            error.message().contains(&format!("{word}{id} ")),
                            "{id}: {error}"
                        );
                        assert_eq!(error.message().matches("Requirement").count(), 1, "{error}");
                    }
                });
            }
        });
        println!("figure: {calls} failing calls from 8 threads, no misplaced message");
    });
}

#[test]
fn an_error_on_a_worker_reaches_the_caller() {
    alone(&[("HL_NUM_THREADS", "2")], || {
        let caller = thread::current().id();
        let raised = AtomicUsize::new(0);
        let probe = |_, _| {
            if thread::current().id() != caller {
                raised.store(1, Relaxed);
                return 42;
            }
            while raised.load(Relaxed) == 0 {
                thread::yield_now();
            }
            0
        };
        let result = with_probe(probe, |it| probed_rows(it, &mut Buffer::new([64]).unwrap()));
        assert_fails(
            result,
            Status::RequirementFailed,
            &["probed_rows: ", "said 42"],
        );
    });
}

#[test]
fn a_stray_message_never_reaches_a_later_call() {
    let stray = raw::call("first", || {
        // SAFETY: the text is a C string.
        unsafe { halide_error(std::ptr::null_mut(), c"stray".as_ptr()) };
        0
    });
    assert_eq!(stray, Ok(()));
    assert!(
        !raw::call("second", || -1)
            .unwrap_err()
            .message()
            .contains("stray")
    );
}
