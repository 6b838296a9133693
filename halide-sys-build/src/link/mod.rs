//! Repacks a build's object files into two libraries, and tells Cargo to link them.

mod dispatch;
mod marker;
mod merge;
mod release;
mod runtime;
mod system;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::Cursor;

use ar_archive_writer::{
    ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream,
};
pub(crate) use dispatch::guard;
use object::BinaryFormat;
pub(crate) use runtime::{Runtime, missing_back_end};

use crate::cargo::{Cargo, directive, short_hash, write};
use crate::error::{Error, Result};
use crate::signature::{Found, Member};

/// The contents of a crate's static libraries.
pub(crate) struct Libraries {
    /// Linked whole: so that the order of libraries does not matter, so that every crate's GPU
    /// back ends are present, and so that two pipelines with one symbol are an error.
    whole: Vec<u8>,
    /// Linked on demand: what else the user's archives held, and on Windows the runtime, since
    /// a second one cannot be merged there.
    lazy: Option<Vec<u8>>,
    system: Vec<&'static str>,
}

type Objects<'a> = Vec<(String, Cow<'a, [u8]>)>;

impl Libraries {
    pub fn pack(
        cargo: &Cargo,
        members: &[Member<'_>],
        found: &[Found],
        runtime: &Runtime,
    ) -> Result<Self> {
        let format = cargo.platform.format();
        let needed: BTreeSet<_> = found.iter().flat_map(|found| &found.needs).collect();
        let (mut whole, mut lazy) = (Objects::new(), Objects::new());
        // Linkers' messages show these names, so they say where each object came from.
        let name = |what: &str| {
            let name = format!("{}.{what}.o", cargo.package);
            name.replace(
                |c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c),
                "_",
            )
        };
        let name_of = |index: usize| {
            let file = members[index].file.file_name().unwrap_or_default();
            name(&format!("{}.{index}", file.to_string_lossy()))
        };

        for &index in &runtime.members {
            let member = &members[index];
            if format == BinaryFormat::Coff {
                let library = if member.has_pipeline() {
                    &mut whole
                } else {
                    &mut lazy
                };
                library.push((name_of(index), member.bytes.into()));
            } else {
                let edited = merge::mergeable(member, &short_hash((&cargo.tag, index)));
                whole.push((name_of(index), edited.map_err(unwritable(member))?.into()));
            }
        }
        for (index, member) in members
            .iter()
            .enumerate()
            .filter(|(_, member)| !member.has_runtime)
        {
            let library = if needed.contains(&index) {
                &mut whole
            } else {
                &mut lazy
            };
            library.push((name_of(index), member.bytes.into()));
        }
        let model = &members[runtime.members[0]];
        let marker = marker::marker(runtime.release, model).map_err(unwritable(model))?;
        let marker_name = name(&format!("halide_{}", runtime.release.identifier()));
        lazy.extend(marker.lazy.map(|bytes| (marker_name.clone(), bytes.into())));
        whole.push((marker_name, marker.eager.into()));

        let calls = runtime
            .members
            .iter()
            .flat_map(|&index| members[index].undefined());
        Ok(Self {
            whole: archive(format, whole).map_err(unwritable(model))?,
            lazy: (!lazy.is_empty())
                .then(|| archive(format, lazy))
                .transpose()
                .map_err(unwritable(model))?,
            system: system::libraries(&calls.collect()),
        })
    }

    /// Writes the libraries into `OUT_DIR` and prints the directives that link them.
    pub fn link(&self, cargo: &Cargo) -> Result<()> {
        let folder = cargo.folder("lib")?;
        directive("rustc-link-search", &format!("native={}", folder.display()));
        let libraries = [
            ("", "static:+whole-archive", Some(&self.whole)),
            ("_lazy", "static", self.lazy.as_ref()),
        ];
        for (suffix, kind, bytes) in libraries {
            let Some(bytes) = bytes else { continue };
            // rustc would let one crate's library replace another's of the same name.
            let name = format!("halide_{}{suffix}", cargo.tag);
            let path = folder.join(cargo.platform.library_file(&name));
            write(&path, bytes)?;
            directive("rustc-link-lib", &format!("{kind}={name}"));
            // In a package with a library, Cargo gives the line above to the library alone. This
            // serves a program or test there that includes the pipelines and not the library.
            directive("rustc-link-arg", &path.to_string_lossy());
        }
        if cargo.platform.triple.contains("-linux-gnu") {
            // Those arguments come last, and GNU ld does not look back for what pipelines call.
            directive("rustc-link-arg", "-lm");
            directive("rustc-link-arg", "-lc");
        }
        self.system.iter().for_each(|library| system::link(library));
        Ok(())
    }
}

fn archive(format: BinaryFormat, objects: Objects<'_>) -> std::io::Result<Vec<u8>> {
    let kind = match format {
        BinaryFormat::Coff => ArchiveKind::Coff,
        BinaryFormat::MachO => ArchiveKind::Darwin,
        _ => ArchiveKind::Gnu,
    };
    let members = objects
        .into_iter()
        .map(|(name, bytes)| NewArchiveMember::new(bytes, &DEFAULT_OBJECT_READER, name));
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(
        &mut archive,
        &members.collect::<Vec<_>>(),
        kind,
        false,
        false,
    )?;
    Ok(archive.into_inner())
}

fn unwritable<E: Display>(member: &Member<'_>) -> impl Fn(E) -> Error {
    move |cause| Error::new(format!("cannot repack {}: {cause}", member.file.display()))
}
