//! Sharpens and tones a photo. Usage: `photo [--gpu] [INPUT [OUTPUT]]`, each a PNG or JPEG file.

mod sample;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use halide_sys::{Buffer, Element, Error, ViewMut};
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult};

mod pipelines {
    halide_sys::include_pipelines!(unsafe);
}

type Sharpen<'a, T> = fn(&ViewMut<'a, T, 3>, f32, [usize; 3]) -> Result<Buffer<T, 3>, Error>;
type Tone<'a, T> = fn(&Buffer<T, 3>, f32, &mut ViewMut<'a, T, 3>) -> Result<(), Error>;
type Stages<'a, T> = (Sharpen<'a, T>, Tone<'a, T>);

/// Changes the colours of an interleaved image in place, and leaves its alpha alone. The pipelines
/// are planar, and the calls convert.
fn develop<'a, T: Element>(
    image: ViewMut<'a, T, 3>,
    (sharpen, tone): Stages<'a, T>,
) -> Result<(), Error> {
    let colours = if image.extents()[2] < 3 { 0..1 } else { 0..3 };
    let mut image = image.cropped(2, colours)?;
    let sharp = timed("sharpen", || sharpen(&image, 1.5, image.extents()))?;
    timed("tone", || tone(&sharp, 0.5, &mut image))
}

fn develop_any(photo: &mut DynamicImage, on_gpu: bool) -> Result<(), Error> {
    use pipelines::{gpu, sharpen8, sharpen16, tone8, tone16};
    let narrow: Stages<u8> = match on_gpu {
        true => (gpu::sharpen8::realize, gpu::tone8),
        false => (sharpen8::realize, tone8),
    };
    let wide: Stages<u16> = match on_gpu {
        true => (gpu::sharpen16::realize, gpu::tone16),
        false => (sharpen16::realize, tone16),
    };
    match photo {
        DynamicImage::ImageLuma8(it) => develop(ViewMut::from_image(it)?, narrow),
        DynamicImage::ImageLumaA8(it) => develop(ViewMut::from_image(it)?, narrow),
        DynamicImage::ImageRgb8(it) => develop(ViewMut::from_image(it)?, narrow),
        DynamicImage::ImageRgba8(it) => develop(ViewMut::from_image(it)?, narrow),
        DynamicImage::ImageLuma16(it) => develop(ViewMut::from_image(it)?, wide),
        DynamicImage::ImageLumaA16(it) => develop(ViewMut::from_image(it)?, wide),
        DynamicImage::ImageRgb16(it) => develop(ViewMut::from_image(it)?, wide),
        DynamicImage::ImageRgba16(it) => develop(ViewMut::from_image(it)?, wide),
        other => {
            *other = other.to_rgba16().into();
            develop_any(other, on_gpu)
        }
    }
}

/// Cameras store their pixels unrotated, with a tag that the output will not have.
fn read_upright(path: &Path) -> ImageResult<DynamicImage> {
    let reader = ImageReader::open(path)?.with_guessed_format()?;
    let mut decoder = reader.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut photo = DynamicImage::from_decoder(decoder)?;
    photo.apply_orientation(orientation);
    Ok(photo)
}

fn timed<R>(stage: &str, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = work();
    println!("{stage:<12}{:8.2} ms", start.elapsed().as_secs_f64() * 1e3);
    result
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let (gpu, paths): (Vec<_>, Vec<_>) = (std::env::args_os().skip(1).map(PathBuf::from))
        .partition(|word| word == Path::new("--gpu"));
    if paths.len() > 2 || paths.iter().any(|path| path == Path::new("--help")) {
        return Err("usage: photo [--gpu] [INPUT [OUTPUT]]".into());
    }
    let mut photo = match paths.first() {
        Some(path) => timed("read", || read_upright(path))
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        None => timed("draw", || sample::picture(1920, 1080).into()),
    };
    let on_gpu = !gpu.is_empty()
        && timed("open GPU", || pipelines::gpu::tone8::DEVICE.open())
            .inspect_err(|error| eprintln!("{error} Using the CPU."))
            .is_ok();
    develop_any(&mut photo, on_gpu)?;

    let output = paths.get(1).map_or(Path::new("developed.png"), |it| it);
    timed("write", || photo.save(output))
        .map_err(|error| format!("cannot write {}: {error}", output.display()))?;
    let (width, height, colour) = (photo.width(), photo.height(), photo.color());
    println!("wrote {}: {width}x{height} {colour:?}", output.display());
    Ok(())
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
