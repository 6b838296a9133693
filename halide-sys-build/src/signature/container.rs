//! Takes static libraries apart into object files.

use std::fs;
use std::path::{Path, PathBuf};

use object::FileKind;
use object::read::archive::ArchiveFile;
use object::read::macho::{FatArch, MachOFatFile32};

use super::budget::Budget;
use super::malformed::Malformed;
use super::member::Member;
use super::metadata;
use crate::error::{Error, Result, bail};
use crate::target::Platform;

/// A static library or an object file, in memory.
pub(crate) struct Input {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        if !fs::metadata(path)
            .map_err(Error::io("read", path))?
            .is_file()
        {
            bail!(
                "cannot read {}: it is not a file. Name each library or object file",
                path.display()
            );
        }
        let bytes = fs::read(path).map_err(Error::io("read", path))?;
        Ok(Self {
            path: path.to_owned(),
            bytes,
        })
    }

    /// Its object files, all of which must be for `platform`.
    pub fn members(&self, platform: &Platform) -> Result<Vec<Member<'_>>> {
        let members = self.parse(platform).map_err(|Malformed(cause)| {
            Error::new(format!(
                "cannot read {}: {cause}. It should be a static library or an object file, as \
                 Halide's `-e static_library` or `-e object` writes",
                self.path.display()
            ))
        })?;
        for member in &members {
            let triple = platform.halide_triple();
            let mut targets = member.records.iter().map(|record| &record.target);
            let other =
                match targets.find(|target| !target.split('-').take(3).eq(triple.split('-'))) {
                    Some(target) => target.clone(),
                    None if (member.architecture, member.format)
                        == (platform.architecture, platform.format()) =>
                    {
                        continue;
                    }
                    None => format!("{:?} ({:?})", member.architecture, member.format),
                };
            bail!(
                "{} was built for {other}, but Cargo is building for {}. Generate it again with \
                 target={triple}",
                self.path.display(),
                platform.describe()
            );
        }
        Ok(members)
    }

    fn parse(&self, platform: &Platform) -> std::result::Result<Vec<Member<'_>>, Malformed> {
        let mut budget = Budget::for_bytes(self.bytes.len());
        let mut members = Vec::new();
        for bytes in objects(slice_for(&self.bytes, platform)?)? {
            let mut member = match bytes {
                #[cfg(feature = "wasm")]
                [0, b'a', b's', b'm', ..] => super::wasm::parse(&self.path, bytes, &mut budget)?,
                _ => Member::parse(&self.path, bytes, &mut budget)?,
            };
            member.records = metadata::records(&member, &mut budget)?;
            members.push(member);
        }
        Ok(members)
    }
}

/// The part of an Apple universal file that is for `platform`. Any other file is whole.
fn slice_for<'a>(bytes: &'a [u8], platform: &Platform) -> std::result::Result<&'a [u8], Malformed> {
    if FileKind::parse(bytes) != Ok(FileKind::MachOFat32) {
        return Ok(bytes);
    }
    let slices = MachOFatFile32::parse(bytes)?.arches();
    let wanted = slices
        .iter()
        .find(|slice| slice.architecture() == platform.architecture);
    // With no match, the check of architectures names one that the file does have.
    Ok(wanted
        .or(slices.first())
        .ok_or("it is an empty universal file")?
        .data(bytes)?)
}

fn objects(bytes: &[u8]) -> std::result::Result<Vec<&[u8]>, Malformed> {
    if bytes.is_empty() {
        return Err("it is empty".into());
    }
    if !bytes.starts_with(b"!<") {
        return Ok(vec![bytes]);
    }
    let archive = ArchiveFile::parse(bytes)?;
    if archive.is_thin() {
        return Err("it is a thin archive, which only refers to its object files".into());
    }
    let objects = archive.members().map(|member| member?.data(bytes));
    let objects = objects.collect::<object::Result<Vec<_>>>()?;
    // A file that was cut between two members parses, but its index still lists the rest.
    for symbol in archive.symbols()?.into_iter().flatten() {
        if symbol?.offset().0 >= bytes.len() as u64 {
            return Err("it is truncated".into());
        }
    }
    if objects.is_empty() {
        return Err("it holds no object files".into());
    }
    Ok(objects)
}
