//! Runs the four pipelines; with `versus-host`, times each against its `host` build.

use std::time::{Duration, Instant};

use halide_sys::{Buffer, Error};

mod pipelines {
    halide_sys::include_pipelines!(unsafe);
}

type Image = Buffer<u8, 2>;
type Pipeline = fn(&Image, &mut Image) -> Result<(), Error>;

macro_rules! builds {
    ($($name:ident),*) => {[$((
        stringify!($name),
        [
            pipelines::$name as Pipeline,
            #[cfg(feature = "versus-host")]
            pipelines::host::$name,
        ],
    )),*]};
}

fn main() -> Result<(), Error> {
    // Small enough to stay in the cache, so that instructions are timed and not memory.
    let (mut input, mut output) = (Image::new([1088, 260])?, Image::new([1024, 256])?);
    input.fill_with(|[x, y]| (x * x + 7 * y) as u8);
    for (name, builds) in builds!(blur, curve, fir, median) {
        let mut best = builds.map(|_| Duration::MAX);
        for _ in 0..2000 {
            for (build, best) in builds.iter().zip(&mut best) {
                let start = Instant::now();
                build(&input, &mut output)?;
                *best = start.elapsed().min(*best);
            }
        }
        match best.as_slice() {
            [default, host] => println!(
                "{name}: {default:.1?}, {:.3} x host",
                default.div_duration_f64(*host)
            ),
            times => println!("{name}: {:.1?}", times[0]),
        }
    }
    Ok(())
}
