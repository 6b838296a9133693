//! Edits a runtime so that the linker can merge it with those of other crates.
//!
//! A build script cannot see its siblings, so each crate brings a whole runtime. Nearly all of
//! its symbols are weak, and the linker keeps one definition of each. This sees to the rest.

use std::mem::offset_of;

use object::{Endianness, File, SymbolIndex, elf, macho};

use super::symbols::{self, rename};
use crate::signature::Member;

/// A copy of `runtime` that can share a program with others. `tag` is unique to this copy.
pub(super) fn mergeable(runtime: &Member<'_>, tag: &str) -> symbols::Result<Vec<u8>> {
    let file = File::parse(runtime.bytes)?;
    let mut copy = runtime.bytes.to_vec();
    for (index, symbol) in runtime.symbols.iter().enumerate() {
        // The Vulkan back end's allocator has strong symbols.
        if runtime.is_runtime_symbol(symbol) && !symbol.is_mergeable {
            let entry = symbols::entry(&file, SymbolIndex(index))?;
            weaken(&file, &mut copy[symbols::position(runtime.bytes, entry)..]);
        }
    }
    // Each copy's constructor adds a back end's pool to a linked list. Adding one pool twice
    // would make the list a loop, so each copy gets a constructor and a pool of its own.
    rename(&copy, |name| {
        is_pool_or_its_constructor(name).then(|| format!("{name}_{tag}"))
    })
}

/// `cuda_allocation_pool`, `register_cuda_allocation_pool` and their like.
fn is_pool_or_its_constructor(name: &str) -> bool {
    name.ends_with("_allocation_pool") && !name.starts_with("halide_") && !name.starts_with("_Z")
}

/// `entry` starts with a symbol's entry in `file`.
fn weaken(file: &File<'_>, entry: &mut [u8]) {
    let weak_binding = |info: &mut u8| {
        *info = elf::SymbolInfo::new(elf::STB_WEAK, elf::SymbolInfo(*info).st_type()).0;
    };
    match file {
        File::Elf32(_) => weak_binding(&mut entry[offset_of!(elf::Sym32<Endianness>, st_info)]),
        File::Elf64(_) => weak_binding(&mut entry[offset_of!(elf::Sym64<Endianness>, st_info)]),
        _ => entry[offset_of!(macho::Nlist64<Endianness>, n_desc)] |= macho::N_WEAK_DEF.0 as u8,
    }
}
