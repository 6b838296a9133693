//! Runs the program on files of every kind.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use image::{ColorType, DynamicImage, Rgba, Rgba32FImage};

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("photo {name}"));
    _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn photo(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_photo"));
    command
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap()
}

/// Darker on the left than on the right, and fading out downwards.
fn edge(colour: ColorType) -> DynamicImage {
    let image = DynamicImage::from(Rgba32FImage::from_fn(65, 41, |x, y| {
        let level = if x < 32 { 0.3 } else { 0.7 };
        Rgba([level, level, level, 1.0 - y as f32 / 50.0])
    }));
    match colour {
        ColorType::L8 => image.to_luma8().into(),
        ColorType::La8 => image.to_luma_alpha8().into(),
        ColorType::Rgb8 => image.to_rgb8().into(),
        ColorType::Rgba8 => image.to_rgba8().into(),
        ColorType::L16 => image.to_luma16().into(),
        ColorType::La16 => image.to_luma_alpha16().into(),
        ColorType::Rgb16 => image.to_rgb16().into(),
        _ => image.to_rgba16().into(),
    }
}

/// Runs the program on `edge(colour)`, and checks the pixels that it writes.
fn develops(folder: &Path, options: &[&str], colour: ColorType, output: &str) -> DynamicImage {
    edge(colour).save(folder.join("in.png")).unwrap();
    let run = photo(folder, &[options, &["in.png", output]].concat());
    assert!(run.status.success(), "{colour:?}: {run:?}");
    let developed = image::open(folder.join(output)).unwrap();
    let pixels = developed.to_rgba32f();
    let level = |x, y| pixels.get_pixel(x, y)[1];
    // The S-curve takes 0.7 to 0.742, the edge overshoots, and the corners are darker.
    assert!((level(38, 20) - 0.737).abs() < 0.03, "{colour:?}");
    assert!(level(32, 20) > level(38, 20) + 0.1 && level(31, 20) < level(25, 20) - 0.1);
    assert!(level(64, 0) < level(38, 20) - 0.2);
    developed
}

const COLOURS: [ColorType; 8] = {
    use ColorType::*;
    [L8, La8, Rgb8, Rgba8, L16, La16, Rgb16, Rgba16]
};

#[test]
fn a_png_keeps_its_colour_type_and_alpha() {
    let alpha = |image: &DynamicImage| Vec::from_iter(image.to_rgba16().pixels().map(|it| it[3]));
    for colour in COLOURS {
        let developed = develops(&folder("png"), &[], colour, "out.png");
        assert_eq!(developed.color(), colour);
        assert_eq!(alpha(&developed), alpha(&edge(colour)));
    }
}

#[test]
fn any_png_becomes_a_jpeg_that_can_be_read_again() {
    let folder = folder("jpeg");
    for colour in COLOURS {
        develops(&folder, &[], colour, "out.jpg");
        assert!(photo(&folder, &["out.jpg", "again.png"]).status.success());
    }
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn the_gpu_gives_the_cpus_picture() {
    let folder = folder("gpu");
    for colour in [ColorType::L8, ColorType::Rgba16] {
        let [cpu, gpu] = [&[][..], &["--gpu"]]
            .map(|options| develops(&folder, options, colour, "out.png").to_rgba8());
        assert!(cpu.iter().zip(&*gpu).all(|(a, b)| a.abs_diff(*b) <= 1));
    }
    assert_eq!(photo(&folder, &["--gpu", "in.png"]).stderr, b"");
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_gpu_it_says_so_and_uses_the_cpu() {
    let folder = folder("no gpu");
    let expected = develops(&folder, &[], ColorType::Rgb8, "out.png");
    let mut command = Command::new(env!("CARGO_BIN_EXE_photo"));
    command.current_dir(&folder).env("OCL_ICD_VENDORS", &folder);
    let run = command.args(["--gpu", "in.png"]).output().unwrap();
    assert!(String::from_utf8_lossy(&run.stderr).contains("OpenCL is not usable"));
    assert_eq!(image::open(folder.join("developed.png")).unwrap(), expected);
}

#[test]
fn one_pixel_is_enough() {
    let folder = folder("pixel");
    let pixel = image::GrayImage::from_pixel(1, 1, [255].into());
    pixel.save(folder.join("in.png")).unwrap();
    assert!(photo(&folder, &["in.png"]).status.success());
    assert_eq!(
        image::open(folder.join("developed.png")).unwrap(),
        pixel.into()
    );
}

#[test]
fn it_draws_its_own_picture_and_times_each_stage() {
    let folder = folder("own");
    let printed = String::from_utf8(photo(&folder, &[]).stdout).unwrap();
    assert_eq!(printed.matches(" ms\n").count(), 4, "{printed}");
    let size = image::image_dimensions(folder.join("developed.png"));
    assert_eq!(size.unwrap(), (1920, 1080));
}

#[test]
fn a_missing_file_is_named() {
    let run = photo(&folder("missing"), &["no such.png"]);
    assert_eq!(run.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&run.stderr).contains("cannot read no such.png"));
}
