//! Chooses the runtime among a build's object files, and checks that the pipelines suit it.

use std::collections::BTreeSet;
use std::path::Path;

use object::BinaryFormat;

use super::identity::{Identity, is_stable};
use crate::error::{Result, bail};
use crate::release::{NEWEST, Release};
use crate::signature::{Found, Member};
use crate::target::GPUS;

const REGENERATE: &str = "Generate all of a program's pipelines with one Halide";

/// The object files that make up a crate's runtime.
pub(crate) struct Runtime {
    pub(super) members: Vec<usize>,
    pub(super) identity: Identity,
    /// The SDK's if there is one, and else the oldest that it may be.
    pub(super) release: Release,
    symbols: BTreeSet<String>,
}

/// A pipeline whose GPU back end no object file defines, and the function that it calls for it.
pub(crate) fn missing_back_end<'a>(
    members: &[Member<'_>],
    found: &'a [Found<'a>],
) -> Option<(&'a Found<'a>, &'a str)> {
    let defined: BTreeSet<_> = members.iter().flat_map(Member::definitions).collect();
    let is_missing = |name: &&str| name.ends_with("_device_interface") && !defined.contains(name);
    found
        .iter()
        .find_map(|found| Some((found, runtime_calls(found).find(is_missing)?)))
}

fn runtime_calls<'a>(found: &Found<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    (found.imports().into_iter()).filter(|name| name.starts_with("halide_"))
}

