//! Makes it a link error for two crates to bring the runtimes of different Halide releases.
//!
//! Each crate has a small object file that defines [`CONFLICT`] and a name for its release. The
//! linker takes one such file for each distinct name, so two releases define `CONFLICT` twice.

use object::write::{self, Comdat, Object, StandardSection, Symbol, SymbolSection};
use object::{
    BinaryFormat, ComdatKind, Endianness, SectionFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope, elf,
};

use super::runtime::Runtime;
use crate::signature::Member;

/// The linker's message shows this name, so it gives the reason and the remedy.
pub(super) const CONFLICT: &str = "ONE_HALIDE_VERSION_PER_PROGRAM__generate_all_pipelines_with_one_Halide__and_set_HALIDE_FROM_SOURCE_for_prebuilt_ones";

/// A byte that halide-sys reads, and that is 0 unless it is defined here.
const HAS_NO_LANES: &str = "halide_sys_types_have_no_lanes";

pub(super) struct Marker {
    /// For the library that is linked whole.
    pub eager: Vec<u8>,
    /// For the library whose members are linked on demand.
    pub lazy: Option<Vec<u8>>,
}

/// The marker for `chosen`, for the same machine as its member `runtime`.
pub(super) fn marker(chosen: &Runtime, runtime: &Member<'_>) -> write::Result<Marker> {
    let release = format!("halide_abi_{}", chosen.identity.identifier(chosen.release));
    let mut definition = empty_object(runtime);
    let section = match runtime.format {
        BinaryFormat::Elf => {
            definition.add_subsection(StandardSection::ReadOnlyData, release.as_bytes())
        }
        _ => definition.section_id(StandardSection::ReadOnlyData),
    };
    definition.append_section_data(section, &[1], 1);
    let [symbol, _] = [&release, CONFLICT]
        .map(|name| definition.add_symbol(global(name, SymbolSection::Section(section))));
    if chosen.release.lanes == 0 {
        let mut flag = global(HAS_NO_LANES, SymbolSection::Section(section));
        flag.size = 1;
        definition.add_symbol(flag);
    }

    if runtime.format == BinaryFormat::Elf {
        // GNU ld would miss a lazy member that precedes the reference to it. A group is kept
        // once for each name, whatever the order.
        definition.add_comdat(Comdat {
            kind: ComdatKind::Any,
            symbol,
            sections: vec![section],
        });
        definition.section_mut(section).flags = SectionFlags::Elf {
            sh_type: elf::SHT_PROGBITS,
            sh_flags: elf::SHF_ALLOC | elf::SHF_GROUP,
        };
        // Without this note the program's stack would be executable.
        definition.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
        return Ok(Marker {
            eager: definition.write()?,
            lazy: None,
        });
    }
    let mut reference = empty_object(runtime);
    reference.section_id(StandardSection::ReadOnlyData);
    reference.add_symbol(global(&release, SymbolSection::Undefined));
    Ok(Marker {
        eager: reference.write()?,
        lazy: Some(definition.write()?),
    })
}

fn empty_object(like: &Member<'_>) -> Object<'static> {
    let mut object = Object::new(like.format, like.architecture, Endianness::Little);
    if like.format == BinaryFormat::Elf {
        // Linkers compare these flags, which give the float ABI among other things.
        object.flags = like.flags;
    }
    object
}

fn global(name: &str, section: SymbolSection) -> Symbol {
    Symbol {
        name: name.as_bytes().to_vec(),
        value: 0,
        size: 0,
        kind: SymbolKind::Data,
        scope: SymbolScope::Linkage,
        weak: false,
        section,
        flags: SymbolFlags::None,
    }
}
