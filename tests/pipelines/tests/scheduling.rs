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
    alone(MANY, || {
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
    alone(MANY, || {
        let crowd = Crowd::default();
        run_rows(64, |_| crowd.visit(64, Duration::from_secs(20)));
        assert_eq!(crowd.most(), 64);
    });
}

#[test]
fn inner_loops_get_the_threads_that_the_outer_one_cannot_use() {
    alone(FOUR, || {
        let crowd = Crowd::default();
        run_nest([200, 2], || crowd.visit(4, Duration::from_millis(50)));
        assert_eq!(crowd.most(), 4);
    });
}

#[test]
fn a_loop_that_was_short_goes_parallel_when_it_is_not() {
    alone(FOUR, || {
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
    alone(MANY, || {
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
#[cfg(not(feature = "rayon"))]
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
