//! Sharpens raw RGBA pixels natively, from standard input to standard output: `native WIDTH AMOUNT`.

use std::error::Error;
use std::io::{Read, Write, stdin, stdout};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [width, amount] = &arguments[..] else {
        return Err("give the width in pixels and the amount in sixteenths".into());
    };
    let mut input = Vec::new();
    stdin().read_to_end(&mut input)?;
    let mut output = vec![0; input.len()];
    web::sharpen(&input, width.parse()?, amount.parse()?, &mut output)?;
    Ok(stdout().write_all(&output)?)
}
