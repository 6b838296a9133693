//! Checks on a user's archives that need no SDK.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::Generator;
use crate::error::{Result, bail};
use crate::link::missing_back_end;
use crate::signature::{Found, Member};

/// Each file must have a pipeline, a runtime, or code that a pipeline calls.
pub(crate) fn check_useful(
    paths: &[PathBuf],
    members: &[Member<'_>],
    found: &[Found<'_>],
) -> Result<()> {
    let needed = found.iter().flat_map(Found::members);
    let mut useful: HashSet<_> = needed.map(|index| members[index].file).collect();
    let runtimes = members.iter().filter(|member| member.has_runtime);
    useful.extend(runtimes.map(|member| member.file));
    match paths.iter().find(|path| !useful.contains(path.as_path())) {
        Some(path) => bail!(
            "{} holds no Halide pipeline, no runtime, and nothing that a pipeline calls. Link other libraries with \
             `cargo:rustc-link-lib`",
            path.display()
        ),
        None => Ok(()),
    }
}

pub(crate) fn check_names(
    generators: &[Generator],
    members: &[Member<'_>],
    found: &[Found<'_>],
) -> Result<()> {
    let mut origins = HashMap::new();
    let mut claim =
        |name: &str, origin: String| match origins.insert(name.to_owned(), origin.clone()) {
            Some(first) => bail!(
                "two pipelines are named `{name}`: one from {first} and one from {origin}. Rename \
             one, with Generator::function_name or Halide's `-f`"
            ),
            None => Ok(()),
        };
    for found in found {
        claim(
            &found.name,
            members[found.least().member].file.display().to_string(),
        )?;
    }
    generators
        .iter()
        .try_for_each(|generator| claim(generator.name(), "a generator".to_owned()))
}

/// What the pipelines lack for a runtime and how to supply it, if they lack anything.
pub(crate) fn missing_runtime(members: &[Member<'_>], found: &[Found<'_>]) -> Option<String> {
    let (found, lack) = if members.iter().any(|member| member.has_runtime) {
        let (found, call) = missing_back_end(members, found)?;
        (
            found,
            format!("calls {call}, and no runtime in this Build has that back end"),
        )
    } else {
        let lack = "was generated with `no_runtime`, and no file in this Build has a runtime";
        (found.first()?, lack.to_owned())
    };
    Some(format!(
        "{} {lack}. Add a runtime from the same Halide (a generator's `-r NAME`, or CMake's \
         NAME.runtime library) with Build::archive. An SDK could generate one",
        members[found.least().member].file.display()
    ))
}
