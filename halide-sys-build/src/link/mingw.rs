//! Fault, in Halide 14 to 21: code for Windows is made for MSVC's linker, and MinGW's refuses it.
//!
//! It calls a function that MinGW names otherwise. And the runtime's variables are weak aliases,
//! which GNU ld leaves undefined once another file refers to one.

use object::read::coff::CoffFile;
use object::{LittleEndian, SymbolIndex, bytes_of, pe};

use super::symbols::{Result, position, rename};
use crate::target::Platform;

pub(super) fn is_linking(platform: &Platform) -> bool {
    (platform.os, platform.bits, platform.environment.as_str()) == ("windows", "64", "gnu")
        && platform.arch == "x86"
}

/// A copy of the object file that MinGW links.
pub(super) fn linkable(bytes: &[u8], has_runtime: bool) -> Result<Vec<u8>> {
    // Both touch each page of a large stack frame, and change no register.
    let stack_probe = |name: &str| (name == "__chkstk").then(|| "___chkstk_ms".to_owned());
    match has_runtime {
        true => rename(&without_aliases(bytes)?, stack_probe),
        false => rename(bytes, stack_probe),
    }
}

/// Makes each weak alias a plain definition. A program for Windows has only one runtime anyway.
fn without_aliases(bytes: &[u8]) -> Result<Vec<u8>> {
    let file = CoffFile::<&[u8]>::parse(bytes)?;
    let table = file.coff_symbol_table();
    let mut copy = bytes.to_vec();
    for (index, alias) in table.iter() {
        if alias.storage_class != pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL {
            continue;
        }
        let record: &pe::ImageAuxSymbolWeak = table.get(index, 1)?;
        let target = record.weak_default_sym_index.get(LittleEndian);
        let target = table.symbol(SymbolIndex(target as usize))?;
        if target.section_number.get(LittleEndian) as i16 <= 0 {
            continue;
        }
        let definition = pe::ImageSymbol {
            value: target.value,
            section_number: target.section_number,
            storage_class: pe::IMAGE_SYM_CLASS_EXTERNAL,
            ..*alias
        };
        let start = position(bytes, bytes_of(alias).as_ptr());
        copy[start..][..pe::IMAGE_SIZEOF_SYMBOL].copy_from_slice(bytes_of(&definition));
    }
    Ok(copy)
}
