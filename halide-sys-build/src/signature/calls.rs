//! Follows relocations to learn what a pipeline's code calls.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::budget::Budget;
use super::malformed::Malformed;
use super::member::{Member, Place, Reference, Section};

/// All the code of a build, linked as far as the runtime's door.
pub(super) struct Graph<'a> {
    members: &'a [Member<'a>],
    /// The member and place of each global that is not the runtime's. The variants of a generated
    /// pipeline all define the same names.
    definitions: HashMap<&'a str, Vec<(usize, Place)>>,
}

/// What can be reached from an entry point.
#[derive(Default)]
pub(crate) struct Reach<'a> {
    /// Every global that is referred to.
    pub globals: BTreeSet<&'a str>,
    /// The runtime's symbols, and those that are not in the file that refers to them.
    pub imports: BTreeSet<&'a str>,
    pub members: BTreeSet<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// Up to the first global symbol on each path.
    Direct,
    All,
}

impl<'a> Graph<'a> {
    pub fn new(members: &'a [Member<'a>]) -> Self {
        let mut definitions = HashMap::<_, Vec<_>>::new();
        for (index, member) in members.iter().enumerate() {
            for symbol in member
                .symbols
                .iter()
                .filter(|symbol| !member.is_runtime_symbol(symbol))
            {
                if let Some(place) = symbol.place.filter(|_| !symbol.name.is_empty()) {
                    let places = definitions.entry(symbol.name).or_default();
                    if places.is_empty() || member.has_pipeline() {
                        places.push((index, place));
                    }
                }
            }
        }
        Self {
            members,
            definitions,
        }
    }

    pub fn reach(
        &self,
        member: usize,
        entry: usize,
        depth: Depth,
        budget: &mut Budget,
    ) -> Result<Reach<'a>, Malformed> {
        let mut reach = Reach::default();
        let mut visited = HashSet::new();
        let mut pending = Vec::from_iter(
            self.members[member].symbols[entry]
                .place
                .map(|place| (member, place)),
        );
        while let Some((index, place)) = pending.pop() {
            let member = &self.members[index];
            let Some(section) = member.sections.get(place.section) else {
                continue;
            };
            let (start, references) = unit_at(section, place.offset);
            if !visited.insert((index, place.section, start)) {
                continue;
            }
            reach.members.insert(index);
            budget.spend(references.len())?;
            // Other references in data are jump tables, which may be those of the runtime.
            for reference in references
                .iter()
                .filter(|r| section.is_code || r.is_pointer)
            {
                let symbol = reference.symbol.and_then(|it| member.symbols.get(it));
                if let Some(global) = symbol.filter(|it| !it.name.is_empty()) {
                    budget.spend(global.name.len() / 16)?;
                    reach.globals.insert(global.name);
                    if depth == Depth::Direct {
                        continue;
                    }
                    if !global.is_defined || member.is_runtime_symbol(global) {
                        reach.imports.insert(global.name);
                        let places = self.definitions.get(global.name);
                        budget.spend(places.map_or(0, Vec::len))?;
                        pending.extend(places.into_iter().flatten());
                        continue;
                    }
                }
                let place = reference.pointee.or(symbol.and_then(|symbol| symbol.place));
                pending.extend(place.map(|place| (index, place)));
            }
        }
        Ok(reach)
    }
}

/// The start of the function or data around `offset`, and the references that it makes.
fn unit_at<'a>(section: &'a Section<'_>, offset: u64) -> (u64, &'a [Reference]) {
    let (before, after) = section
        .boundaries
        .split_at(section.boundaries.partition_point(|&start| start <= offset));
    let (start, end) = (
        before.last().copied().unwrap_or(0),
        after.first().copied().unwrap_or(u64::MAX),
    );
    let index_of = |offset| {
        section
            .references
            .partition_point(|reference| reference.offset < offset)
    };
    (start, &section.references[index_of(start)..index_of(end)])
}
