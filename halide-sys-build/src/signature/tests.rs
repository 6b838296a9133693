//! The reader on objects that Halide would not write. tests/link has the ones that it does.

use object::write::{Object, Relocation, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SymbolFlags, SymbolKind, SymbolScope,
};

use super::*;
use crate::error::Result;
use crate::target::Platform;

/// An object with the pipelines `p0`, `p1`, ..., which all share one table of `f32` scalars.
fn object(pipelines: usize, arguments: u32) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let (code, data) = (
        object.section_id(StandardSection::Text),
        object.section_id(StandardSection::Data),
    );
    let base = object.section_symbol(data);
    let append = |object: &mut Object<'_>, bytes: &[u8], pointers: &[(u64, u64)]| {
        let start = object.append_section_data(data, bytes, 8);
        for &(offset, pointee) in pointers {
            let flags = RelocationFlags::Elf {
                r_type: object::elf::R_X86_64_64,
            };
            let relocation = Relocation {
                offset: start + offset,
                symbol: base,
                addend: pointee as i64,
                flags,
            };
            object.add_relocation(data, relocation).unwrap();
        }
        start
    };
    let target = append(&mut object, b"x86-64-linux\0", &[]);
    let name = append(&mut object, b"gain\0", &[]);
    let mut argument = [0; 64];
    argument[16..20].copy_from_slice(&[2, 32, 1, 0]);
    let table: Vec<_> = (0..arguments)
        .map(|_| append(&mut object, &argument, &[(0, name)]))
        .collect();
    for index in 0..pipelines {
        let name = append(&mut object, format!("p{index}\0").as_bytes(), &[]);
        let record = [1, arguments, 0, 0, 0, 0, 0, 0]
            .map(u32::to_le_bytes)
            .concat();
        append(
            &mut object,
            &record,
            &[(8, table[0]), (16, target), (24, name)],
        );
        object.add_symbol(Symbol {
            name: format!("p{index}_argv").into_bytes(),
            value: 0,
            size: 0,
            kind: SymbolKind::Text,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Section(code),
            flags: SymbolFlags::None,
        });
    }
    object.write().unwrap()
}

/// Each pipeline's entry point and arguments.
fn read(bytes: Vec<u8>) -> Result<Vec<(String, Vec<Argument>)>> {
    let input = Input {
        path: "odd.o".into(),
        bytes,
    };
    let platform = Platform::little_endian("x86_64-unknown-linux-gnu", "x86_64", "linux", "", "");
    let members = input.members(&platform)?;
    let describe = |code: &Code<'_>| (code.argv.to_owned(), code.record.arguments.clone());
    Ok(Vec::from_iter(
        pipelines(&members)?.iter().map(|it| describe(it.least())),
    ))
}

#[test]
fn many_pipelines_or_many_arguments_are_read() {
    let many = read(object(20_000, 1)).unwrap();
    assert_eq!(
        (many.len(), many[19_999].0.as_str()),
        (20_000, "p19999_argv")
    );
    let wide = read(object(1, 20_000)).unwrap().remove(0).1;
    assert_eq!(
        (wide.len(), wide[19_999].name.as_str(), wide[0].ty.bits),
        (20_000, "gain", 32)
    );
}

#[test]
fn a_file_cannot_describe_much_more_than_it_holds() {
    let message = read(object(5_000, 5_000)).unwrap_err().to_string();
    assert!(
        message.contains("odd.o") && message.contains("overlap"),
        "{message}"
    );
}

#[test]
fn damage_to_any_byte_is_survived_and_an_error_names_the_file() {
    let intact = object(2, 2);
    let mut refused = 0;
    for (index, value) in
        (0..intact.len()).flat_map(|index| [0, 0x7f, 0xff].map(|value| (index, value)))
    {
        let mut damaged = intact.clone();
        damaged[index] = value;
        if let Err(error) = read(damaged) {
            assert!(error.to_string().contains("odd.o"), "{error}");
            refused += 1;
        }
    }
    assert!(refused > 100);
}
