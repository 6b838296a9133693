//! Reads pipelines' signatures out of their object files, without running them.

mod budget;
mod calls;
mod container;
mod member;
mod metadata;
pub(crate) mod model;
mod names;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};

pub(crate) use container::Input;
pub(crate) use member::Member;

use self::budget::Budget;
use self::calls::Graph;
use self::metadata::Record;
pub(crate) use self::model::*;
use crate::error::{Error, Result, bail};

/// What is wrong with a file, to follow its name.
struct Malformed(String);

impl From<&str> for Malformed {
    fn from(cause: &str) -> Self {
        Self(cause.to_owned())
    }
}

impl From<object::Error> for Malformed {
    fn from(cause: object::Error) -> Self {
        Self(format!(
            "it is truncated, damaged or another kind of file ({cause})"
        ))
    }
}

/// A pipeline and where its code is.
pub(crate) struct Found {
    pub pipeline: Pipeline,
    /// The index of the member that has its entry point.
    pub member: usize,
    /// Every member that it needs, the runtime aside.
    pub needs: BTreeSet<usize>,
}

/// The pipelines in all of a build's object files. Each multi-target one counts once.
pub(crate) fn pipelines(members: &[Member<'_>]) -> Result<Vec<Found>> {
    let graph = Graph::new(members);
    let mut budget = Budget::for_bytes(members.iter().map(|member| member.bytes.len()).sum());
    let mut variants = std::collections::BTreeMap::<&str, Vec<(usize, &Record)>>::new();
    let mut entries = Vec::new();
    for (index, member) in members.iter().enumerate() {
        for record in &member.records {
            // Halide names a variant after its wrapper and target: `blur-x86-64-linux-avx2`.
            match record.name.split_once('-') {
                Some((wrapper, _)) => variants.entry(wrapper).or_default().push((index, record)),
                None => entries.push((index, record)),
            }
        }
    }
    let defined: HashSet<_> = members.iter().flat_map(Member::definitions).collect();

    let mut found = Vec::new();
    for (index, record) in entries {
        let (member, name) = (&members[index], &record.name);
        let file = member.file.display();
        let reach = graph
            .reach(index, record.entry, &mut budget)
            .map_err(|Malformed(cause)| Error::new(format!("cannot read {file}: {cause}")))?;
        let (called, imports): (BTreeSet<_>, _) = reach
            .imports
            .into_iter()
            .partition(|name| name.contains('-'));
        if let Some(missing) = called.iter().find(|variant| !defined.contains(*variant)) {
            bail!(
                "`{name}` in {file} chooses among several targets, but the code for `{missing}` \
                 is missing. Add each of its object files with Build::archive"
            );
        }
        let own = variants
            .remove(name.as_str())
            .unwrap_or_else(|| vec![(index, record)]);
        found.push(Found {
            pipeline: Pipeline {
                defines_everything: false,
                checks_empty_inputs: false,
                name: name.clone(),
                argv_symbol: member.symbols[record.entry].name.to_owned(),
                targets: own
                    .iter()
                    .map(|(_, variant)| variant.target.clone())
                    .collect(),
                arguments: record.arguments.clone(),
                imports: imports.into_iter().map(str::to_owned).collect(),
            },
            member: index,
            needs: reach.members,
        });
    }
    if let Some((name, orphans)) = variants.first_key_value() {
        bail!(
            "{} holds one target's code for `{name}`, but not the function that chooses among \
             the targets. Add the `_wrapper` object file with Build::archive",
            members[orphans[0].0].file.display()
        );
    }
    Ok(found)
}
