//! Fault, in Halide 14 to 22: at exit, the runtime's destructors stop the pool and the profiler, and
//! free the cache and the trace buffer, whoever is still using them.
//!
//! So whatever would call one of them calls a harmless function instead. `halide-sys` has an exit
//! handler that tidies only what nobody is using. The GPU back ends keep their destructors.

use object::read::elf::{ElfFile, FileHeader, SectionHeader};
use object::read::macho::{MachHeader, MachOFile};
use object::{File, Object, ObjectSection, ObjectSymbol, bytes_of};

const DESTRUCTORS: [&str; 4] = [
    "halide_thread_pool_cleanup",
    "halide_cache_cleanup",
    "halide_trace_cleanup",
    "halide_profiler_shutdown",
];

/// It takes no arguments, and only returns an address.
const HARMLESS: &str = "halide_profiler_get_state";

/// A copy of the object file `runtime` that never runs those destructors by itself.
pub(super) fn disable(runtime: &[u8]) -> object::Result<Vec<u8>> {
    let file = File::parse(runtime)?;
    // Some formats put an underscore before each name.
    let index_of = |name| {
        let mut symbols = file.symbols();
        let symbol =
            symbols.find(|it| it.name().is_ok_and(|it| it.trim_start_matches('_') == name));
        symbol.map(|symbol| symbol.index().0.to_le_bytes())
    };
    let mut copy = runtime.to_vec();
    let Some(harmless) = index_of(HARMLESS) else {
        return Ok(copy);
    };
    let destructors: Vec<_> = DESTRUCTORS.into_iter().filter_map(index_of).collect();
    for field in references(&file)? {
        if destructors.iter().any(|index| index.starts_with(field)) {
            let start = field.as_ptr().addr() - runtime.as_ptr().addr();
            copy[start..][..field.len()].copy_from_slice(&harmless[..field.len()]);
        }
    }
    Ok(copy)
}

/// For each relocation that may lead to a destructor, the bytes that hold its symbol's index. They
/// are little-endian.
fn references<'a>(file: &File<'a>) -> object::Result<Vec<&'a [u8]>> {
    match file {
        // The index shares a word with the relocation's type, and both follow an address.
        File::Elf32(file) => elf_references(file, 5..8),
        File::Elf64(file) => elf_references(file, 12..16),
        File::MachO32(file) => mach_o_references(file),
        File::MachO64(file) => mach_o_references(file),
        File::Coff(file) => {
            let mut fields = Vec::new();
            for section in file.sections() {
                if is_list_of_destructors(section.name()?) {
                    let relocations = section.coff_relocations()?.iter();
                    fields.extend(relocations.map(|it| bytes_of(&it.symbol_table_index)));
                }
            }
            Ok(fields)
        }
        _ => Ok(Vec::new()),
    }
}

/// The section's name may have a priority after it, and on ELF `.rel` or `.rela` before it.
fn is_list_of_destructors(name: &str) -> bool {
    [".fini_array", ".dtors", ".CRT$XT"]
        .iter()
        .any(|list| name.contains(list))
}

fn elf_references<'a, H: FileHeader>(
    file: &ElfFile<'a, H>,
    field: std::ops::Range<usize>,
) -> object::Result<Vec<&'a [u8]>> {
    let (endian, data) = (file.endian(), file.data());
    let mut fields = Vec::new();
    for section in file.sections() {
        if !is_list_of_destructors(section.name()?) {
            continue;
        }
        let header = section.elf_section_header();
        if let Some((relocations, _)) = header.rel(endian, data)? {
            fields.extend(relocations.iter().map(|it| &bytes_of(it)[field.clone()]));
        }
        if let Some((relocations, _)) = header.rela(endian, data)? {
            fields.extend(relocations.iter().map(|it| &bytes_of(it)[field.clone()]));
        }
    }
    Ok(fields)
}

/// A newer LLVM makes no list here, but a function that calls each destructor.
fn mach_o_references<'a, H: MachHeader>(file: &MachOFile<'a, H>) -> object::Result<Vec<&'a [u8]>> {
    let mut fields = Vec::new();
    for section in file.sections() {
        if !["__text", "__StaticInit", "__mod_term_func"].contains(&section.name()?) {
            continue;
        }
        for relocation in section.macho_relocations()? {
            let cpu = file.macho_header().cputype(file.endian());
            if !relocation.r_scattered(file.endian(), cpu)
                && relocation.info(file.endian()).r_extern
            {
                // The index is the lower three bytes of the second word.
                fields.push(&bytes_of(&relocation.r_word1)[..3]);
            }
        }
    }
    Ok(fields)
}
