//! Runs one job in each contender's process. They take turns, so that they share the noise.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use crate::worker::{Job, Work};

/// How many turns each contender gets, and of how many milliseconds.
/// A turn of no time is one call, the first of its process.
#[derive(Clone, Copy)]
pub struct Turns(pub usize, pub usize);

pub struct Timing {
    /// Nanoseconds per call, sorted.
    samples: Vec<f64>,
    pub peak_bytes: f64,
}

impl Timing {
    pub fn percentile(&self, percent: usize) -> f64 {
        self.samples[(self.samples.len() - 1) * percent / 100]
    }

    pub fn mean(&self) -> f64 {
        self.samples.iter().sum::<f64>() / self.samples.len() as f64
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }
}

pub struct Outcome {
    pub rust: Timing,
    pub c: Timing,
    pub c_with_mimalloc: Timing,
}

struct Contender {
    child: Child,
    answers: BufReader<ChildStdout>,
    samples: Vec<f64>,
}

impl Contender {
    fn start(command: &mut Command, job: Job, is_warm: bool) -> Self {
        let command = command.args(job.arguments());
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut this = Self {
            child,
            answers,
            samples: Vec::new(),
        };
        // Threads start, and the allocator learns the sizes.
        if is_warm {
            (0..2).for_each(|_| this.take_turn(5));
        }
        this.samples.clear();
        this
    }

    fn take_turn(&mut self, milliseconds: usize) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{milliseconds}").unwrap();
        let mut line = String::new();
        assert!(
            self.answers.read_line(&mut line).unwrap() > 0,
            "a caller died"
        );
        (self.samples).extend(line.split_whitespace().map(|it| it.parse::<f64>().unwrap()));
        // Its pool goes to sleep.
        thread::sleep(Duration::from_micros(500));
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.child.id())).unwrap()
    }

    fn finish(mut self) -> (Timing, Vec<u8>) {
        let status = self.read("status");
        let peak = status
            .split_whitespace()
            .skip_while(|&it| it != "VmHWM:")
            .nth(1);
        let peak_bytes = peak.unwrap().parse::<f64>().unwrap() * 1024.0;
        drop(self.child.stdin.take());
        let mut pixels = Vec::new();
        self.answers.read_to_end(&mut pixels).unwrap();
        assert!(self.child.wait().unwrap().success());
        self.samples.sort_by(f64::total_cmp);
        let samples = self.samples;
        (
            Timing {
                samples,
                peak_bytes,
            },
            pixels,
        )
    }
}

pub fn race(job: Job, Turns(turns, milliseconds): Turns) -> Outcome {
    let c = || match job.work {
        Work::Reuse => Command::new(concat!(env!("OUT_DIR"), "/caller")),
        _ => Command::new(concat!(env!("OUT_DIR"), "/whole_job")),
    };
    let mut contenders = [
        Command::new(env::current_exe().unwrap()).arg("worker"),
        &mut c(),
        c().env("LD_PRELOAD", "libmimalloc.so.2"),
    ]
    .map(|command| Contender::start(command, job, milliseconds > 0));
    if milliseconds == 0 {
        // They all finish making their pictures.
        thread::sleep(Duration::from_nanos(
            50_000_000 + 8 * job.size.iter().product::<usize>() as u64,
        ));
    }
    for turn in 0..turns {
        for next in turn..turn + contenders.len() {
            contenders[next % contenders.len()].take_turn(milliseconds);
        }
    }
    let has_mimalloc = contenders[2].read("maps").contains("libmimalloc");
    assert!(has_mimalloc, "install mimalloc: libmimalloc2.0 on Debian");
    let [(rust, ours), (c, theirs), (c_with_mimalloc, _)] = contenders.map(Contender::finish);
    assert_eq!(ours.len(), job.size.iter().product::<usize>() * job.callers);
    assert!(
        ours == theirs,
        "{}: Rust and C got different pixels",
        job.name
    );
    Outcome {
        rust,
        c,
        c_with_mimalloc,
    }
}
