//! The same filter in plain Rust, to compare with. It works a row at a time, as the pipeline does,
//! in loops that the compiler can vectorise.

/// The bytes of a pixel.
const PIXEL: usize = 4;

/// The bytes that the filter reaches to either side.
const MARGIN: usize = 2 * PIXEL;

/// Sharpens rows of `width` RGBA pixels. `amount` is in sixteenths, from 0 to 127.
pub fn sharpen(input: &[u8], width: usize, amount: i16, output: &mut [u8]) -> Result<(), String> {
    if !(0..=127).contains(&amount) || width == 0 {
        return Err(format!("cannot sharpen by {amount} at a width of {width}"));
    }
    let length = PIXEL * width;
    let height = input.len() / length;
    let amounts = [amount, amount, amount, 0].repeat(width);
    let mut columns = vec![0; length + 2 * MARGIN];

    for (y, output) in output.chunks_exact_mut(length).enumerate() {
        let row =
            |d: isize| &input[y.saturating_add_signed(d).min(height - 1) * length..][..length];
        let rows = [row(-2), row(-1), row(0), row(1), row(2)];
        let inside = &mut columns[MARGIN..][..length];
        for x in 0..length {
            inside[x] = smooth(|tap| rows[tap][x].into());
        }
        for x in 0..MARGIN {
            columns[x] = columns[MARGIN + x % PIXEL];
            columns[MARGIN + length + x] = columns[MARGIN + length - PIXEL + x % PIXEL];
        }

        let shifted = |tap: usize| &columns[tap * PIXEL..][..length];
        let taps = [shifted(0), shifted(1), shifted(2), shifted(3), shifted(4)];
        let (amounts, output) = (&amounts[..length], &mut output[..length]);
        for x in 0..length {
            let average = (smooth(|tap| taps[tap][x]) + 128) >> 8;
            let pixel = i16::from(rows[2][x]);
            let push = (pixel - average as i16) * amounts[x];
            output[x] = (pixel + (push >> 4)).clamp(0, 255) as u8;
        }
    }
    Ok(())
}

/// Sixteen times the binomial filter of five taps.
fn smooth(at: impl Fn(usize) -> u16) -> u16 {
    at(0) + at(4) + 4 * (at(1) + at(3)) + 6 * at(2)
}
