//! The Rust caller, in a process of its own.
//!
//! Its arguments are a [`Job`]. For each line of input it samples for that many milliseconds, and
//! prints a line of nanoseconds per call. At the end of input it writes its output pixels.

use std::hint::black_box;
use std::io::{self, Write};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use halide_sys::{Buffer, Device, DeviceBuffer, Dim, Error, View, ViewMut};

mod pipelines {
    halide_sys::include_pipelines!(unsafe);
}

const MOST_SAMPLES: usize = 2000;

type Pipeline = fn(&Buffer<u8, 3>, &mut Buffer<u8, 3>) -> Result<(), Error>;

type Realize = fn(&Buffer<u8, 3>) -> Result<Buffer<u8, 3>, Error>;

/// What one sample does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// A planar image into a planar output that is there already.
    Reuse,
    /// A planar image to a new one.
    Realize,
    /// An interleaved image to a new one.
    Interleaved,
    /// The same, and then to a `Vec`, as `into_image` does.
    IntoVec,
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub name: &'a str,
    pub size: [usize; 3],
    /// Threads that call at once, each with buffers of its own.
    pub callers: usize,
    /// Calls in one sample.
    pub batch: usize,
    /// Microseconds of sleep before each sample.
    pub pause: usize,
    pub work: Work,
}

impl<'a> Job<'a> {
    pub fn arguments(&self) -> Vec<String> {
        let numbers = self
            .size
            .into_iter()
            .chain([self.callers, self.batch, self.pause]);
        let name = std::iter::once(self.name.to_owned());
        let words = name.chain(numbers.map(|it| it.to_string()));
        words.chain([format!("{:?}", self.work)]).collect()
    }

    pub fn parse(arguments: &'a [String]) -> Option<Self> {
        let [name, numbers @ .., work] = arguments else {
            return None;
        };
        let all = [Work::Reuse, Work::Realize, Work::Interleaved, Work::IntoVec];
        let work = all.into_iter().find(|it| format!("{it:?}") == *work)?;
        let numbers: Option<Vec<_>> = numbers.iter().map(|it| it.parse().ok()).collect();
        let [width, height, channels, callers, batch, pause] = numbers?.try_into().ok()?;
        let size = [width, height, channels];
        Some(Self {
            name,
            size,
            callers,
            batch,
            pause,
            work,
        })
    }

    pub fn serve(self) -> Result<(), Box<dyn std::error::Error>> {
        if self.work != Work::Reuse {
            return self.serve_new_images();
        }
        let mut callers = Vec::new();
        for _ in 0..self.callers {
            callers.push((picture(Dim::dense(self.size)?)?, Buffer::new(self.size)?));
        }
        for line in io::stdin().lines() {
            let deadline = Instant::now() + Duration::from_millis(line?.parse()?);
            let samples = thread::scope(|scope| {
                let ((input, output), others) = callers.split_first_mut().unwrap();
                let others: Vec<_> = (others.iter_mut())
                    .map(|(input, output)| scope.spawn(|| self.sample(input, output, deadline)))
                    .collect();
                let mut samples = self.sample(input, output, deadline);
                samples.extend(others.into_iter().flat_map(|it| it.join().unwrap()));
                samples
            });
            print(&samples);
        }
        for (_, output) in callers {
            io::stdout().write_all(output.as_slice())?;
        }
        Ok(())
    }

    fn serve_new_images(self) -> Result<(), Box<dyn std::error::Error>> {
        let (pipeline, realize) = pipeline(self.name)
            .zip(realize(self.name))
            .ok_or("no such pipeline")?;
        let input = picture(match self.work {
            Work::Realize => Dim::dense(self.size)?,
            _ => Dim::interleaved(self.size)?,
        })?;
        let mut output = None;
        for line in io::stdin().lines() {
            let deadline = Instant::now() + Duration::from_millis(line?.parse()?);
            print(&self.repeat(deadline, || {
                output = None;
                if self.work == Work::Realize {
                    output = Some(realize(&input)?);
                    return Ok(());
                }
                let mut new = Buffer::interleaved(self.size)?;
                pipeline(&input, &mut new)?;
                if self.work == Work::IntoVec {
                    new = Buffer::from_vec(new.into_vec(), self.size)?;
                }
                output = Some(new);
                Ok(())
            }));
        }
        Ok(io::stdout().write_all(output.ok_or("no turn was taken")?.as_slice())?)
    }

    fn sample(self, input: &Buffer<u8, 3>, output: &mut Buffer<u8, 3>, until: Instant) -> Vec<f64> {
        if let Some(pipeline) = pipeline(self.name) {
            return self.repeat(until, || pipeline(input, output));
        }
        assert_eq!(self.name, "minimal");
        // Like the C caller, this starts from bare memory and sizes each time.
        let mut bare = (
            input.as_slice(),
            output.as_mut_slice(),
            [self.size[0], self.size[1]],
        );
        self.repeat(until, || {
            let (input, output, size) = black_box(&mut bare);
            pipelines::minimal(
                &View::new(input, *size)?,
                3,
                &mut ViewMut::new(output, *size)?,
            )
        })
    }

    fn repeat(self, until: Instant, mut call: impl FnMut() -> Result<(), Error>) -> Vec<f64> {
        let mut samples = Vec::with_capacity(MOST_SAMPLES);
        while samples.is_empty() || (samples.len() < MOST_SAMPLES && Instant::now() < until) {
            thread::sleep(Duration::from_micros(self.pause as u64));
            let start = Instant::now();
            (0..self.batch).for_each(|_| call().unwrap());
            samples.push(start.elapsed().as_nanos() as f64 / self.batch as f64);
        }
        samples
    }
}

fn pipeline(name: &str) -> Option<Pipeline> {
    Some(include!(concat!(env!("OUT_DIR"), "/cases.rs")))
}

fn realize(name: &str) -> Option<Realize> {
    Some(include!(concat!(env!("OUT_DIR"), "/realize.rs")))
}

fn print(samples: &[f64]) {
    println!(
        "{}",
        String::from_iter(samples.iter().map(|it| format!("{it:.2} ")))
    );
}

/// Runs `stage` three times between one upload and one download.
fn chain(
    device: Device,
    stage: fn(&DeviceBuffer<u8, 3>, &mut DeviceBuffer<u8, 3>) -> Result<(), Error>,
    input: &Buffer<u8, 3>,
    output: &mut Buffer<u8, 3>,
) -> Result<(), Error> {
    static KEPT: Mutex<Option<[DeviceBuffer<u8, 3>; 3]>> = Mutex::new(None);
    let allocate = |()| DeviceBuffer::new(device, input.extents()).unwrap();
    let mut kept = KEPT.lock().unwrap();
    let [first, middle, last] = kept.get_or_insert_with(|| [(); 3].map(allocate));
    first.upload(input)?;
    stage(first, last)?;
    stage(last, middle)?;
    stage(middle, last)?;
    last.download(output)
}

/// Slopes with noise.
fn picture(layout: [Dim; 3]) -> Result<Buffer<u8, 3>, Error> {
    let mut picture = Buffer::with_dims(layout)?;
    let size = picture.extents();
    for (i, pixel) in picture.as_mut_slice().iter_mut().enumerate() {
        let noise = (i as u32).wrapping_mul(2_654_435_761) >> 27;
        *pixel = (i % size[0] / 5 + i / size[0] / 3 + noise as usize) as u8;
    }
    Ok(picture)
}
