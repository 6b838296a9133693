//! One object file, in a form that is the same for ELF, Mach-O, COFF and WebAssembly.

use std::collections::HashSet;
use std::path::Path;

use object::{
    Architecture, BinaryFormat, ComdatKind, File, FileFlags, Object, ObjectComdat, ObjectKind,
    ObjectSection, ObjectSymbol, Relocation, RelocationKind, RelocationTarget, SectionKind,
};

use super::budget::Budget;
use super::malformed::Malformed;
use super::model::Record;

pub(crate) struct Member<'a> {
    /// The file that it came from.
    pub file: &'a Path,
    pub bytes: &'a [u8],
    pub format: BinaryFormat,
    pub architecture: Architecture,
    pub flags: FileFlags,
    /// The major version of the LLVM that compiled it. Only ELF files say.
    pub llvm: Option<u32>,
    /// Whether Halide's runtime is in it, perhaps beside a pipeline.
    pub has_runtime: bool,
    /// By the file's own numbering, with blanks in the gaps. So are the sections.
    pub symbols: Vec<Symbol<'a>>,
    pub(super) sections: Vec<Section<'a>>,
    pub(super) pointer_size: u64,
    pub(super) records: Vec<Record>,
}

#[derive(Clone, Default)]
pub(crate) struct Symbol<'a> {
    /// As C spells it, without the underscore that some platforms add. Empty if local.
    pub name: &'a str,
    pub is_defined: bool,
    /// Whether the linker accepts a second definition.
    pub is_mergeable: bool,
    pub(super) place: Option<Place>,
}

#[derive(Clone, Default)]
pub(super) struct Section<'a> {
    pub is_code: bool,
    pub data: &'a [u8],
    /// In order of offset.
    pub references: Vec<Reference>,
    /// Where functions and variables start, in order. Only Mach-O needs it: elsewhere Halide
    /// gives each function a section.
    pub boundaries: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub section: usize,
    pub offset: u64,
}

/// A relocation.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub offset: u64,
    pub symbol: Option<usize>,
    /// Where it leads, if it is a whole pointer into this same file.
    pub pointee: Option<Place>,
    pub is_pointer: bool,
}

impl Place {
    pub fn plus(self, bytes: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(bytes),
            ..self
        }
    }
}

impl Symbol<'_> {
    /// Whether it is in the runtime's C++ namespace, under either ABI's mangling.
    pub fn is_runtime_internal(&self) -> bool {
        self.name.contains("6Halide7Runtime8Internal")
            || self.name.contains("@Internal@Runtime@Halide@")
    }
}

impl<'a> Member<'a> {
    pub(super) fn parse(
        path: &'a Path,
        bytes: &'a [u8],
        budget: &mut Budget,
    ) -> Result<Self, Malformed> {
        let file = File::parse(bytes)?;
        if file.kind() != ObjectKind::Relocatable {
            return Err("it is a shared library or a program".into());
        }
        let symbols = read_symbols(&file, budget)?;
        let comment = file
            .section_by_name(".comment")
            .and_then(|section| section.data().ok());
        let mut member = Self {
            file: path,
            bytes,
            format: file.format(),
            architecture: file.architecture(),
            flags: file.flags(),
            llvm: comment.and_then(llvm_version),
            has_runtime: has_runtime(&symbols),
            symbols,
            sections: Vec::new(),
            pointer_size: file
                .architecture()
                .address_size()
                .map_or(8, |size| size.bytes().into()),
            records: Vec::new(),
        };
        member.read_sections(&file, budget)?;
        Ok(member)
    }

    pub fn has_pipeline(&self) -> bool {
        !self.records.is_empty()
    }

