//! Times pipelines called from Rust beside a C caller, checks that their pixels are identical, and
//! prints Markdown tables. It runs on Linux.
//!
//! `cargo run --release -p bench-speed [-- [--quick] [TABLE | PIPELINE | BACK END]...]`

mod cases;
mod race;
mod worker;

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use cases::{CASES, Case, Group};
use race::{Outcome, Timing, Turns, race};
use worker::{Job, Work};

const SIZES: [[usize; 2]; 4] = [[160, 120], [640, 480], [1920, 1080], [4000, 3000]];
const HELD_OUT_SIZES: [[usize; 2]; 4] = [[200, 333], [1280, 720], [2448, 3264], [6000, 4000]];

/// From 1 to 12 megapixels.
const PHOTO_SIZES: [[usize; 2]; 3] = [[1200, 900], [2560, 1440], [4000, 3000]];
const HELD_OUT_PHOTO_SIZES: [[usize; 2]; 3] = [[1021, 1023], [1920, 1080], [2448, 3264]];

/// Tuned colour pipelines, from light to heavy.
const RGB: &str = "colour_matrix binomial tone sharpen chroma_denoise detail_boost";
const HELD_OUT_RGB: &str = "outline filmic bloom";

const TABLES: [&str; 15] = [
    "whole-job",
    "into-vec",
    "realize",
    "first-call",
    "job-memory",
    "everyday",
    "shapes",
    "expert",
    "example",
    "held-out",
    "minimal",
    "callers",
    "cold",
    "busy",
    "memory",
];

struct Bench {
    quick: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut words: Vec<String> = std::env::args().skip(1).collect();
    if words.first().is_some_and(|first| first == "worker") {
        return Job::parse(&words[1..]).ok_or("not a job")?.serve();
    }
    let bench = Bench {
        quick: words.iter().any(|it| it == "--quick"),
    };
    words.retain(|it| it != "--quick");
    if words.is_empty() {
        words = TABLES.map(String::from).into();
    }
    let group = |group| CASES.iter().filter(move |case| case.group == group);
    for word in &words {
        println!("\n## {word}");
        match word.as_str() {
            "everyday" => bench.sizes(group(Group::Everyday), SIZES),
            "shapes" => bench.sizes(group(Group::Shapes), SIZES),
            "expert" => bench.sizes(group(Group::Expert), SIZES),
            "example" => bench.sizes(group(Group::Example), SIZES),
            "held-out" => {
                bench.sizes(group(Group::HeldOut), HELD_OUT_SIZES);
                bench.sizes(group(Group::HeldOutExpert), HELD_OUT_SIZES);
            }
            "whole-job" => bench.new_images(Work::Interleaved, Turns(5, 15)),
            "into-vec" => bench.new_images(Work::IntoVec, Turns(5, 15)),
            "realize" => bench.new_images(Work::Realize, Turns(7, 15)),
            "first-call" => bench.new_images(Work::Interleaved, Turns(1, 0)),
            "job-memory" => bench.memory(RGB, Work::Interleaved),
            "minimal" => bench.minimal(),
            "callers" => bench.latencies(4, 0),
            "cold" => bench.latencies(1, 10_000),
            "busy" => bench.busy(),
            "memory" => bench.memory(
                "brighten blur edges unsharp pyramid detail_boost guided_filter",
                Work::Reuse,
            ),
            name => {
                let unknown = format!("{name:?} is no pipeline, nor one of {TABLES:?}");
                match named(name).ok_or(unknown)? {
                    case if case.group == Group::Gpu => bench.gpu(case),
                    case => bench.sizes([case].into_iter(), SIZES),
                }
            }
        }
    }
    Ok(())
}

impl Bench {
    fn race(&self, job: Job, turns: Turns) -> Outcome {
        race(job, if self.quick { Turns(1, 1) } else { turns })
    }

    fn new_images(&self, work: Work, turns: Turns) {
        for (names, sizes) in [(RGB, PHOTO_SIZES), (HELD_OUT_RGB, HELD_OUT_PHOTO_SIZES)] {
            self.table(names.split(' ').filter_map(named), sizes, work, turns);
        }
    }

