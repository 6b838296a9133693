//! The scheduler on simulated machines. All times are those of the simulation.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use super::budget::ThreadBudget;
use super::clock::{Clock, Nanos};
use super::history::{History, LoopKey};
use super::loops::{Body, Scheduler};
use super::pool::{Outcome, Role};
use super::simulation::{HANDOVER, Machine};

const CORES: [usize; 2] = [16, 64];
const MICRO: Nanos = 1_000;

struct Bench {
    machine: Machine,
    history: History,
    budget: ThreadBudget,
}

#[derive(Debug)]
struct Run {
    /// From the start of the loop to its end.
    makespan: Nanos,
    /// The time of all rows together.
    work: Nanos,
    woken: usize,
}

impl Bench {
    fn new(cores: usize) -> Self {
        Self {
            machine: Machine::new(cores),
            history: History::new(),
            budget: ThreadBudget::new(usize::MAX),
        }
    }

    fn schedule(&self, body_address: usize, rows: u32, body: &Body) -> Outcome {
        let scheduler = Scheduler {
            pool: &self.machine,
            clock: &self.machine,
            history: &self.history,
            budget: &self.budget,
        };
        scheduler.run(
            LoopKey {
                body_address,
                problem_size: 1,
            },
            rows,
            body,
        )
    }

    /// Runs a loop, and checks that each row ran once and that all threads were given back.
    fn run(&self, rows: u32, cost: impl Fn(u32) -> Nanos + Sync) -> Run {
        let runs: Vec<_> = (0..rows).map(|_| AtomicU32::new(0)).collect();
        let body = |chunk: Range<u32>| {
            for row in chunk.clone() {
                runs[row as usize].fetch_add(1, SeqCst);
            }
            self.machine.spend(chunk.map(&cost).sum());
            Ok(())
        };
        let (start, woken) = (self.machine.now(), self.machine.woken.load(SeqCst));
        assert_eq!(self.schedule(0, rows, &body), Ok(()));
        assert!(runs.iter().all(|count| count.load(SeqCst) == 1));
        self.assert_all_idle();
        Run {
            makespan: self.machine.since(start),
            work: (0..rows).map(&cost).sum(),
            woken: self.machine.woken.load(SeqCst) - woken,
        }
    }

    /// Runs a loop until its time is known, and returns the last run.
    fn run_warm(&self, rows: u32, cost: impl Fn(u32) -> Nanos + Sync) -> Run {
        (0..3).map(|_| self.run(rows, &cost)).last().unwrap()
    }

    fn assert_all_idle(&self) {
        assert_eq!(
            self.budget.idle_threads(1000),
            self.budget.limit().min(1000) - 1
        );
    }
}

impl Run {
    /// The time that `cores` would take at best, over the time taken.
    fn efficiency(&self, cores: usize) -> f64 {
        self.work as f64 / cores as f64 / self.makespan as f64
    }
}

#[test]
fn an_even_loop_uses_every_core_and_wakes_each_once() {
    for cores in CORES {
        let run = Bench::new(cores).run_warm(2048, |_| 20 * MICRO);
        assert!(run.efficiency(cores) > 0.95, "{cores}: {run:?}");
        assert_eq!(run.woken, cores - 1);
    }
}

#[test]
fn a_new_loop_uses_every_core() {
    for cores in CORES {
        let run = Bench::new(cores).run(cores as u32, |_| 1000 * MICRO);
        assert!(run.efficiency(cores) > 0.95, "{cores}: {run:?}");
    }
}

#[test]
fn a_skewed_loop_is_balanced_wherever_its_work_lies() {
    for cores in CORES {
        for costly in [0..512, 1800..2312, 3584..4096] {
            let cost = |row| {
                if costly.contains(&row) {
                    100 * MICRO
                } else {
                    50
                }
            };
            let run = Bench::new(cores).run_warm(4096, cost);
            assert!(run.efficiency(cores) > 0.85, "{cores}, {costly:?}: {run:?}");
            assert!(run.woken < 2 * cores, "{cores}, {costly:?}: {run:?}");
        }
    }
}

