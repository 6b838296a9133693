//! Times the buffers, the queries and the controls, and prints Markdown tables.
//!
//! `cargo run --release -p bench-interfaces [-- interleave | layouts | views | calls | limits]`

mod calls;
mod copies;
mod limits;
mod views;

use std::hint::black_box;
use std::time::Instant;

type Table = fn() -> Result<(), halide_sys::Error>;
type Column = fn(usize, usize) -> Result<Vec<(&'static str, f64)>, halide_sys::Error>;

fn main() -> Result<(), halide_sys::Error> {
    let only = std::env::args().nth(1);
    let tables: [(&str, Table); 5] = [
        ("interleave", copies::interleave),
        ("layouts", copies::layouts),
        ("views", || small_and_large(views::column)),
        ("calls", || small_and_large(calls::column)),
        ("limits", limits::tables),
    ];
    if let Some(name) = only
        .as_ref()
        .filter(|name| tables.iter().all(|table| table.0 != *name))
    {
        eprintln!("there is no table {name:?}; choose interleave, layouts, views, calls or limits");
        std::process::exit(2);
    }
    for (name, table) in tables {
        if only.as_ref().is_none_or(|only| only == name) {
            table()?;
            println!();
        }
    }
    Ok(())
}

/// Each contender's least seconds for one repeat. They take turns, so that they share the noise.
///
/// A contender gets the number of repeats to run.
fn race<const N: usize>(mut contenders: [&mut dyn FnMut(usize); N]) -> [f64; N] {
    let time = |run: &mut dyn FnMut(usize), repeats: usize| {
        let start = Instant::now();
        run(repeats);
        start.elapsed().as_secs_f64()
    };
    let mut repeats = 1;
    time(contenders[0], 1);
    while time(contenders[0], repeats) < 1e-4 {
        repeats *= 2;
    }
    let mut least = [f64::INFINITY; N];
    for _ in 0..9 {
        for (run, least) in contenders.iter_mut().zip(&mut least) {
            *least = least.min(time(*run, repeats) / repeats as f64);
        }
    }
    least
}

fn time<R>(mut operation: impl FnMut() -> R) -> f64 {
    race([&mut |repeats| (0..repeats).for_each(|_| _ = black_box(&operation()))])[0]
}

/// Prints each operation's time on a small image and a large one.
fn small_and_large(column: Column) -> Result<(), halide_sys::Error> {
    println!("| Operation | 8x8 | 4000x3000 |\n|---|---|---|");
    for ((name, small), (_, large)) in column(8, 8)?.into_iter().zip(column(4000, 3000)?) {
        println!("| {name} | {} | {} |", duration(small), duration(large));
    }
    Ok(())
}

fn duration(seconds: f64) -> String {
    let (value, unit) = match seconds {
        ..1e-6 => (seconds * 1e9, "ns"),
        ..1e-3 => (seconds * 1e6, "µs"),
        _ => (seconds * 1e3, "ms"),
    };
    format!("{value:.*} {unit}", usize::from(value < 10.0))
}
