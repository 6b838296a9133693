//! The cache, the profiler and `print`, also while other threads are in pipelines and at exit.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::Duration;

use halide_sys::{Buffer, control};
use pipelines::callbacks::MISSES;
use pipelines::*;

/// Whether the call had to compute, if no other runs.
fn call_memoized(key: i32, size: usize) -> bool {
    let (before, mut output) = (MISSES.load(SeqCst), Buffer::new([size]).unwrap());
    memoized(key, &mut output).unwrap();
    assert!(
        output
            .iter()
            .step_by(97)
            .zip((key..).step_by(97))
            .all(|(&value, x)| value == 4 * x)
    );
    MISSES.load(SeqCst) > before
}

fn call_profiled() {
    let input = picture(66, 66)
        .view()
        .with_mins([-1, -1])
        .unwrap()
        .to_buffer()
        .unwrap();
    profiled(&input, &mut Buffer::new([64, 64]).unwrap()).unwrap();
}

fn call_async() {
    with_probe(
        |_, _| 0,
        |it| probed_async(it, &mut Buffer::new([4, 16]).unwrap()),
    )
    .unwrap();
}

/// Has the system kill the process after `seconds`, which fails the test. With 0 it will not.
#[cfg_attr(not(unix), allow(unused_variables))]
fn end_process_in(seconds: u32) {
    #[cfg(unix)]
    // SAFETY: it only sets a timer.
    unsafe {
        libc::alarm(seconds)
    };
}

#[test]
fn the_cache_remembers_until_it_is_full_or_cleared() {
    alone(&[], || {
        control::clear_cache();
        assert_eq!(
            [1, 1, 2, 1].map(|key| call_memoized(key, 1000)),
            [true, false, true, false]
        );
        control::clear_cache();
        assert!(call_memoized(1, 1000));
        control::set_cache_size(5000);
        assert!((2..20).all(|key| call_memoized(key, 1000)));
        assert!(call_memoized(2, 1000));
        control::set_cache_size(usize::MAX);
        assert!((2..6).all(|key| call_memoized(key, 200_000)));
        assert!(!call_memoized(2, 200_000));
    });
}

#[test]
fn memoizing_from_many_threads_is_right_and_bounded() {
    alone(&[], || {
        // A nested entry is 240 kB, so the default cache holds four.
        let (calls, next) = (rounds(2_000, 40_000), AtomicUsize::new(0));
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    while next.fetch_add(1, SeqCst) < calls {
                        call_memoized(next.load(SeqCst) as i32 / 2, 20_000);
                    }
                });
            }
        });
        assert!(call_memoized(0, 20_000));
    });
}

#[test]
fn the_cache_is_pruned_even_if_calls_always_overlap() {
    alone(&[], || {
        let inside = AtomicUsize::new(0);
        // A raw call counts as memoizing. Each of these stays until the next has come in.
        let overlap = |key| {
            halide_sys::raw::call("overlap", || {
                let mine = inside.fetch_add(1, SeqCst) + 1;
                let missed = call_memoized(key, 50_000);
                for _ in (0..50).take_while(|_| inside.load(SeqCst) == mine) {
                    thread::sleep(Duration::from_millis(1));
                }
                i32::from(missed)
            })
        };
        thread::scope(|scope| {
            scope.spawn(|| (100..120).for_each(|key| _ = overlap(key)));
            let misses = (0..10).chain([0]).filter(|&key| overlap(key).is_err());
            assert_eq!(misses.count(), 11);
        });
    });
}

/// Runs `others` while a call on another thread holds the cache's oldest entry.
fn while_a_table_is_held(others: impl FnOnce()) {
    let turns = Barrier::new(2);
    let hold = |x, _| {
        if x == 0 {
            turns.wait();
            turns.wait();
        }
        0
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut output = Buffer::new([3]).unwrap();
            with_probe(hold, |it| memo_table(5, it, &mut output)).unwrap();
            assert_eq!(output.as_slice(), [5, 12, 19]);
        });
        turns.wait();
        others();
        turns.wait();
    });
}

#[test]
fn the_cache_works_and_is_pruned_beside_a_long_call() {
    alone(&[], || {
        // Room for the table, and for some of the other calls' 120 kB.
        control::set_cache_size(6 << 20);
        while_a_table_is_held(|| {
            // If each call waited a second for the long one, the process would be killed.
            end_process_in(120);
            for key in 0..rounds(600, 6_000) as i32 {
                assert_eq!([(); 2].map(|()| call_memoized(key, 10_000)), [true, false]);
            }
            assert!(call_memoized(0, 10_000));
            control::clear_cache();
            assert!(call_memoized(0, 10_000));
        });
        end_process_in(0);
    });
}

