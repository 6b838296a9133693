//! Serves NV12 frames from several threads. Each request has a deadline and a memory cap.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use halide_sys::control::Limits;
use halide_sys::{Buffer, Dim, Error, Status, View};

mod pipelines {
    halide_sys::include_pipelines!(unsafe);
}

const DEADLINE: Duration = Duration::from_secs(2);
const MEMORY_CAP: usize = 8 << 20;

type Convert = fn(&View<u8, 2>, &View<u8, 3>, &mut Buffer<u8, 3>) -> Result<(), Error>;

/// Generated functions are generic over their buffers, so each gets a closure that fixes the types.
const STYLES: [(&str, Convert); 3] = [
    ("sharp", |y, uv, rgb| pipelines::sharp(y, uv, rgb)),
    ("soft", |y, uv, rgb| pipelines::soft(y, uv, rgb)),
    ("blurred", |y, uv, rgb| pipelines::blurred(y, uv, rgb)),
];

/// As a decoder leaves it: rows of luma, then half as many of interleaved U and V, all padded.
struct Frame {
    width: i32,
    height: i32,
    pitch: i32,
    bytes: Vec<u8>,
}

impl Frame {
    /// One shade of orange, with black padding.
    fn orange(width: i32, height: i32) -> Self {
        let pitch = (width / 256 + 1) * 256;
        let mut bytes = vec![0; (pitch * height * 3 / 2) as usize];
        for (y, row) in (0..).zip(bytes.chunks_mut(pitch as usize)) {
            let pair = if y < height { [150, 150] } else { [80, 178] };
            for pixels in row[..width as usize].chunks_mut(2) {
                pixels.copy_from_slice(&pair);
            }
        }
        Self {
            width,
            height,
            pitch,
            bytes,
        }
    }

    fn planes(&self) -> Result<(View<'_, u8, 2>, View<'_, u8, 3>), Error> {
        let Self {
            width,
            height,
            pitch,
            ..
        } = *self;
        let (luma, chroma) = self.bytes.split_at((pitch * height) as usize);
        let luma_dims = [Dim::new(0, width, 1), Dim::new(0, height, pitch)];
        let chroma_dims = [
            Dim::new(0, width / 2, 2),
            Dim::new(0, height / 2, pitch),
            Dim::new(0, 2, 1),
        ];
        Ok((
            View::with_dims(luma, luma_dims)?,
            View::with_dims(chroma, chroma_dims)?,
        ))
    }
}

/// `hung_up` is set when the client no longer wants the frame.
fn serve(frame: &Frame, style: &str, hung_up: &AtomicBool) -> Result<Buffer<u8, 3>, Error> {
    let Some((_, convert)) = STYLES.iter().find(|(name, _)| *name == style) else {
        return Err(Error::new(
            Status::GenericError,
            format!("there is no style {style:?}"),
        ));
    };
    let (luma, chroma) = frame.planes()?;
    let mut rgb = Buffer::interleaved([frame.width as usize, frame.height as usize, 3])?;
    Limits::new()
        .timeout(DEADLINE)
        .memory(MEMORY_CAP)
        .cancelled_by(hung_up)
        .no_copies()
        .run(|| convert(&luma, &chroma, &mut rgb))?;
    Ok(rgb)
}

fn main() {
    let requests = [
        ("sharp", 1920, 1080),
        ("soft", 1280, 720),
        ("blurred", 1920, 1080),
        // Its intermediate takes 17 MB.
        ("blurred", 3840, 2160),
        // Its client has hung up.
        ("soft", 1920, 1080),
    ];
    let hung_up = requests.map(|_| AtomicBool::new(false));
    hung_up[4].store(true, Relaxed);

    let mut answers = requests.map(|_| "");
    thread::scope(|scope| {
        for (index, answer) in answers.iter_mut().enumerate() {
            let ((style, width, height), hung_up) = (requests[index], &hung_up[index]);
            scope.spawn(move || {
                let outcome = serve(&Frame::orange(width, height), style, hung_up);
                *answer = match &outcome {
                    Ok(rgb) => {
                        assert_eq!(
                            [0, 1, 2].map(|c| rgb[[width - 1, height - 1, c]]),
                            [220, 131, 65]
                        );
                        "served"
                    }
                    Err(error) if error.is_cancelled() => "dropped",
                    Err(error) if error.status() == Some(Status::OutOfMemory) => "too large",
                    Err(_) => "failed",
                };
                let reason = outcome.err().map(|error| format!(" ({error})"));
                println!(
                    "{width}x{height}, {style}: {answer}{}",
                    reason.unwrap_or_default()
                );
            });
        }
    });
    assert_eq!(
        answers,
        ["served", "served", "served", "too large", "dropped"]
    );
}
