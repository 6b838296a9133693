//! Packs a crate's pipelines and runtime with the part of a C library that they need.

use std::collections::{BTreeMap, BTreeSet};

use super::edit;
use crate::cargo::Cargo;
use crate::error::Result;
use crate::link::c_entry::compile_c_entries;
use crate::link::libraries::{Libraries, Object, archive, unwritable};
use crate::link::marker::CONFLICT;
use crate::link::runtime::Runtime;
use crate::signature::{Found, Member};

const C_LIBRARY: &str = include_str!("c_library.rs");

/// Like [`link::pack`](crate::link::pack).
///
/// The C library's names have the release in them. So they meet none of another crate's C code,
/// and the linker takes one copy for each release, which makes two releases define `CONFLICT` twice.
pub(crate) fn pack(
    cargo: &Cargo,
    members: &[Member<'_>],
    renames: &[BTreeMap<&str, String>],
    others: Vec<Object>,
    found: &[Found<'_>],
    runtime: &Runtime,
) -> Result<(Vec<Object>, Libraries)> {
    let release = format!("halide_{}", runtime.identity.identifier(runtime.release));
    let mut objects = Vec::new();
    for (index, (member, renames)) in members.iter().zip(renames).enumerate() {
        let is_from_halide = member.has_runtime || member.has_pipeline();
        let new_name = |name: &str| match is_from_halide && is_in_c_library(name) {
            true => Some(format!("{release}_{name}")),
            false => renames.get(name).cloned(),
        };
        let bytes = edit::edited(member, &new_name).map_err(unwritable(member))?;
        objects.push(Object::of_member(cargo, member, index, bytes));
    }

    let source = format!(
        "macro_rules! prefix {{ () => {{ \"{release}_\" }} }}\n\
         #[unsafe(no_mangle)]\nstatic {CONFLICT}: u8 = 1;\n{C_LIBRARY}"
    );
    let c_library = compile_c_entries(cargo, &[(&release, source)])?;

    let needed: BTreeSet<_> = found.iter().flat_map(Found::members).collect();
    let (mut whole, mut lazy) = (Vec::from_iter(&others), Vec::from_iter(&c_library));
    for (index, (member, object)) in members.iter().zip(&objects).enumerate() {
        if runtime.members.contains(&index) || (needed.contains(&index) && !member.has_runtime) {
            whole.push(object);
        } else if !member.has_runtime {
            lazy.push(object);
        }
    }
    let libraries = Libraries {
        whole: archive(cargo, &whole)?,
        lazy: Some(archive(cargo, &lazy)?),
        system: Vec::new(),
    };
    objects.extend(others);
    Ok((objects, libraries))
}

fn is_in_c_library(name: &str) -> bool {
    !name.starts_with("halide_") && C_LIBRARY.contains(&format!("    fn {name}("))
}