#[test]
fn clearing_the_cache_reaches_what_a_running_call_adds_later() {
    alone(&[], || {
        let clears_and_memoizes = || {
            control::clear_cache();
            i32::from(!call_memoized(1, 100))
        };
        halide_sys::raw::call("outer", clears_and_memoizes).unwrap();
        assert_eq!([(); 2].map(|()| call_memoized(1, 100)), [true, false]);
    });
}

#[test]
fn the_profiler_reports_as_text_until_it_is_reset() {
    let output = alone(&[], || {
        assert_eq!(control::profiler_report(), "");
        (0..3).for_each(|_| call_profiled());
        let report = control::profiler_report();
        assert!(
            ["profiled", "across", "runs: 3"]
                .iter()
                .all(|it| report.contains(it)),
            "{report}"
        );
        control::reset_profiler();
        assert_eq!(control::profiler_report(), "");
    });
    assert!(output.is_none_or(|it| {
        !String::from_utf8_lossy(&[it.stdout, it.stderr].concat()).contains("across")
    }));
}

#[test]
fn print_goes_to_the_handler_from_every_thread() {
    alone(&[("HL_NUM_THREADS", "4")], || {
        let lines = Arc::new(Mutex::new(Vec::new()));
        let sink = lines.clone();
        control::set_print_handler(move |line| {
            assert!(!line.starts_with('3'), "a handler may panic");
            sink.lock().unwrap().push(line.to_owned());
        });
        prints(&mut Buffer::new([4]).unwrap()).unwrap();
        control::clear_print_handler();
        prints(&mut Buffer::new([1]).unwrap()).unwrap();
        lines.lock().unwrap().sort();
        assert_eq!(
            *lines.lock().unwrap(),
            ["0 is the index", "1 is the index", "2 is the index"]
        );
    });
}

fn calls() -> [fn(); 5] {
    [
        || _ = call_memoized(fastrand::i32(0..9), 30_000),
        call_profiled,
        call_async,
        || clamped_blur(&picture(8, 8), &mut Buffer::new([500, 300]).unwrap()).unwrap(),
        || prints(&mut Buffer::new([2]).unwrap()).unwrap(),
    ]
}

#[test]
fn every_control_is_safe_while_pipelines_run() {
    alone(&[], || {
        control::set_print_handler(|_| ());
        let done = &AtomicBool::new(false);
        let calls_made = &AtomicUsize::new(0);
        thread::scope(|scope| {
            for call in calls().into_iter().chain(calls()) {
                scope.spawn(move || {
                    while !done.load(SeqCst) {
                        call();
                        calls_made.fetch_add(1, SeqCst);
                        thread::yield_now();
                    }
                });
            }
            for round in 0..rounds(100, 3_000) {
                control::set_thread_count(round % 5);
                control::set_cache_size(round % 3 * 100_000);
                control::clear_cache();
                control::profiler_report();
                control::reset_profiler();
                control::set_tuning(round % 4 > 0);
                control::set_retained_memory_limit(round << 16);
                control::set_print_handler(|_| ());
                thread::sleep(Duration::from_micros(500));
            }
            done.store(true, SeqCst);
        });
        assert!(calls_made.load(SeqCst) > 0);
    });
}

#[test]
fn exiting_while_pipelines_run_is_clean() {
    for _ in 0..rounds(40, 400) {
        let output = alone(&[("HL_NUM_THREADS", "8")], || {
            static STARTED: AtomicUsize = AtomicUsize::new(0);
            control::set_print_handler(|_| ());
            for call in calls() {
                thread::spawn(move || {
                    call();
                    STARTED.fetch_add(1, SeqCst);
                    loop {
                        call();
                    }
                });
            }
            while STARTED.load(SeqCst) < calls().len() {
                thread::yield_now();
            }
        });
        let Some(output) = output else { return };
        assert!(!String::from_utf8_lossy(&output.stderr).contains("panicked"));
    }
}

