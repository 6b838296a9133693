//! Loops run every row once, on the threads that they should. Nothing here is timed: a row that
//! needs company waits for it.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use halide_sys::{Buffer, Dim, control};
use pipelines::*;

const MANY: &[(&str, &str)] = &[("HL_NUM_THREADS", "64"), ("RAYON_NUM_THREADS", "64")];
const FOUR: &[(&str, &str)] = &[("HL_NUM_THREADS", "4"), ("RAYON_NUM_THREADS", "4")];

/// Runs `test` alone, and with the `rayon` feature again on rayon's global pool.
fn on_each_pool(variables: &[(&str, &str)], test: impl Fn()) {
    let choose_pool_and_test = || {
        #[cfg(feature = "rayon")]
        control::set_global_rayon_pool(std::env::var_os("ON_RAYON").is_some());
        test();
    };
    let is_parent = alone(variables, choose_pool_and_test).is_some();
    if is_parent && cfg!(feature = "rayon") {
        alone(&[variables, &[("ON_RAYON", "1")]].concat(), || ());
    }
}

/// Who ran a probe, and how many at once.
#[derive(Default)]
struct Crowd {
    threads: Mutex<HashSet<ThreadId>>,
    now: AtomicUsize,
    most: AtomicUsize,
}

impl Crowd {
    /// Stays until `company` threads have been in at once, or `at_most` has passed.
    fn visit(&self, company: usize, at_most: Duration) -> i32 {
        self.threads.lock().unwrap().insert(thread::current().id());
        self.most
            .fetch_max(self.now.fetch_add(1, SeqCst) + 1, SeqCst);
        let start = Instant::now();
        while self.most.load(SeqCst) < company && start.elapsed() < at_most {
            thread::sleep(Duration::from_micros(100));
        }
        self.now.fetch_sub(1, SeqCst);
        0
    }

    fn most(self) -> usize {
        self.most.into_inner()
    }
}

fn run_rows(rows: usize, probe: impl Fn(i32) -> i32 + Sync) {
    let mut output = Buffer::new([rows]).unwrap();
    with_probe(|x, _| probe(x), |it| probed_rows(it, &mut output)).unwrap();
    assert!(output.iter().copied().eq(0..rows as i32));
}

fn run_nest(size: [usize; 2], probe: impl Fn() -> i32 + Sync) {
    with_probe(
        |_, _| probe(),
        |it| probed_nest(it, &mut Buffer::new(size).unwrap()),
    )
    .unwrap();
}

fn check_async(height: usize) {
    let mut output = Buffer::new([3, height]).unwrap();
    with_probe(|_, _| 0, |it| probed_async(it, &mut output)).unwrap();
    let mut expected = output.clone();
    expected.fill_with(|[x, y]| 7000 * y + 4 * x + 5004);
    assert_eq!(output.as_slice(), expected.as_slice());
}

fn every_row_runs_once(seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    for _ in 0..rounds(100, 5_000) {
        let (min, width, height) = (rng.i32(-500..500), rng.i32(1..200), rng.i32(1..6));
        let slow = [min + rng.i32(0..width), rng.i32(0..20)];
        let runs: Vec<_> = (0..width * height).map(|_| AtomicUsize::new(0)).collect();
        let probe = |x, y| {
            if [x, y] == slow {
                thread::sleep(Duration::from_micros(300));
            }
            runs[(x - min + y * width) as usize].fetch_add(1, SeqCst);
            0
        };
        let dims = [Dim::new(min, width, 1), Dim::new(0, height, width)];
        let mut output = Buffer::with_dims(dims).unwrap();
        with_probe(probe, |it| probed_nest(it, &mut output)).unwrap();
        assert!(runs.iter().all(|count| count.load(SeqCst) == 1));
        assert_eq!(
            output[[min + width - 1, height - 1]],
            min + width - 1 + 1000 * (height - 1)
        );
        check_async(rng.usize(1..12));
    }
}

#[test]
fn every_row_runs_once_with_64_threads_and_several_callers() {
    on_each_pool(MANY, || {
        every_row_runs_once(0);
        thread::scope(|scope| {
            (1..5).for_each(|seed| _ = scope.spawn(move || every_row_runs_once(seed)))
        });
    });
}

#[test]
fn every_row_runs_once_with_one_thread_or_no_tuning() {
    alone(
        &[("HL_NUM_THREADS", "1"), ("RAYON_NUM_THREADS", "1")],
        || {
            every_row_runs_once(7);
            control::set_tuning(false);
            control::set_thread_count(3);
            every_row_runs_once(8);
        },
    );
}

