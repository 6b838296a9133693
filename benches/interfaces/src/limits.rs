//! What `control::Limits` cost, and how soon they stop a call.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use halide_sys::control::Limits;
use halide_sys::{Buffer, Error};
use pipelines::{blur, brighten, picture, probed_rows, scratch_rows, with_probe};

use crate::{duration, race};

pub fn tables() -> Result<(), Error> {
    overheads()?;
    println!();
    latencies()
}

fn overheads() -> Result<(), Error> {
    println!("| Call | No limits | All five | Added |\n|---|---|---|---|");
    for [width, height] in [[8, 8], [640, 480], [1920, 1080]] {
        let input = picture(width + 2, height + 2);
        let bordered = input.view().with_mins([-1, -1])?;
        let (mut bytes, mut words) = (Buffer::new([width, height])?, Buffer::new([width, height])?);
        let mut sums = Buffer::new([height])?;
        let name = |what| format!("{what}, {width}x{height}");
        compare(&name("Pointwise"), || brighten(&input, 1, &mut bytes));
        compare(&name("3x3 blur"), || blur(&bordered, &mut words));
        compare(&name("An allocation in each row"), || {
            scratch_rows(width as i32, &mut sums)
        });
    }
    Ok(())
}

fn compare(name: &str, call: impl FnMut() -> Result<(), Error>) {
    const RACES: usize = 41;
    let flag = AtomicBool::new(false);
    let limits = Limits::new().threads(256).memory(1 << 30).no_copies();
    let limits = limits.timeout(Duration::from_secs(1)).cancelled_by(&flag);
    let call = std::cell::RefCell::new(call);
    let call = || call.borrow_mut()().unwrap();
    let mut times: Vec<_> = (0..RACES)
        .map(|_| {
            race([
                &mut |repeats| (0..repeats).for_each(|_| call()),
                &mut |repeats| (0..repeats).for_each(|_| limits.run(call)),
            ])
        })
        .collect();
    times.sort_by(|a, b| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));
    let [free, limited] = times[RACES / 2];
    let added = 100.0 * (limited / free - 1.0);
    println!(
        "| {name} | {} | {} | {added:.1}% |",
        duration(free),
        duration(limited)
    );
}

fn latencies() -> Result<(), Error> {
    const TRIES: u32 = 30;
    println!("| A row takes | Stopped by | Median delay | Longest of {TRIES} |\n|---|---|---|---|");
    let mut output = Buffer::new([100_000])?;
    for row in [10, 990] {
        let row = Duration::from_micros(row);
        let mut call = |row: Duration| {
            let spin = |_, _| {
                let start = (!row.is_zero()).then(Instant::now);
                while start.is_some_and(|it| it.elapsed() < row) {}
                0
            };
            with_probe(spin, |closure| probed_rows(closure, &mut output))
        };
        for (name, stop) in [("Timeout", by_timeout as Stopper), ("Flag", by_flag)] {
            let mut delays = Vec::new();
            for attempt in 0..TRIES {
                // The worst case: the scheduler now takes the rows for quick ones.
                call(Duration::ZERO)?;
                let after = Duration::from_millis(5) + attempt * Duration::from_micros(370);
                delays.push(stop(after, &mut || call(row)));
            }
            delays.sort();
            let [median, longest] =
                [TRIES / 2, TRIES - 1].map(|it| duration(delays[it as usize].as_secs_f64()));
            println!("| {row:?} | {name} | {median} | {longest} |");
        }
    }
    Ok(())
}

/// Stops a call after a while, and gives the time from then until it has returned.
type Stopper = fn(Duration, &mut dyn FnMut() -> Result<(), Error>) -> Duration;

fn by_timeout(after: Duration, call: &mut dyn FnMut() -> Result<(), Error>) -> Duration {
    let start = Instant::now();
    assert!(
        Limits::new()
            .timeout(after)
            .run(call)
            .unwrap_err()
            .is_cancelled()
    );
    start.elapsed() - after
}

fn by_flag(after: Duration, call: &mut dyn FnMut() -> Result<(), Error>) -> Duration {
    let flag = AtomicBool::new(false);
    thread::scope(|scope| {
        let setter = scope.spawn(|| {
            thread::sleep(after);
            let set = Instant::now();
            flag.store(true, Relaxed);
            set
        });
        assert!(
            Limits::new()
                .cancelled_by(&flag)
                .run(call)
                .unwrap_err()
                .is_cancelled()
        );
        let returned = Instant::now();
        returned - setter.join().unwrap()
    })
}