impl Runtime {
    /// `is_generated` says whether a file came from this build's `sdk`. Some member has a runtime.
    pub fn choose(
        members: &[Member<'_>],
        found: &[Found<'_>],
        sdk: Option<Release>,
        is_generated: &dyn Fn(&Path) -> bool,
    ) -> Result<Self> {
        let mut all: Vec<usize> = (0..members.len())
            .filter(|&index| members[index].has_runtime)
            .collect();
        // One beside a pipeline must be linked anyway. Of the others the fullest go first, and
        // among equals ours, which is known to use only baseline instructions.
        all.sort_by_cached_key(|&index| {
            let member = &members[index];
            (
                !member.has_pipeline(),
                usize::MAX - member.definitions().count(),
                !is_generated(member.file),
            )
        });
        let describe = |member: &Member<'_>| match is_generated(member.file) {
            true => "the SDK".to_owned(),
            false => member.file.display().to_string(),
        };
        let Some(first) = all.first().map(|&index| &members[index]) else {
            bail!("none of the files holds Halide's runtime");
        };
        let identity = Identity::of(first);
        let mut runtime = Self {
            members: Vec::new(),
            release: sdk.unwrap_or(identity.oldest),
            identity,
            symbols: BTreeSet::new(),
        };
        for &index in &all {
            let member = &members[index];
            let identity = Identity::of(member);
            if identity != runtime.identity {
                bail!(
                    "{} has the runtime of {}, and {} that of {identity}. Linked together they \
                     would give wrong results. {REGENERATE}",
                    describe(first),
                    runtime.identity,
                    describe(member)
                );
            }
            let known = runtime.symbols.len();
            let symbols = member
                .symbols
                .iter()
                .filter(|symbol| member.is_runtime_symbol(symbol));
            let functions = symbols.filter(|symbol| symbol.name.starts_with("halide_"));
            runtime
                .symbols
                .extend(functions.map(|symbol| symbol.name.to_owned()));
            if runtime.symbols.len() == known && !member.has_pipeline() {
                continue;
            }
            if member.format == BinaryFormat::Coff && !runtime.members.is_empty() {
                bail!(
                    "{} and {} each bring a runtime that is needed, and Windows' linkers cannot \
                     merge two. Generate the pipelines with the `no_runtime` feature, and one \
                     runtime with all of their GPU features (`-r NAME`)",
                    describe(first),
                    describe(member)
                );
            }
            runtime.members.push(index);
        }

        runtime.check_release(found, &describe(first))?;

        for found in found {
            let member = &members[found.least().member];
            let is_same_halide = all.iter().map(|&index| &members[index]).any(|runtime| {
                match member.llvm.zip(runtime.llvm) {
                    Some((ours, theirs)) => ours == theirs,
                    // The files do not say, so only a runtime that came with it can vouch for it.
                    None => is_generated(member.file) == is_generated(runtime.file),
                }
            });
            if !is_same_halide {
                runtime.check_stranger(member, found, &describe(first))?;
            }
        }
        Ok(runtime)
    }

    /// Whether the pipeline in `member` is known to refuse every read from an empty input. It may
    /// be older than this runtime, which only its LLVM's version hints at.
    pub fn checks_empty_inputs(&self, member: &Member<'_>) -> bool {
        /// The LLVM of Halide 19's wheel.
        const OLDEST_LLVM: u32 = 18;
        self.release.checks_empty_inputs && member.llvm.is_none_or(|llvm| llvm >= OLDEST_LLVM)
    }

    /// Refuses what is not known to be right with this release.
    fn check_release(&self, found: &[Found<'_>], source: &str) -> Result<()> {
        let (identity, release) = (&self.identity, self.release);
        if release.seems_to_be(identity.has_threads) != identity.oldest.recognised_as.0 {
            bail!(
                "the SDK's headers are those of Halide {}, but its library made the runtime of \
                 {identity}. Install it afresh, and take any other libHalide out of LD_PRELOAD",
                release.major
            );
        }
        let has_back_end =
            |gpu: &&str| (self.symbols).contains(&format!("halide_{gpu}_device_interface"));
        let gpu = GPUS.iter().map(|(feature, _)| *feature).find(has_back_end);
        if let (Some(gpu), false) = (gpu, release.private_state_is_checked) {
            bail!(
                "the runtime from {source} has the back end `{gpu}`, and may be newer than Halide \
                 {NEWEST}. halide-sys corrects private state of the GPU back ends, which has been \
                 checked only up to that release. Update halide-sys and halide-sys-build, or \
                 generate the runtime with an SDK of Halide {NEWEST} or older"
            );
        }
        let memoizes =
            |it: &&Found<'_>| runtime_calls(it).any(|it| it.starts_with("halide_memoization_"));
        if let (Some(found), false) = (
            found.iter().find(memoizes),
            release.private_state_is_checked,
        ) {
            bail!(
                "`{}` uses `memoize()`, and the runtime from {source} may be newer than Halide \
                 {NEWEST}. halide-sys corrects private state of the cache, which has been checked \
                 only up to that release. Update halide-sys and halide-sys-build, or generate the \
                 runtime with an SDK of Halide {NEWEST} or older",
                found.name
            );
        }
        let uses_vulkan =
            |it: &&Found<'_>| runtime_calls(it).any(|it| it.starts_with("halide_vulkan_"));
        if let (Some(found), false) = (found.iter().find(uses_vulkan), release.vulkan_works) {
            bail!(
                "`{}` uses Vulkan with the runtime of {identity}. Halide's Vulkan allocator gives \
                 wrong pixels unless it is corrected, and the correction has been shown to \
                 work only from Halide 19. Use a newer Halide, or the feature `opencl`",
                found.name
            );
        }
        Ok(())
    }

    /// Lets a pipeline from what may be another release through, if it calls nothing that changed.
    fn check_stranger(&self, member: &Member<'_>, found: &Found<'_>, source: &str) -> Result<()> {
        let is_safe = |name: &str| is_stable(name) && self.symbols.contains(name);
        let Some(call) = runtime_calls(found).find(|name| !is_safe(name)) else {
            return Ok(());
        };
        let origin = match member.llvm {
            Some(llvm) => format!("comes from another build of Halide, one with LLVM {llvm}"),
            None => "does not say which Halide made it".to_owned(),
        };
        bail!(
            "`{}` in {} calls {call}, which differs between releases. The runtime is that of {}, \
             from {source}, but the pipeline {origin}. {REGENERATE}, and add that Halide's \
             runtime (`-r NAME`) with Build::archive",
            found.name,
            member.file.display(),
            self.identity
        )
    }
}