#[test]
fn a_long_loop_gets_every_thread() {
    on_each_pool(MANY, || {
        let crowd = Crowd::default();
        run_rows(64, |_| crowd.visit(64, Duration::from_secs(20)));
        assert_eq!(crowd.most(), 64);
    });
}

#[test]
fn inner_loops_get_the_threads_that_the_outer_one_cannot_use() {
    on_each_pool(FOUR, || {
        let crowd = Crowd::default();
        run_nest([200, 2], || crowd.visit(4, Duration::from_millis(50)));
        assert_eq!(crowd.most(), 4);
    });
}

#[test]
fn a_loop_that_was_short_goes_parallel_when_it_is_not() {
    on_each_pool(FOUR, || {
        // All rows, a middle part, and only the tail.
        for costly in [0..200, 90..150, 188..200] {
            (0..200).for_each(|_| run_rows(200, |_| 0));
            let crowd = Crowd::default();
            let visit = || crowd.visit(2, Duration::from_millis(50));
            run_rows(200, |x| if costly.contains(&x) { visit() } else { 0 });
            assert!(crowd.most() > 1, "{costly:?}");
        }
    });
}

#[test]
fn a_limit_holds_for_nested_loops_and_for_that_call_only() {
    on_each_pool(MANY, || {
        let (limited, free, single) = (Crowd::default(), Crowd::default(), Crowd::default());
        let lingering =
            |crowd: &Crowd| run_nest([8, 8], || crowd.visit(64, Duration::from_millis(2)));
        thread::scope(|scope| {
            scope.spawn(|| control::with_thread_limit(3, || lingering(&limited)));
            scope.spawn(|| run_rows(16, |_| free.visit(16, Duration::from_secs(20))));
            control::with_thread_limit(1, || control::with_thread_limit(8, || lingering(&single)));
        });
        assert!((2..=3).contains(&limited.most()));
        assert_eq!(free.most(), 16);
        assert_eq!(
            *single.threads.lock().unwrap(),
            [thread::current().id()].into()
        );
        control::with_thread_limit(1, || check_async(20));
    });
}

