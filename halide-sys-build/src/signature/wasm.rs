//! Reads a WebAssembly object file. Each function and each data segment becomes a section.

use std::ops::Range;
use std::path::Path;

use object::{Architecture, BinaryFormat, FileFlags};
use wasmparser::{
    BinaryReaderError, KnownCustom, Linking, Parser, Payload, RelocSectionReader, RelocationType,
    SymbolFlags, SymbolInfo, TypeRef,
};

use super::budget::Budget;
use super::malformed::Malformed;
use super::member::{Member, Place, Reference, Section, Symbol, has_runtime};

/// The functions' bodies, or the data segments.
#[derive(Default)]
struct Parts {
    /// The index and the start of the file's section that holds them.
    section: Option<(u32, usize)>,
    /// Where each lies in the file, in order.
    ranges: Vec<Range<usize>>,
}

/// What matters of a file.
#[derive(Default)]
struct Contents<'a> {
    imported_functions: Vec<&'a str>,
    code: Parts,
    data: Parts,
    /// `None` in a module that has been linked.
    symbols: Option<Vec<SymbolInfo<'a>>>,
    relocations: Vec<RelocSectionReader<'a>>,
}

pub(super) fn parse<'a>(
    path: &'a Path,
    bytes: &'a [u8],
    budget: &mut Budget,
) -> Result<Member<'a>, Malformed> {
    let contents = Contents::read(bytes)?;
    let mut symbols = Vec::new();
    for info in (contents.symbols.as_ref()).ok_or("it is a module that has been linked")? {
        let symbol = contents.symbol(info)?;
        budget.spend(1 + symbol.name.len())?;
        symbols.push(symbol);
    }
    let mut sections = contents.code.sections(bytes, &contents, &symbols, true)?;
    sections.extend(contents.data.sections(bytes, &contents, &symbols, false)?);
    Ok(Member {
        file: path,
        bytes,
        format: BinaryFormat::Wasm,
        architecture: Architecture::Wasm32,
        flags: FileFlags::None,
        llvm: None,
        has_runtime: has_runtime(&symbols),
        symbols,
        sections,
        pointer_size: 4,
        records: Vec::new(),
    })
}

impl<'a> Contents<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut contents = Self::default();
        let mut index = 0;
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            let is_section = payload.as_section().is_some();
            contents.add(index, payload)?;
            index += u32::from(is_section);
        }
        Ok(contents)
    }

    fn add(&mut self, index: u32, payload: Payload<'a>) -> Result<(), Malformed> {
        match payload {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    if let TypeRef::Func(_) = import.ty {
                        self.imported_functions.push(import.name);
                    }
                }
            }
            Payload::CodeSectionStart {
                unchecked_range, ..
            } => {
                self.code.section = Some((index, unchecked_range.start as usize));
            }
            Payload::CodeSectionEntry(body) => {
                let range = body.range();
                self.code
                    .ranges
                    .push(range.start as usize..range.end as usize);
            }
            Payload::DataSection(segments) => {
                self.data.section = Some((index, segments.range().start as usize));
                for segment in segments {
                    let segment = segment?;
                    let end = segment.range.end as usize;
                    self.data.ranges.push(end - segment.data.len()..end);
                }
            }
            Payload::CustomSection(section) => match section.as_known() {
                KnownCustom::Linking(linking) => {
                    let symbols = self.symbols.get_or_insert_default();
                    for subsection in linking.subsections() {
                        if let Linking::SymbolTable(table) = subsection? {
                            *symbols = table.into_iter().collect::<Result<_, _>>()?;
                        }
                    }
                }
                KnownCustom::Reloc(relocations) => self.relocations.push(relocations),
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn symbol(&self, info: &SymbolInfo<'a>) -> Result<Symbol<'a>, Malformed> {
        let (flags, name, place) = match *info {
            SymbolInfo::Func { flags, index, name } => {
                // The imported functions come first in the numbering.
                let import = self.imported_functions.get(index as usize).copied();
                let body = (index as usize).checked_sub(self.imported_functions.len());
                let place = body.map(|section| Place { section, offset: 0 });
                let name = name.or(import).ok_or("a function has no name")?;
                (flags, name, place)
            }
            SymbolInfo::Data {
                flags,
                name,
                symbol,
            } => {
                let place = symbol.map(|symbol| Place {
                    section: self.code.ranges.len().saturating_add(symbol.index as usize),
                    offset: symbol.offset.into(),
                });
                (flags, name, place)
            }
            // The linker's own, such as the stack pointer.
            _ => return Ok(Symbol::default()),
        };
        let is_local = flags.contains(SymbolFlags::BINDING_LOCAL);
        Ok(Symbol {
            name: if is_local { "" } else { name },
            is_defined: !flags.contains(SymbolFlags::UNDEFINED),
            is_mergeable: flags.contains(SymbolFlags::BINDING_WEAK),
            place,
        })
    }
}

impl Parts {
    fn sections<'a>(
        &self,
        bytes: &'a [u8],
        contents: &Contents<'a>,
        symbols: &[Symbol<'a>],
        is_code: bool,
    ) -> Result<Vec<Section<'a>>, Malformed> {
        let Some((index, start)) = self.section else {
            return Ok(Vec::new());
        };
        let mut sections = Vec::from_iter(self.ranges.iter().map(|range| Section {
            is_code,
            data: &bytes[range.clone()],
            ..Section::default()
        }));
        let tables = contents.relocations.iter();
        let own = tables.filter(|table| table.section_index() == index);
        for relocation in own.flat_map(|table| table.entries()) {
            let relocation = relocation?;
            // All others give the index of a symbol.
            if relocation.ty == RelocationType::TypeIndexLeb {
                continue;
            }
            let position = start.saturating_add(relocation.offset as usize);
            let part = self.ranges.partition_point(|range| range.end <= position);
            let range = self.ranges.get(part).filter(|it| it.contains(&position));
            let range = range.ok_or("a relocation lies outside its code and data")?;

            let symbol = relocation.index as usize;
            let is_pointer = matches!(
                relocation.ty,
                RelocationType::MemoryAddrI32 | RelocationType::TableIndexI32
            );
            let place = symbols.get(symbol).and_then(|symbol| symbol.place);
            let pointee = place.map(|place| place.plus(relocation.addend as u64));
            sections[part].references.push(Reference {
                offset: (position - range.start) as u64,
                symbol: Some(symbol),
                pointee: pointee.filter(|_| is_pointer),
                is_pointer,
            });
        }
        for section in &mut sections {
            section.references.sort_by_key(|reference| reference.offset);
        }
        Ok(sections)
    }
}

impl From<BinaryReaderError> for Malformed {
    fn from(cause: BinaryReaderError) -> Self {
        Self(format!("it is truncated or damaged ({cause})"))
    }
}