    /// The global names that it defines.
    pub fn definitions(&self) -> impl Iterator<Item = &'a str> {
        self.globals(true)
    }

    /// The names that it needs from elsewhere.
    pub fn undefined(&self) -> impl Iterator<Item = &'a str> {
        self.globals(false)
    }

    /// Whether `symbol` is defined by the runtime in this file, and not by a pipeline beside it.
    pub fn is_runtime_symbol(&self, symbol: &Symbol<'_>) -> bool {
        self.has_runtime
            && symbol.is_defined
            && !symbol.name.is_empty()
            && (symbol.is_mergeable || symbol.is_runtime_internal())
    }

    fn globals(&self, is_defined: bool) -> impl Iterator<Item = &'a str> {
        let symbols = self
            .symbols
            .iter()
            .filter(move |symbol| symbol.is_defined == is_defined);
        symbols
            .map(|symbol| symbol.name)
            .filter(|name| !name.is_empty())
    }

    fn read_sections(&mut self, file: &File<'a>, budget: &mut Budget) -> Result<(), Malformed> {
        for section in file.sections() {
            let data = section.data()?;
            let mut references = Vec::new();
            for (offset, relocation) in section.relocations() {
                budget.spend(4)?;
                let is_pointer = relocation.kind() == RelocationKind::Absolute
                    && u64::from(relocation.size()) == 8 * self.pointer_size;
                let stored = read_integer(data, offset, self.pointer_size).filter(|_| is_pointer);
                references.push(Reference {
                    offset,
                    symbol: match relocation.target() {
                        RelocationTarget::Symbol(index) => Some(index.0),
                        _ => None,
                    },
                    pointee: stored.and_then(|stored| self.pointee(file, &relocation, stored)),
                    is_pointer,
                });
            }
            references.sort_by_key(|reference| reference.offset);
            let is_code = section.kind() == SectionKind::Text;
            *slot(&mut self.sections, section.index().0) = Section {
                is_code,
                data,
                references,
                boundaries: Vec::new(),
            };
        }
        if self.format == BinaryFormat::MachO {
            for place in self.symbols.iter().filter_map(|symbol| symbol.place) {
                slot(&mut self.sections, place.section)
                    .boundaries
                    .push(place.offset);
            }
            self.sections
                .iter_mut()
                .for_each(|section| section.boundaries.sort_unstable());
        }
        Ok(())
    }

    fn pointee(&self, file: &File<'_>, relocation: &Relocation, stored: u64) -> Option<Place> {
        let base = match relocation.target() {
            RelocationTarget::Symbol(index) => self.symbols.get(index.0)?.place?,
            // Mach-O then stores the whole address.
            RelocationTarget::Section(index) => Place {
                section: index.0,
                offset: file.section_by_index(index).ok()?.address().wrapping_neg(),
            },
            _ => return None,
        };
        let stored = if relocation.has_implicit_addend() {
            stored
        } else {
            0
        };
        Some(base.plus(stored).plus(relocation.addend() as u64))
    }
}

/// A user's object may define the runtime's functions too, to replace them, but not weakly.
pub(super) fn has_runtime(symbols: &[Symbol<'_>]) -> bool {
    symbols.iter().any(|symbol| {
        symbol.name == "halide_error_bad_type" && symbol.is_defined && symbol.is_mergeable
    })
}

/// Whether the file's platform puts an underscore before each C name.
pub(crate) fn has_underscores(file: &File<'_>) -> bool {
    match file.format() {
        BinaryFormat::Coff => file.architecture() == Architecture::I386,
        format => format == BinaryFormat::MachO,
    }
}

fn read_symbols<'a>(file: &File<'a>, budget: &mut Budget) -> Result<Vec<Symbol<'a>>, Malformed> {
    let has_underscore = has_underscores(file);
    // COFF makes a function weak by giving it a group of its own.
    let groups = (file.format() == BinaryFormat::Coff)
        .then(|| file.comdats())
        .into_iter()
        .flatten();
    let grouped: HashSet<_> = groups
        .filter(|group| group.kind() == ComdatKind::Any)
        .map(|group| group.symbol())
        .collect();
    let mut symbols = Vec::new();
    for symbol in file.symbols() {
        let name = if symbol.is_global() {
            symbol.name()?
        } else {
            ""
        };
        budget.spend(1 + name.len())?;
        let place = match symbol.section_index() {
            Some(index) => Some(Place {
                section: index.0,
                offset: symbol
                    .address()
                    .wrapping_sub(file.section_by_index(index)?.address()),
            }),
            None => None,
        };
        *slot(&mut symbols, symbol.index().0) = Symbol {
            name: name
                .strip_prefix('_')
                .filter(|_| has_underscore)
                .unwrap_or(name),
            is_defined: !symbol.is_undefined(),
            is_mergeable: symbol.is_weak() || grouped.contains(&symbol.index()),
            place,
        };
    }
    Ok(symbols)
}

fn slot<T: Clone + Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if items.len() <= index {
        items.resize(index + 1, T::default());
    }
    &mut items[index]
}

fn llvm_version(comment: &[u8]) -> Option<u32> {
    let comment = String::from_utf8_lossy(comment);
    comment
        .split_once("clang version ")?
        .1
        .split('.')
        .next()?
        .parse()
        .ok()
}

/// An unsigned little-endian integer of up to eight bytes.
pub(crate) fn read_integer(data: &[u8], offset: u64, size: u64) -> Option<u64> {
    let bytes = data
        .get(usize::try_from(offset).ok()?..)?
        .get(..size as usize)?;
    Some(
        bytes
            .iter()
            .rev()
            .fold(0, |value, &byte| value << 8 | u64::from(byte)),
    )
}