#[test]
fn exit_does_not_wait_for_calls_that_never_end() {
    static RUNNING: AtomicUsize = AtomicUsize::new(0);
    fn stall(_: i32, _: i32) -> i32 {
        RUNNING.fetch_add(1, SeqCst);
        loop {
            thread::park();
        }
    }
    let calls: [fn(u64); 4] = [
        |it| memo_table(1, it, &mut Buffer::new([1]).unwrap()).unwrap(),
        |it| probed_rows(it, &mut Buffer::new([2]).unwrap()).unwrap(),
        |it| probed_async(it, &mut Buffer::new([1, 9]).unwrap()).unwrap(),
        |_| halide_sys::raw::call("stalls", || stall(0, 0)).unwrap(),
    ];
    let output = alone(&[("HL_NUM_THREADS", "8")], || {
        call_profiled();
        for call in calls {
            let before = RUNNING.load(SeqCst);
            thread::spawn(move || with_probe(stall, call));
            while RUNNING.load(SeqCst) == before {
                thread::yield_now();
            }
            thread::sleep(Duration::from_millis(20));
        }
        end_process_in(8);
    });
    if let Some(output) = output {
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(text.matches("runs: 1").count(), 1, "{text}");
    }
}

#[test]
fn exit_leaves_a_running_call_its_table_and_its_threads() {
    // Another library's destructor, which runs after the runtime's would have.
    extern "C" fn linger() {
        if IS_EXITING.load(SeqCst) {
            thread::sleep(Duration::from_millis(100));
        }
    }
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    #[used]
    #[cfg_attr(target_os = "linux", unsafe(link_section = ".fini_array.00001"))]
    static DESTRUCTOR: extern "C" fn() = linger;

    static STEPS: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
    fn step(call: usize) -> i32 {
        STEPS[call].fetch_add(1, SeqCst);
        thread::sleep(Duration::from_micros(100));
        0
    }
    let output = alone(&[("HL_NUM_THREADS", "4")], || {
        control::set_retained_memory_limit(0);
        let table = |it| memo_table(1, it, &mut Buffer::new([1 << 20]).unwrap()).unwrap();
        let stages = |it| probed_async(it, &mut Buffer::new([2, 1 << 20]).unwrap()).unwrap();
        thread::spawn(move || with_probe(|_, _| step(0), table));
        thread::spawn(move || with_probe(|_, _| step(1), stages));
        while STEPS.iter().any(|steps| steps.load(SeqCst) < 10) {
            thread::yield_now();
        }
        IS_EXITING.store(true, SeqCst);
        end_process_in(8);
    });
    assert!(output.is_none_or(|it| it.stderr.is_empty()));
}

#[test]
fn clearing_the_cache_while_the_process_exits_is_harmless() {
    for _ in 0..3 {
        let output = alone(&[], || {
            control::set_cache_size(1 << 30);
            (0..rounds(20_000, 20_000) as i32).for_each(|key| _ = call_memoized(key, 2));
            thread::spawn(|| {
                thread::sleep(Duration::from_micros(200));
                loop {
                    control::clear_cache();
                }
            });
            std::process::exit(0);
        });
        assert!(output.unwrap().stderr.is_empty());
    }
}

#[test]
fn exit_handlers_and_thread_destructors_may_call_pipelines() {
    extern "C" fn late() {
        call_memoized(1, 100);
        call_async();
        call_profiled();
        eprintln!("late calls done");
    }
    struct Late;
    impl Drop for Late {
        fn drop(&mut self) {
            late();
        }
    }
    thread_local!(static LATE: Late = const { Late });

    let output = alone(&[], || {
        // SAFETY: the handler is a plain function.
        unsafe { libc::atexit(late) };
        if cfg!(windows) {
            // No thread can start there while another runs its destructors.
            call_async();
        }
        LATE.with(|_| control::set_print_handler(|_| panic!("called at exit")));
        call_profiled();
    });
    if let Some(output) = output {
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(text.matches("late calls done").count(), 2, "{text}");
        assert!(
            text.contains("runs: 3") && !text.contains("called at exit"),
            "{text}"
        );
    }
}

#[test]
fn a_stage_may_exit_the_process() {
    let output = alone(&[("HL_NUM_THREADS", "1")], || {
        let probe = |_, _| std::process::exit(0);
        with_probe(probe, |it| probed_rows(it, &mut Buffer::new([8]).unwrap())).unwrap();
    });
    assert!(!String::from_utf8_lossy(&output.unwrap().stdout).contains("test result"));
}
