//! Renames the global symbols of an object file.
//!
//! The new names go at the end of the string table, and that at the end of the file.

use std::mem::offset_of;

use object::read::coff::{CoffFile, CoffHeader};
use object::read::elf::{ElfFile, FileHeader};
use object::read::macho::{MachHeader, MachOFile};
use object::{Endianness, File, Object, ObjectSymbol, SymbolIndex, elf, macho};

use crate::signature::{has_underscores, read_integer};

pub(super) type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A little-endian number in the file.
#[derive(Clone, Copy)]
struct Field {
    offset: usize,
    size: usize,
}

/// Where a file keeps its symbols' names.
struct Table {
    start: usize,
    len: usize,
    /// `None` if the table cannot move.
    start_field: Option<Field>,
    len_field: Field,
}

/// A copy of the object file in which each symbol, defined or not, has its `new_name`, if it has
/// one. Names are as C spells them.
pub(crate) fn rename(bytes: &[u8], new_name: impl Fn(&str) -> Option<String>) -> Result<Vec<u8>> {
    let file = File::parse(bytes)?;
    let prefix = if has_underscores(&file) { "_" } else { "" };
    let mut renames = Vec::new();
    for symbol in file.symbols().filter(|symbol| symbol.is_global()) {
        let old = symbol.name()?;
        if let Some(new) = new_name(old.strip_prefix(prefix).unwrap_or(old)) {
            // MSVC's C++ names have no underscore.
            let prefix = if new.starts_with('?') { "" } else { prefix };
            renames.push((symbol.index(), format!("{prefix}{new}\0")));
        }
    }
    if renames.is_empty() {
        return Ok(bytes.to_vec());
    }

    let table = table(bytes, &file)?;
    let (start, end) = (table.start, table.start.saturating_add(table.len));
    let mut names = bytes
        .get(start..end)
        .ok_or("its names are cut off")?
        .to_vec();
    let mut copy = bytes.to_vec();
    for (index, name) in renames {
        let entry = position(bytes, entry(&file, index)?);
        let (size, value) = match file {
            // COFF has room for a short name here. Four zeros say that an offset follows.
            File::Coff(_) | File::CoffBig(_) => (8, (names.len() as u64) << 32),
            _ => (4, names.len() as u64),
        };
        store(
            &mut copy,
            Field {
                offset: entry,
                size,
            },
            value,
        )?;
        names.extend(name.bytes());
    }
    names.resize(names.len().next_multiple_of(8), 0);

    if end == bytes.len() {
        copy.truncate(start);
    } else {
        let field = table.start_field.ok_or("it has data after its names")?;
        let moved = copy.len() as u64;
        store(&mut copy, field, moved)?;
    }
    copy.extend(&names);
    store(&mut copy, table.len_field, names.len() as u64)?;
    Ok(copy)
}

fn store(bytes: &mut [u8], Field { offset, size }: Field, value: u64) -> Result<()> {
    let field = bytes.get_mut(offset..offset + size);
    (field.ok_or("its tables overlap")?).copy_from_slice(&value.to_le_bytes()[..size]);
    Ok(())
}

/// The offset in the file of something that was parsed from it.
pub(super) fn position(bytes: &[u8], part: *const u8) -> usize {
    part.addr() - bytes.as_ptr().addr()
}

fn address<T>(part: &T) -> *const u8 {
    std::ptr::from_ref(part).cast()
}

/// A symbol's entry, which in every format starts with its name.
pub(super) fn entry(file: &File<'_>, index: SymbolIndex) -> Result<*const u8> {
    Ok(match file {
        File::Elf32(file) => address(file.symbol_by_index(index)?.elf_symbol()),
        File::Elf64(file) => address(file.symbol_by_index(index)?.elf_symbol()),
        File::MachO32(file) => address(file.symbol_by_index(index)?.macho_symbol()),
        File::MachO64(file) => address(file.symbol_by_index(index)?.macho_symbol()),
        File::Coff(file) => address(file.symbol_by_index(index)?.coff_symbol()),
        File::CoffBig(file) => address(file.symbol_by_index(index)?.coff_symbol()),
        _ => return Err(UNKNOWN_FORMAT.into()),
    })
}

const UNKNOWN_FORMAT: &str = "it is no ELF, Mach-O or COFF file";

fn table(bytes: &[u8], file: &File<'_>) -> Result<Table> {
    type Section32 = elf::SectionHeader32<Endianness>;
    type Section64 = elf::SectionHeader64<Endianness>;
    match file {
        File::Elf32(file) => elf_table(bytes, file, offset_of!(Section32, sh_offset), 4),
        File::Elf64(file) => elf_table(bytes, file, offset_of!(Section64, sh_offset), 8),
        File::MachO32(file) => mach_o_table(bytes, file),
        File::MachO64(file) => mach_o_table(bytes, file),
        File::Coff(file) => coff_table(bytes, file),
        File::CoffBig(file) => coff_table(bytes, file),
        _ => Err(UNKNOWN_FORMAT.into()),
    }
}

/// A section's header has its start at `start_field`, and then its length, each of `size` bytes.
fn elf_table<H: FileHeader>(
    bytes: &[u8],
    file: &ElfFile<'_, H>,
    start_field: usize,
    size: usize,
) -> Result<Table> {
    let index = file.elf_symbol_table().string_section();
    let header = file.elf_section_table().section(index)?;
    table_at(bytes, position(bytes, address(header)) + start_field, size)
}

fn mach_o_table<H: MachHeader>(bytes: &[u8], file: &MachOFile<'_, H>) -> Result<Table> {
    let mut commands = file.macho_load_commands()?;
    while let Some(command) = commands.next()? {
        if let Some(symbols) = command.symtab()? {
            let field = offset_of!(macho::SymtabCommand<Endianness>, stroff);
            return table_at(bytes, position(bytes, address(symbols)) + field, 4);
        }
    }
    Err("it has no symbols".into())
}

/// The table whose start and length stand at `offset`.
fn table_at(bytes: &[u8], offset: usize, size: usize) -> Result<Table> {
    let start_field = Field { offset, size };
    let len_field = Field {
        offset: offset + size,
        size,
    };
    Ok(Table {
        start: load(bytes, start_field)?,
        len: load(bytes, len_field)?,
        start_field: Some(start_field),
        len_field,
    })
}

/// It follows the symbols, and starts with its own length.
fn coff_table<'a, H: CoffHeader>(bytes: &[u8], file: &CoffFile<'a, &'a [u8], H>) -> Result<Table> {
    let header = file.coff_header();
    let symbols = header.number_of_symbols() as usize * size_of::<H::SymbolBytes>();
    let start = header.pointer_to_symbol_table() as usize + symbols;
    let len_field = Field {
        offset: start,
        size: 4,
    };
    Ok(Table {
        start,
        len: load(bytes, len_field)?,
        start_field: None,
        len_field,
    })
}

fn load(bytes: &[u8], Field { offset, size }: Field) -> Result<usize> {
    let value = read_integer(bytes, offset as u64, size as u64).ok_or("it is cut off")?;
    Ok(value.try_into()?)
}