#[test]
fn a_tiny_loop_wakes_nobody() {
    for cores in CORES {
        let run = Bench::new(cores).run_warm(120, |_| 30);
        assert_eq!((run.woken, run.makespan), (0, run.work));
    }
}

#[test]
fn a_short_loop_wakes_only_the_threads_that_shorten_it() {
    for (cores, woken) in [(16, 15), (64, 19)] {
        let run = Bench::new(cores).run_warm(1000, |_| 100);
        assert_eq!(run.woken, woken);
        assert!(run.makespan < 12 * MICRO, "{cores}: {run:?}");
    }
}

#[test]
fn a_loop_that_was_tiny_is_split_when_it_is_not() {
    for cores in CORES {
        let bench = Bench::new(cores);
        bench.run_warm(8192, |_| 0);
        let run = bench.run(8192, |_| 10 * MICRO);
        assert!(run.efficiency(cores) > 0.8, "{cores}: {run:?}");
        let next = bench.run(8192, |_| 10 * MICRO);
        assert!(next.efficiency(cores) > 0.95, "{cores}: {next:?}");
    }
}

#[test]
fn after_a_pause_the_pool_is_woken_once_the_loops_repay_it() {
    let bench = Bench::new(16);
    bench.run_warm(100, |_| 300);
    bench.machine.spend(10_000 * MICRO);
    let woken = [(); 5].map(|()| bench.run(100, |_| 300).woken);
    assert_eq!(woken, [0, 0, 0, 9, 9]);

    bench.run_warm(100, |_| 5 * MICRO);
    bench.machine.spend(10_000 * MICRO);
    assert_eq!(bench.run(100, |_| 5 * MICRO).woken, 15);
}

#[test]
fn nested_loops_fill_the_budget_and_never_exceed_it() {
    for (cores, limit) in [(16, 16), (64, 64), (64, 5)] {
        let mut bench = Bench::new(cores);
        bench.budget = ThreadBudget::new(limit);
        let inner = |rows: Range<u32>| {
            bench.machine.spend(rows.len() as Nanos * 20 * MICRO);
            Ok(())
        };
        let outer =
            |mut planes: Range<u32>| planes.try_for_each(|_| bench.schedule(2, 1024, &inner));
        let start = bench.machine.now();
        assert_eq!(bench.schedule(1, 3, &outer), Ok(()));
        let run = Run {
            makespan: bench.machine.since(start),
            work: 3 * 1024 * 20 * MICRO,
            woken: bench.machine.woken.load(SeqCst),
        };
        assert!(run.efficiency(limit) > 0.75, "{limit}: {run:?}");
        assert_eq!(bench.machine.most_at_once.load(SeqCst), limit);
        bench.assert_all_idle();
    }
}

#[test]
fn guests_leave_after_one_chunk_and_the_loop_still_finishes() {
    let mut bench = Bench::new(16);
    bench.machine.helpers = Ok(Role::Guest);
    let coarse = bench.run(16, |_| 1000 * MICRO);
    assert!(coarse.makespan < 1000 * MICRO + 10 * HANDOVER, "{coarse:?}");
    let fine = bench.run(5000, |_| MICRO);
    assert!(
        fine.makespan > fine.work / 2 && fine.makespan < fine.work,
        "{fine:?}"
    );
}

#[test]
fn the_first_failure_ends_the_loop() {
    let (bench, rows_run) = (Bench::new(16), AtomicU32::new(0));
    let body = |rows: Range<u32>| {
        rows_run.fetch_add(rows.len() as u32, SeqCst);
        bench.machine.spend(10 * MICRO);
        if rows.contains(&3) { Err(7) } else { Ok(()) }
    };
    assert_eq!(bench.schedule(0, 10_000, &body), Err(7));
    assert_eq!(rows_run.into_inner(), 4 * 16);
    bench.assert_all_idle();
}

#[test]
fn a_pool_that_fails_gives_its_code_and_the_threads_back() {
    let mut bench = Bench::new(16);
    bench.machine.helpers = Err(-1);
    assert_eq!(bench.schedule(0, 100, &|_| Ok(())), Err(-1));
    bench.assert_all_idle();
}
