//! Edits a runtime so that the linker can merge it with those of other crates.
//!
//! A build script cannot see its siblings, so each crate brings a whole runtime. Nearly all of
//! its symbols are weak, and the linker keeps one definition of each. This sees to the rest.

use std::mem::offset_of;

use object::read::elf::{ElfFile, FileHeader};
use object::read::macho::{MachHeader, MachOFile};
use object::{Endianness, File, Object, SymbolIndex, elf, macho};

use crate::signature::Member;

/// A copy of `runtime` that can share a program with others. `tag` is unique to this copy.
pub(super) fn mergeable(runtime: &Member<'_>, tag: &str) -> object::Result<Vec<u8>> {
    let file = File::parse(runtime.bytes)?;
    let mut copy = runtime.bytes.to_vec();
    let offset_of = |address: *const u8| address.addr() - runtime.bytes.as_ptr().addr();
    let symbols = runtime.symbols.iter().enumerate();
    for (index, symbol) in symbols.filter(|(_, symbol)| runtime.is_runtime_symbol(symbol)) {
        // The Vulkan back end's allocator has strong symbols.
        if !symbol.is_mergeable {
            let index = SymbolIndex(index);
            let (byte, keep, set) = match &file {
                File::Elf32(file) => {
                    weak_binding(file, index, offset_of!(elf::Sym32<Endianness>, st_info))?
                }
                File::Elf64(file) => {
                    weak_binding(file, index, offset_of!(elf::Sym64<Endianness>, st_info))?
                }
                File::MachO32(file) => weak_definition(file, index)?,
                File::MachO64(file) => weak_definition(file, index)?,
                _ => continue,
            };
            let byte = &mut copy[offset_of(byte)];
            *byte = *byte & keep | set;
        }
        // Each copy's constructor adds a back end's pool to a linked list. Adding one pool twice
        // would make the list a loop, so each copy gets a constructor and a pool of its own.
        if is_pool_or_its_constructor(symbol.name) {
            let end = offset_of(symbol.name.as_ptr()) + symbol.name.len();
            copy[end - tag.len()..end].copy_from_slice(tag.as_bytes());
        }
    }
    Ok(copy)
}

/// `cuda_allocation_pool`, `register_cuda_allocation_pool` and their like.
fn is_pool_or_its_constructor(name: &str) -> bool {
    name.ends_with("_allocation_pool") && !name.starts_with("halide_") && !name.starts_with("_Z")
}

/// The address of a byte in the symbol table, the bits of it to keep, and those to set.
type Edit = (*const u8, u8, u8);

fn weak_binding<H: FileHeader>(
    file: &ElfFile<'_, H>,
    index: SymbolIndex,
    info: usize,
) -> object::Result<Edit> {
    let entry = std::ptr::from_ref(file.symbol_by_index(index)?.elf_symbol()).cast::<u8>();
    Ok((entry.wrapping_add(info), 0x0f, elf::STB_WEAK << 4))
}

fn weak_definition<H: MachHeader>(
    file: &MachOFile<'_, H>,
    index: SymbolIndex,
) -> object::Result<Edit> {
    let entry = std::ptr::from_ref(file.symbol_by_index(index)?.macho_symbol()).cast::<u8>();
    let description = offset_of!(macho::Nlist64<Endianness>, n_desc);
    Ok((
        entry.wrapping_add(description),
        0xff,
        macho::N_WEAK_DEF as u8,
    ))
}
