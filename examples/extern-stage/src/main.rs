//! A pipeline with one stage written in Rust.

use halide_sys::{Buffer, Error, View, ViewMut};

mod pipelines {
    halide_sys::include_pipelines!(unsafe);
}

halide_sys::extern_stage! {
    // SAFETY: these are the arguments that despeckle.cpp gives `define_extern`, then the output.
    unsafe fn row_median(input: View<u8, 2>, radius: i32, output: ViewMut<u8, 2>) {
        bounds {
            *input = *output;
            input[0].min -= radius;
            input[0].extent += 2 * radius;
            Ok(())
        }
        compute {
            if radius == 0 {
                return Err("a window of one pixel removes nothing".into());
            }
            let mut window = Vec::new();
            output.fill_with(|[x, y]| {
                window.clear();
                window.extend((x - radius..=x + radius).map(|x| input[[x, y]]));
                *window.select_nth_unstable(radius as usize).1
            });
            Ok(())
        }
    }
}

fn main() -> Result<(), Error> {
    let mut clean = Buffer::<u8, 2>::new([640, 200])?;
    clean.fill_with(|[_, y]| (y / 2) as u8);
    let mut speckled = clean.clone();
    (0..200).for_each(|y| speckled[[3 * y + 5, y]] = 255);

    let mut output = Buffer::new(clean.extents())?;
    pipelines::despeckle(&speckled, 2, &mut output)?;
    assert_eq!(output, clean);
    println!("The specks are gone.");

    let error = pipelines::despeckle(&speckled, 0, &mut output).unwrap_err();
    println!("The stage's error is the call's: {error}");
    Ok(())
}
