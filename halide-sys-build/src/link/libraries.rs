//! A crate's two static libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::Cursor;

use ar_archive_writer::{
    ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream,
};
use object::BinaryFormat;

use super::runtime::Runtime;
use super::{destructors, marker, merge, mingw, musl, symbols, system};
use crate::cargo::{Cargo, hash, replace_files, short_hash};
use crate::error::{Error, Result};
use crate::signature::{Found, Member};

/// The contents of a crate's static libraries.
pub(crate) struct Libraries {
    /// Linked whole: so that the order of libraries does not matter, so that every crate's GPU
    /// back ends are present, and so that two pipelines with one symbol are an error.
    pub(super) whole: Vec<u8>,
    /// Linked on demand: what else the user's archives held, and on Windows the runtime, since
    /// a second one cannot be merged there.
    pub(super) lazy: Option<Vec<u8>>,
    pub(super) system: Vec<&'static str>,
}

/// An object file as it is linked.
#[derive(Clone)]
pub(crate) struct Object {
    /// Linkers' messages show it, so it says where the object came from.
    name: String,
    bytes: Vec<u8>,
}

impl Object {
    pub fn new(cargo: &Cargo, origin: &str, bytes: Vec<u8>) -> Self {
        let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c);
        let name = format!("{}.{origin}.o", cargo.package).replace(is_odd, "_");
        Self { name, bytes }
    }

    /// What has become of the member at `index`.
    pub(super) fn of_member(
        cargo: &Cargo,
        member: &Member<'_>,
        index: usize,
        bytes: Vec<u8>,
    ) -> Self {
        let file = member.file.file_name().unwrap_or_default();
        Self::new(cargo, &format!("{}.{index}", file.to_string_lossy()), bytes)
    }
}