#[test]
fn the_thread_count_can_be_raised_and_lowered() {
    alone(FOUR, || {
        assert_eq!(control::thread_count(), 4);
        let uses = |count| {
            let crowd = Crowd::default();
            run_rows(count * 8, |_| crowd.visit(count, Duration::from_secs(20)));
            assert_eq!((crowd.most(), control::thread_count()), (count, count));
        };
        for count in [6, 2, 1] {
            control::set_thread_count(count);
            uses(count);
        }
        // SAFETY: it takes the pool's lock.
        unsafe { halide_sys::runtime::halide_set_num_threads(5) };
        uses(5);
        control::set_thread_count(usize::MAX);
        assert_eq!(control::thread_count(), 256);
        control::set_thread_count(0);
        uses(4);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_default_count_follows_the_affinity_mask() {
    alone(&[], || {
        // SAFETY: the set is plain data, and is as large as the call is told.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut set);
            assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
        }
        run_rows(4, |_| 0);
        // SAFETY: it takes the pool's lock.
        assert_eq!(unsafe { halide_sys::runtime::halide_set_num_threads(1) }, 1);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_program_uses_no_cpu() {
    alone(FOUR, || {
        let crowd = Crowd::default();
        run_rows(8, |_| crowd.visit(4, Duration::from_secs(20)));
        let running = || {
            let states = std::fs::read_dir("/proc/self/task")
                .unwrap()
                .map(|task| std::fs::read_to_string(task.unwrap().path().join("stat")).unwrap());
            states.filter(|state| state.contains(") R ")).count()
        };
        let all_asleep = |_| {
            thread::sleep(Duration::from_millis(100));
            running() == 1
        };
        assert!((0..100).any(all_asleep));
    });
}

#[test]
fn a_failing_async_stage_returns_its_error() {
    alone(FOUR, || {
        for round in 0..rounds(600, 20_000) as i32 {
            control::set_thread_count([1, 2, 4][round as usize / 7 % 3]);
            let probe = |stage, y| {
                if [stage, y] == [round % 3, round % 11] {
                    9
                } else {
                    0
                }
            };
            let result = with_probe(probe, |it| {
                probed_async(it, &mut Buffer::new([2, 16]).unwrap())
            });
            assert_fails(result, halide_sys::Status::RequirementFailed, &["said 9"]);
        }
        check_async(16);
    });
}

#[test]
#[cfg(feature = "rayon")]
fn loops_run_on_the_callers_rayon_pool() {
    let builder = rayon_core::ThreadPoolBuilder::new().num_threads(3);
    let pool = builder.thread_name(|_| "ours".into()).build().unwrap();
    let crowd = Crowd::default();
    let probe = |_| {
        crowd.visit(3, Duration::from_secs(20))
            + i32::from(thread::current().name() != Some("ours"))
    };
    pool.install(|| run_rows(64, probe));
    assert_eq!(crowd.most(), 3);
    // Every thread of the pool blocks in an async pipeline.
    pool.broadcast(|_| (1..20).for_each(check_async));
}

#[test]
#[cfg(feature = "rayon")]
fn other_callers_stay_on_halides_pool_until_the_program_asks() {
    alone(FOUR, || {
        let rows_on_rayon = || {
            let (crowd, count) = (Crowd::default(), AtomicUsize::new(0));
            run_rows(4, |_| {
                let is_on_rayon = rayon_core::current_thread_index().is_some();
                count.fetch_add(is_on_rayon.into(), SeqCst);
                crowd.visit(4, Duration::from_secs(20))
            });
            count.into_inner()
        };
        assert_eq!(rows_on_rayon(), 0);
        control::set_global_rayon_pool(true);
        assert_eq!(rows_on_rayon(), 3);
        control::set_global_rayon_pool(false);
        assert_eq!(rows_on_rayon(), 0);
    });
}

/// musl's threads have small stacks, so that is where this matters.
#[test]
fn workers_have_the_stack_that_a_schedule_needs() {
    alone(FOUR, || {
        let (crowd, mut output) = (Crowd::default(), Buffer::new([4]).unwrap());
        let probe = |_, _| crowd.visit(4, Duration::from_secs(20));
        with_probe(probe, |it| stack_rows(it, &mut output)).unwrap();
        assert_eq!(crowd.most(), 4);
        let row = |n, x, y| (x * (n + 3) + y) % 7;
        let product = |n, y| {
            (0..4000)
                .map(|x| row(n, x, y) * row(n, 3999 - x, y))
                .sum::<i32>()
        };
        let expected = [0, 1, 2, 3].map(|y| (0..10).map(|n| product(n, y)).sum::<i32>());
        assert_eq!(output.as_slice(), expected);
    });
}

/// On several threads, the others would wait for good for the lock that the failing one holds.
#[test]
fn a_failure_in_an_atomic_update_is_an_error_on_one_thread() {
    let mut output = Buffer::new([1]).unwrap();
    atomic_tuple(-1, &mut output).unwrap();
    assert_eq!(output[[0]], 499_500 + 1000);
    let result = control::with_thread_limit(1, || atomic_tuple(500, &mut output));
    assert_fails(result, halide_sys::Status::RequirementFailed, &["row 500"]);
}

/// Runs `test` in a child of `fork`, which then exits as a program would.
#[cfg(unix)]
fn in_forked_child(test: impl FnOnce()) {
    // SAFETY: the child only runs the test, and leaves without returning to the harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(test));
            libc::exit(outcome.is_err().into());
        }
        let mut status = -1;
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
        assert_eq!(status, 0);
    }
}

#[test]
#[cfg(unix)]
fn a_forked_child_runs_its_loops_on_one_thread() {
    on_each_pool(FOUR, || {
        let blur = || {
            let mut output = Buffer::new([300, 300]).unwrap();
            clamped_blur(&picture(300, 300), &mut output).unwrap();
            output
        };
        let expected = blur();
        for _ in 0..rounds(100, 2_000) {
            // The pool's threads are still spinning, or taking its lock, when this returns.
            run_rows(4, |_| {
                thread::sleep(Duration::from_micros(200));
                0
            });
            in_forked_child(|| {
                control::set_thread_count(3);
                assert_eq!(control::thread_count(), 1);
                run_rows(64, |_| 0);
                assert_eq!(blur().as_slice(), expected.as_slice());
                let output = &mut Buffer::new([2, 9]).unwrap();
                let result = with_probe(|_, _| 0, |it| probed_async(it, output));
                assert_fails(result, halide_sys::Status::GenericError, &["`fork`"]);
            });
        }
    });
}

#[test]
#[cfg(unix)]
fn a_child_that_was_forked_before_any_thread_started_has_them_all() {
    alone(FOUR, || {
        control::with_thread_limit(1, || run_rows(8, |_| 0));
        in_forked_child(|| {
            let crowd = Crowd::default();
            run_rows(200, |_| crowd.visit(4, Duration::from_millis(50)));
            assert_eq!(crowd.most(), 4);
            check_async(9);
        });
    });
}
