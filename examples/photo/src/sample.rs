//! A picture for when none is given: ridges before an evening sun.

use image::{Rgb, RgbImage};

pub fn picture(width: u32, height: u32) -> RgbImage {
    let across = |x: u32| x as f32 / height as f32;
    let crests: Vec<[f32; 4]> = (0..width)
        .map(|x| std::array::from_fn(|ridge| crest(across(x), ridge as f32)))
        .collect();
    RgbImage::from_fn(width, height, |x, y| {
        let down = y as f32 / height as f32;
        let sky = mix([50.0, 80.0, 160.0], [255.0, 170.0, 110.0], down * 1.7);
        let sunlight = (0.13 - (across(x) - 1.15).hypot(down - 0.38)) * 60.0 - 2.0;
        let mut colour = mix(sky, [255.0, 240.0, 200.0], sunlight);
        for (ridge, crest) in crests[x as usize].iter().enumerate() {
            let rock = mix(
                [170.0, 120.0, 130.0],
                [25.0, 45.0, 55.0],
                ridge as f32 / 3.0,
            );
            colour = mix(colour, rock, (down - crest) * 300.0);
        }
        Rgb(colour.map(|level| level as u8))
    })
}

fn crest(across: f32, ridge: f32) -> f32 {
    let wave = |rate: f32| (across * rate + ridge * rate.sqrt() * 5.0).sin() / rate;
    0.52 + 0.11 * ridge + 0.14 * [3.0, 7.0, 17.0, 41.0, 97.0].map(wave).iter().sum::<f32>()
}

fn mix(from: [f32; 3], to: [f32; 3], share: f32) -> [f32; 3] {
    std::array::from_fn(|c| from[c] + (to[c] - from[c]) * share.clamp(0.0, 1.0))
}
