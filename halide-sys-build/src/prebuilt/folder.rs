//! Reads and replaces the files of a prebuilt folder.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::fingerprint;
use super::manifest::{self, File, Target, Unreadable};
use crate::cargo::entries;
use crate::error::{Error, Result, bail};

pub(super) const MANIFEST: &str = "halide-prebuilt.txt";

/// The contents of files, by name.
pub(super) type Contents = BTreeMap<String, Vec<u8>>;

/// What the folder lists, which is nothing before the first export.
///
/// It looks for the files of every target, so that a package that lacks one fails its first build
/// anywhere, and not only on the system that the file is for.
pub(super) fn targets(folder: &Path) -> Result<Vec<Target>> {
    let path = folder.join(MANIFEST);
    let text = match fs::read(&path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(cause) if cause.kind() != ErrorKind::NotFound => {
            return Err(Error::io("read", &path)(cause));
        }
        Err(_) if exported_files(folder).is_empty() => return Ok(Vec::new()),
        Err(_) => return Err(damaged(folder, MANIFEST, "is missing")),
    };
    let targets = match manifest::parse(&text) {
        Ok(targets) => targets,
        Err(Unreadable::Damaged) => return Err(damaged(folder, MANIFEST, "was edited or cut off")),
        Err(Unreadable::NewerVersion(version)) => bail!(
            "{} has version {version} of the format, which is newer than this halide-sys-build. \
             Run `cargo update halide-sys halide-sys-build`",
            path.display()
        ),
    };
    for file in targets.iter().flat_map(Target::files) {
        match fs::metadata(folder.join(&file.name)) {
            Ok(found) if found.len() == file.len => {}
            Ok(_) => return Err(damaged(folder, &file.name, "has the wrong length")),
            Err(_) => return Err(damaged(folder, &file.name, "is missing")),
        }
    }
    Ok(targets)
}

pub(super) fn read(folder: &Path, file: &File) -> Result<Vec<u8>> {
    let path = folder.join(&file.name);
    let bytes = fs::read(&path).map_err(Error::io("read", &path))?;
    if File::hash_in(&file.name) != Some(fingerprint::of_bytes(&bytes)) {
        return Err(damaged(folder, &file.name, "has been altered"));
    }
    Ok(bytes)
}

pub(super) fn damaged(folder: &Path, file: &str, how: &str) -> Error {
    Error::new(format!(
        "the prebuilt folder {} is damaged: {file} {how}. Restore the folder, and see that Git and \
         Cargo.toml's `include` and `exclude` keep all of it. Or, with Halide installed, write it \
         again with `HALIDE_EXPORT=TRIPLE,TRIPLE cargo build`",
        folder.display()
    ))
}

/// Makes the folder hold `targets`, or else leaves it as it was. Other people's files stay.
pub(super) fn replace(folder: &Path, targets: &[Target], contents: &Contents) -> Result<()> {
    let existed = folder.exists();
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    let old = exported_files(folder);
    // Replacing the manifest is the one step that changes what the folder means.
    let written = (contents.iter())
        .try_for_each(|(name, bytes)| write_whole(&folder.join(name), bytes))
        .and_then(|()| write_whole(&folder.join(MANIFEST), manifest::write(targets).as_bytes()));
    for path in exported_files(folder) {
        let is_needed = match written {
            Ok(()) => contents.keys().any(|name| path.ends_with(name)),
            Err(_) => old.contains(&path),
        };
        if !is_needed {
            // One that stays does no harm.
            _ = fs::remove_file(path);
        }
    }
    if written.is_err() && !existed {
        _ = fs::remove_dir(folder);
    }
    written
}

/// Those that an export wrote: nothing else has its own hash in its name.
fn exported_files(folder: &Path) -> Vec<PathBuf> {
    let is_exported = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        File::hash_in(&name).is_some_and(|hash| {
            fs::read(path).is_ok_and(|bytes| fingerprint::of_bytes(&bytes) == hash)
        })
    };
    entries(folder).into_iter().filter(is_exported).collect()
}

/// Nobody sees half of the file, and one that has these contents already keeps its time.
fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let draft = path.with_extension(format!("draft-{}", std::process::id()));
    let written = fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path));
    if written.is_err() {
        _ = fs::remove_file(&draft);
    }
    written.map_err(Error::io("write", path))
}