    fn sizes<'a>(&self, cases: impl Iterator<Item = &'a Case>, sizes: [[usize; 2]; 4]) {
        self.table(cases, sizes, Work::Reuse, Turns(15, 20));
    }

    fn table<'a, const N: usize>(
        &self,
        cases: impl Iterator<Item = &'a Case>,
        sizes: [[usize; 2]; N],
        work: Work,
        turns: Turns,
    ) {
        heading(
            "Pipeline",
            sizes.map(|[width, height]| format!("{width}x{height}")),
        );
        let (mut stock, mut mimalloc) = (Vec::new(), Vec::new());
        for case in cases {
            let cells = sizes.map(|size| {
                let outcome = self.race(
                    Job {
                        work,
                        ..job(case, size)
                    },
                    turns,
                );
                let time = outcome.rust.median();
                let ratios = [outcome.c, outcome.c_with_mimalloc].map(|it| it.median() / time);
                stock.push(ratios[0]);
                mimalloc.push(ratios[1]);
                format!("{}, {:.2}x ({:.2}x)", duration(time), ratios[0], ratios[1])
            });
            row(case.name, cells);
        }
        let mean = |it: &[f64]| (it.iter().map(|it| it.ln()).sum::<f64>() / it.len() as f64).exp();
        let least = |it: &[f64]| it.iter().copied().fold(f64::INFINITY, f64::min);
        println!(
            "\nGeometric mean {:.2}x ({:.2}x), least {:.2}x ({:.2}x).",
            mean(&stock),
            mean(&mimalloc),
            least(&stock),
            least(&mimalloc)
        );
    }

    fn minimal(&self) {
        heading("Callers", ["Rust", "C", "Rust over C"].map(String::from));
        for callers in [1, 2] {
            let job = Job {
                callers,
                batch: 1000,
                ..job(named("minimal").unwrap(), [1, 1])
            };
            let outcome = self.race(job, Turns(15, 10));
            let [rust, c] = [outcome.rust, outcome.c].map(|it| it.median());
            row(
                &callers.to_string(),
                [duration(rust), duration(c), format!("{:.2}", rust / c)],
            );
        }
    }

    fn latencies(&self, callers: usize, pause: usize) {
        let sizes = [SIZES[0], SIZES[1], SIZES[2]];
        heading(
            "Median / 99th / mean",
            sizes.map(|[width, height]| format!("{width}x{height}")),
        );
        for name in ["brighten", "blur", "pyramid", "blur_strips", "unbalanced"] {
            let cells = sizes.map(|size| {
                let job = Job {
                    callers,
                    pause,
                    ..job(named(name).unwrap(), size)
                };
                let Outcome { rust, c, .. } =
                    self.race(job, Turns(if pause > 0 { 20 } else { 8 }, 100));
                let ratio = |percent| c.percentile(percent) / rust.percentile(percent);
                let mean = c.mean() / rust.mean();
                format!("{:.2}x / {:.2}x / {mean:.2}x", ratio(50), ratio(99))
            });
            row(name, cells);
        }
    }

    /// Beside as many spinning threads as there are cores. Much then depends on where the kernel
    /// puts a process's threads, so each cell is over many processes.
    fn busy(&self) {
        const PROCESSES: usize = 12;
        let sizes = [SIZES[0], SIZES[1]];
        heading(
            "C's mean time over Rust's",
            sizes.map(|[width, height]| format!("{width}x{height}")),
        );
        let is_done = AtomicBool::new(false);
        thread::scope(|scope| {
            for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
                scope.spawn(|| {
                    while !is_done.load(Relaxed) {
                        std::hint::spin_loop();
                    }
                });
            }
            let timed = scope.spawn(|| {
                for name in ["blur", "blur_strips", "async_stage", "async_chain"] {
                    let cells = sizes.map(|size| {
                        let (mut rust, mut c) = (0.0, 0.0);
                        for _ in 0..PROCESSES {
                            let outcome = self.race(job(named(name).unwrap(), size), Turns(3, 30));
                            rust += outcome.rust.mean();
                            c += outcome.c.mean();
                        }
                        format!("{:.2}x", c / rust)
                    });
                    row(name, cells);
                }
            });
            let outcome = timed.join();
            is_done.store(true, Relaxed);
            outcome.unwrap();
        });
    }

    /// The sizes are multiples of 64 bytes, at which a C caller's Vulkan is right too.
    fn gpu(&self, case: &Case) {
        heading(
            "Rust, and Rust over C",
            SIZES.map(|[width, height]| format!("{width}x{height}")),
        );
        for name in [case.name, &format!("{}_chain", case.name)] {
            let cells = SIZES.map(|size| {
                let outcome = self.race(
                    Job {
                        name,
                        ..job(case, size)
                    },
                    Turns(21, 50),
                );
                let time = outcome.rust.median();
                format!("{}, {:.2}", duration(time), time / outcome.c.median())
            });
            row(name, cells);
        }
    }

    fn memory(&self, names: &str, work: Work) {
        heading(
            "Peak MiB, 4000x3000",
            ["Rust", "C", "C with mimalloc"].map(String::from),
        );
        for name in names.split(' ') {
            let job = Job {
                work,
                ..job(named(name).unwrap(), SIZES[3])
            };
            let outcome = self.race(job, Turns(3, 1));
            let peak = |it: Timing| format!("{:.0}", it.peak_bytes / f64::from(1 << 20));
            row(
                name,
                [outcome.rust, outcome.c, outcome.c_with_mimalloc].map(peak),
            );
        }
    }
}

fn named(name: &str) -> Option<&'static Case> {
    CASES.iter().find(|case| case.name == name)
}

fn job(case: &Case, [width, height]: [usize; 2]) -> Job<'static> {
    Job {
        name: case.name,
        size: [width, height, case.channels],
        callers: 1,
        batch: 1,
        pause: 0,
        work: Work::Reuse,
    }
}

fn heading<const N: usize>(first: &str, others: [String; N]) {
    println!();
    row(first, others);
    println!("{}|", "|---".repeat(N + 1));
}

fn row<const N: usize>(first: &str, others: [String; N]) {
    println!("| {first} | {} |", others.join(" | "));
}

fn duration(nanoseconds: f64) -> String {
    let (value, unit) = match nanoseconds {
        ..1e3 => (nanoseconds, "ns"),
        ..1e6 => (nanoseconds / 1e3, "µs"),
        _ => (nanoseconds / 1e6, "ms"),
    };
    format!("{value:.*} {unit}", usize::from(value < 100.0))
}