/// The members with their `renames` made and then `others`, and the libraries that link them.
pub(crate) fn pack(
    cargo: &Cargo,
    members: &[Member<'_>],
    renames: &[BTreeMap<&str, String>],
    others: Vec<Object>,
    found: &[Found<'_>],
    runtime: &Runtime,
) -> Result<(Vec<Object>, Libraries)> {
    let mut objects = edited(cargo, members, renames)?;
    objects.extend(others);
    let libraries = Libraries::pack(cargo, members, &objects, found, runtime)?;
    Ok((objects, libraries))
}

/// Each member with its own `renames` made, and a runtime made fit to share a program.
fn edited(
    cargo: &Cargo,
    members: &[Member<'_>],
    renames: &[BTreeMap<&str, String>],
) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for (index, (member, renames)) in members.iter().zip(renames).enumerate() {
        let mut bytes = member.bytes.to_vec();
        if member.has_runtime && member.format != BinaryFormat::Coff {
            let tag = short_hash((&cargo.tag, index));
            bytes = merge::mergeable(member, &tag).map_err(unwritable(member))?;
        }
        if mingw::is_linking(&cargo.platform) {
            bytes = mingw::linkable(&bytes, member.has_runtime).map_err(unwritable(member))?;
        }
        if musl::is_linking(&cargo.platform) {
            bytes = musl::linkable(&bytes).map_err(unwritable(member))?;
        }
        let renamed = symbols::rename(&bytes, |name| renames.get(name).cloned());
        let renamed = renamed.map_err(unwritable(member))?;
        objects.push(Object::of_member(cargo, member, index, renamed));
    }
    Ok(objects)
}

impl Libraries {
    /// `objects` has one for each of `members`, and then any others to link.
    fn pack(
        cargo: &Cargo,
        members: &[Member<'_>],
        objects: &[Object],
        found: &[Found<'_>],
        runtime: &Runtime,
    ) -> Result<Self> {
        let (mut whole, mut lazy) = (Vec::new(), Vec::new());
        let mut runtimes = Vec::new();
        for &index in &runtime.members {
            let (member, Object { name, bytes }) = (&members[index], &objects[index]);
            let bytes = destructors::disable(bytes).map_err(unwritable(member))?;
            let name = name.clone();
            runtimes.push((member, Object { name, bytes }));
        }
        for (member, object) in &runtimes {
            match member.format == BinaryFormat::Coff && !member.has_pipeline() {
                true => lazy.push(object),
                false => whole.push(object),
            }
        }
        let needed: BTreeSet<_> = found.iter().flat_map(Found::members).collect();
        for (index, object) in objects.iter().enumerate() {
            match members.get(index) {
                Some(member) if member.has_runtime => {}
                Some(_) if !needed.contains(&index) => lazy.push(object),
                _ => whole.push(object),
            }
        }
        let model = &members[runtime.members[0]];
        let marker = marker::marker(runtime, model).map_err(unwritable(model))?;
        let origin = format!("halide_{}", runtime.identity.identifier(runtime.release));
        let eager_marker = Object::new(cargo, &origin, marker.eager);
        let lazy_marker = marker.lazy.map(|bytes| Object::new(cargo, &origin, bytes));
        whole.push(&eager_marker);
        lazy.extend(&lazy_marker);

        let runtimes = runtime.members.iter().map(|&index| &members[index]);
        Ok(Self {
            whole: archive(cargo, &whole)?,
            lazy: (!lazy.is_empty())
                .then(|| archive(cargo, &lazy))
                .transpose()?,
            system: system::libraries(&runtimes.flat_map(Member::undefined).collect()),
        })
    }

    /// Writes the libraries into `OUT_DIR` and gives the directives that link them.
    pub fn link(self, cargo: &Cargo) -> Result<()> {
        let folder = cargo.folder("lib")?;
        cargo.tell("rustc-link-search", &format!("native={}", folder.display()));
        let mut files = Vec::new();
        for (kind, bytes) in [
            ("static:+whole-archive", Some(self.whole)),
            ("static", self.lazy),
        ] {
            let Some(bytes) = bytes else { continue };
            // rustc would let one crate's library replace another's of the same name, and a cache
            // of compilations, such as sccache, may look at no more than the name.
            let name = format!("halide_{}_{:016x}", cargo.tag, hash(&bytes));
            let file = cargo.platform.library_file(&name);
            cargo.tell("rustc-link-lib", &format!("{kind}={name}"));
            // In a package with a library, Cargo gives the line above to the library alone. This
            // serves a program or test there that includes the pipelines and not the library.
            cargo.tell("rustc-link-arg", &folder.join(&file).to_string_lossy());
            files.push((file, bytes));
        }
        if (cargo.platform.os, cargo.platform.environment.as_str()) == ("linux", "gnu") {
            // Those arguments come last, and GNU ld does not look back for what pipelines call.
            cargo.tell("rustc-link-arg", "-lm");
            cargo.tell("rustc-link-arg", "-lc");
        }
        self.system.iter().for_each(|it| system::link(cargo, it));
        replace_files(&folder, &files, &[])
    }
}

/// A static library of `objects`.
pub(crate) fn archive(cargo: &Cargo, objects: &[&Object]) -> Result<Vec<u8>> {
    let kind = match cargo.platform.format() {
        BinaryFormat::Coff => ArchiveKind::Coff,
        BinaryFormat::MachO => ArchiveKind::Darwin,
        _ => ArchiveKind::Gnu,
    };
    let members = Vec::from_iter(objects.iter().map(|Object { name, bytes }| {
        NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, name.clone())
    }));
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, &members, kind, false, Some(false))
        .map_err(|cause| Error::new(format!("cannot pack the pipelines: {cause}")))?;
    Ok(archive.into_inner())
}

pub(super) fn unwritable<E: Display>(member: &Member<'_>) -> impl Fn(E) -> Error {
    move |cause| Error::new(format!("cannot repack {}: {cause}", member.file.display()))
}
