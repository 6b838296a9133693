//! The text that lists what a prebuilt folder holds, and what that was made from.
//!
//! ```text
//! halide-sys prebuilt 1
//! target TRIPLE HALIDE_MAJOR_VERSION RUNTIME_OPTIONS FILE     then its pipelines
//! pipeline NAME SYMBOL OPTIONS_HASH no-undef|maybe-undef FILE then its sources and variants
//! checks-allocations                                          if that is known of it
//! source HASH PATH
//! variant HALIDE_TARGET FILE                                  best first
//! end HASH                                                    of the lines above
//! ```
//!
//! The files are, in that order, the runtime's object file, the C header and the variant's object
//! file. `FILE` is `LENGTH LABEL.HASH.bin`, and a hash has 16 hexadecimal digits.
//!
//! Published crates hold such folders, so every later release must read version 1 as it stands.

use std::collections::BTreeMap;

use super::fingerprint;

const MAGIC: &str = "halide-sys prebuilt ";
const VERSION: u32 = 1;

/// All that is stored for one of Cargo's targets.
pub(super) struct Target {
    pub triple: String,
    /// The major version of the SDK.
    pub release: u32,
    /// The Halide target that a runtime would have with no generators in the build.
    pub runtime_options: String,
    pub runtime: File,
    pub pipelines: Vec<Pipeline>,
}

pub(super) struct Pipeline {
    pub name: String,
    pub symbol: String,
    pub options: u64,
    pub has_no_undef: bool,
    pub checks_allocations: bool,
    /// It starts with an extra NUL, which keeps Git from converting its line ends.
    pub header: File,
    /// The hash of each file that the generator read, by its portable path.
    pub sources: BTreeMap<String, u64>,
    /// Each with its Halide target.
    pub variants: Vec<(String, File)>,
}

/// A file in the folder. It is named after its contents, so a new export overwrites nothing that
/// the old manifest needs, and targets with the same code share it.
pub(super) struct File {
    pub name: String,
    pub len: u64,
}

impl File {
    /// The extension is not `.o`, which many people have Git ignore.
    pub fn new(label: &str, bytes: &[u8]) -> Self {
        Self {
            name: format!("{label}.{:016x}.bin", fingerprint::of_bytes(bytes)),
            len: bytes.len() as u64,
        }
    }

    /// The hash in `name`, if that is a name such as `new` gives.
    pub fn hash_in(name: &str) -> Option<u64> {
        let (label, hash) = name.strip_suffix(".bin")?.rsplit_once('.')?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        parse_hash(hash).filter(|_| label.chars().all(is_plain))
    }

    fn parse(len: &str, name: &str) -> Option<Self> {
        Self::hash_in(name)?;
        Some(Self {
            name: name.to_owned(),
            len: len.parse().ok()?,
        })
    }
}

impl std::fmt::Display for File {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.len, self.name)
    }
}

impl Target {
    pub fn files(&self) -> Vec<&File> {
        let mut files = vec![&self.runtime];
        for pipeline in &self.pipelines {
            files.push(&pipeline.header);
            files.extend(pipeline.variants.iter().map(|(_, file)| file));
        }
        files
    }
}

pub(super) fn write(targets: &[Target]) -> String {
    let mut text = format!("{MAGIC}{VERSION}\n");
    for target in targets {
        text += &format!(
            "target {} {} {} {}\n",
            target.triple, target.release, target.runtime_options, target.runtime
        );
        for pipeline in &target.pipelines {
            let undef = match pipeline.has_no_undef {
                true => "no-undef",
                false => "maybe-undef",
            };
            text += &format!(
                "pipeline {} {} {:016x} {undef} {}\n",
                pipeline.name, pipeline.symbol, pipeline.options, pipeline.header
            );
            if pipeline.checks_allocations {
                text += "checks-allocations\n";
            }
            for (path, hash) in &pipeline.sources {
                text += &format!("source {hash:016x} {path}\n");
            }
            for (target, file) in &pipeline.variants {
                text += &format!("variant {target} {file}\n");
            }
        }
    }
    let checksum = fingerprint::of_bytes(text.as_bytes());
    format!("{text}end {checksum:016x}\n")
}

/// Why a manifest cannot be read.
pub(super) enum Unreadable {
    Damaged,
    NewerVersion(u32),
}

pub(super) fn parse(text: &str) -> Result<Vec<Target>, Unreadable> {
    let first = text.lines().next().and_then(|it| it.strip_prefix(MAGIC));
    match first.and_then(|version| version.parse().ok()) {
        Some(VERSION) => parse_version_1(&text.replace("\r\n", "\n")).ok_or(Unreadable::Damaged),
        Some(version) if version > VERSION => Err(Unreadable::NewerVersion(version)),
        _ => Err(Unreadable::Damaged),
    }
}

fn parse_version_1(text: &str) -> Option<Vec<Target>> {
    let (body, checksum) = text.trim_end().rsplit_once("end ")?;
    if parse_hash(checksum)? != fingerprint::of_bytes(body.as_bytes()) {
        return None;
    }
    let mut targets: Vec<Target> = Vec::new();
    for line in body.lines().skip(1) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["target", triple, release, runtime_options, len, file] => targets.push(Target {
                triple: triple.to_owned(),
                release: release.parse().ok()?,
                runtime_options: runtime_options.to_owned(),
                runtime: File::parse(len, file)?,
                pipelines: Vec::new(),
            }),
            ["pipeline", name, symbol, options, undef, len, file] => {
                targets.last_mut()?.pipelines.push(Pipeline {
                    name: name.to_owned(),
                    symbol: symbol.to_owned(),
                    options: parse_hash(options)?,
                    has_no_undef: undef == "no-undef",
                    checks_allocations: false,
                    header: File::parse(len, file)?,
                    sources: BTreeMap::new(),
                    variants: Vec::new(),
                });
            }
            ["checks-allocations"] => {
                targets.last_mut()?.pipelines.last_mut()?.checks_allocations = true;
            }
            ["source", hash, ref path @ ..] => {
                let pipeline = targets.last_mut()?.pipelines.last_mut()?;
                pipeline.sources.insert(path.join(" "), parse_hash(hash)?);
            }
            ["variant", target, len, file] => {
                let pipeline = targets.last_mut()?.pipelines.last_mut()?;
                let variant = (target.to_owned(), File::parse(len, file)?);
                pipeline.variants.push(variant);
            }
            _ => return None,
        }
    }
    let mut pipelines = targets.iter().flat_map(|it| &it.pipelines);
    let is_whole = pipelines.all(|it| !it.variants.is_empty() && !it.sources.is_empty());
    is_whole.then_some(targets)
}

fn parse_hash(digits: &str) -> Option<u64> {
    let hash = u64::from_str_radix(digits, 16).ok();
    hash.filter(|_| digits.len() == 16)
}
