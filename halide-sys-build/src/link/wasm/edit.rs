//! Edits the `linking` section of a WebAssembly object file, which has its symbols.
//!
//! Relocations count from the start of their own section, so this one may change its length.

use wasmparser::{BinaryReader, InitFuncMap, Result, SymbolFlags, SymbolInfo, SymbolInfoMap};

use crate::signature::Member;

const HEADER_SIZE: usize = 8;
const CUSTOM_SECTION: u8 = 0;

// Subsections of `linking`.
const CONSTRUCTORS: u8 = 6;
const SYMBOLS: u8 = 8;

// Kinds of symbols.
const FUNCTION: u8 = 0;
const DATA: u8 = 1;

/// How the names begin of the constructors in which LLVM hands destructors to `__cxa_atexit`.
const REGISTERS_DESTRUCTORS: &str = ".Lregister_call_dtors";

/// A copy of `member` in which each global symbol has its `new_name`, if it has one.
///
/// It registers no destructors either. A module never exits, and the linker would run such a
/// constructor again at each call from JavaScript.
pub(crate) fn edited(
    member: &Member<'_>,
    new_name: &dyn Fn(&str) -> Option<String>,
) -> Result<Vec<u8>> {
    let mut file = BinaryReader::new(member.bytes, 0);
    let mut copy = file.read_bytes(HEADER_SIZE)?.to_vec();
    for (id, contents) in chunks(file)? {
        let mut section = BinaryReader::new(contents, 0);
        if id != CUSTOM_SECTION || section.read_unlimited_string()? != "linking" {
            push_chunk(&mut copy, id, contents);
            continue;
        }
        let _version = section.read_var_u32()?;
        let mut linking = contents[..section.current_position()].to_vec();
        let mut unwanted = Vec::new();
        for (id, contents) in chunks(section)? {
            let contents = match id {
                SYMBOLS => {
                    unwanted = destructor_registrations(contents)?;
                    symbols(member, contents, new_name)?
                }
                CONSTRUCTORS => constructors(contents, &unwanted)?,
                _ => contents.to_vec(),
            };
            push_chunk(&mut linking, id, &contents);
        }
        push_chunk(&mut copy, id, &linking);
    }
    Ok(copy)
}

fn symbols(
    member: &Member<'_>,
    table: &[u8],
    new_name: &dyn Fn(&str) -> Option<String>,
) -> Result<Vec<u8>> {
    let mut reader = BinaryReader::new(table, 0);
    let count = reader.read_var_u32()?;
    let mut copy = table[..reader.current_position()].to_vec();
    for index in 0..count as usize {
        let start = reader.current_position();
        let info = reader.read()?;
        // The member knows the name of an imported function, which its symbol may leave out.
        let global = member.symbols.get(index).filter(|it| !it.name.is_empty());
        match (info, global.and_then(|it| new_name(it.name))) {
            (
                SymbolInfo::Func {
                    mut flags, index, ..
                },
                Some(name),
            ) => {
                if flags.contains(SymbolFlags::UNDEFINED) {
                    flags |= SymbolFlags::EXPLICIT_NAME;
                }
                copy.push(FUNCTION);
                push_number(&mut copy, flags.bits());
                push_number(&mut copy, index);
                push_sized(&mut copy, name.as_bytes());
            }
            (SymbolInfo::Data { flags, symbol, .. }, Some(name)) => {
                copy.push(DATA);
                push_number(&mut copy, flags.bits());
                push_sized(&mut copy, name.as_bytes());
                if let Some(place) = symbol {
                    for number in [place.index, place.offset, place.size] {
                        push_number(&mut copy, number);
                    }
                }
            }
            _ => copy.extend(&table[start..reader.current_position()]),
        }
    }
    Ok(copy)
}

/// The indices of their symbols.
fn destructor_registrations(table: &[u8]) -> Result<Vec<u32>> {
    let mut indices = Vec::new();
    for (index, info) in (0..).zip(SymbolInfoMap::new(BinaryReader::new(table, 0))?) {
        if let SymbolInfo::Func { name, .. } = info?
            && name.is_some_and(|name| name.starts_with(REGISTERS_DESTRUCTORS))
        {
            indices.push(index);
        }
    }
    Ok(indices)
}

fn constructors(list: &[u8], unwanted: &[u32]) -> Result<Vec<u8>> {
    let list = InitFuncMap::new(BinaryReader::new(list, 0))?;
    let mut kept = list.into_iter().collect::<Result<Vec<_>>>()?;
    kept.retain(|constructor| !unwanted.contains(&constructor.symbol_index));
    let mut copy = Vec::new();
    push_number(&mut copy, kept.len() as u32);
    for constructor in kept {
        push_number(&mut copy, constructor.priority);
        push_number(&mut copy, constructor.symbol_index);
    }
    Ok(copy)
}

/// The id and the contents of each section or subsection that `reader` has left.
fn chunks(mut reader: BinaryReader<'_>) -> Result<Vec<(u8, &[u8])>> {
    let mut chunks = Vec::new();
    while !reader.eof() {
        let (id, size) = (reader.read_u8()?, reader.read_var_u32()?);
        chunks.push((id, reader.read_bytes(size as usize)?));
    }
    Ok(chunks)
}

fn push_chunk(bytes: &mut Vec<u8>, id: u8, contents: &[u8]) {
    bytes.push(id);
    push_sized(bytes, contents);
}

fn push_sized(bytes: &mut Vec<u8>, contents: &[u8]) {
    push_number(bytes, contents.len() as u32);
    bytes.extend(contents);
}

/// In LEB128: seven bits a byte, with the top bit set in all but the last.
fn push_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}
