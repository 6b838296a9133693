//! Groups the functions that Halide compiled into pipelines, each with its variants.

use std::collections::{BTreeSet, HashMap};

use super::budget::Budget;
use super::calls::{Depth, Graph, Reach};
use super::malformed::Malformed;
use super::member::Member;
use super::model::{Argument, Record};
use super::names::function_path;
use crate::error::{Error, Result, bail};
use crate::target::{self, has_feature};

/// What Halide's wrapper calls, in order to choose among a pipeline's variants.
const CPU_CHECK: &str = "halide_can_use_target_features";

/// How the name ends of a runtime function that every pipeline with checks calls.
const NULL_CHECK: &str = "error_buffer_argument_is_null";

/// One compiled function that has metadata.
pub(crate) struct Code<'a> {
    /// The index of its object file.
    pub member: usize,
    pub record: &'a Record,
    /// Its symbols.
    pub argv: &'a str,
    pub function: Option<&'a str>,
    pub reach: Reach<'a>,
}

/// A pipeline and where its code is.
pub(crate) struct Found<'a> {
    pub name: String,
    /// Best first, and never empty.
    pub variants: Vec<Code<'a>>,
    /// Halide's function that chooses among them, in an archive that has one. Its metadata says
    /// nothing about the code that runs.
    pub wrapper: Option<Code<'a>>,
}

impl<'a> Found<'a> {
    /// The least demanding variant.
    pub fn least(&self) -> &Code<'a> {
        &self.variants[self.variants.len() - 1]
    }

    /// The code under whose symbols others call the pipeline.
    pub fn public(&self) -> &Code<'a> {
        self.wrapper.as_ref().unwrap_or(self.least())
    }

    pub fn is_called_by(&self, caller: &Code<'_>) -> bool {
        let Code { argv, function, .. } = *self.public();
        // A function's own `argv` calls it too.
        let is_own = caller.argv == argv;
        !is_own
            && function
                .into_iter()
                .chain([argv])
                .any(|it| caller.reach.globals.contains(it))
    }

    /// The C names of the functions that it calls: the runtime's, and extern stages.
    pub fn imports(&self) -> BTreeSet<&'a str> {
        (self.code().flat_map(|it| it.reach.imports.iter().copied())).collect()
    }

    /// Every member that it needs, the runtime aside.
    pub fn members(&self) -> BTreeSet<usize> {
        (self.code().flat_map(|it| it.reach.members.iter().copied())).collect()
    }

    fn code(&self) -> impl Iterator<Item = &Code<'a>> {
        self.variants.iter().chain(&self.wrapper)
    }

    /// One Rust function stands for all the variants, so they must take the same arguments.
    fn check_signatures(&self) -> Result<()> {
        let least = self.least().record;
        let mut records = self.variants.iter().map(|it| it.record);
        match records.find(|it| signature(it) != signature(least)) {
            None => Ok(()),
            Some(other) => bail!(
                "the variants of `{}` differ in their arguments:\n  {}: {}\n  {}: {}\nGive each \
                 target the same arguments, or build one pipeline for each. Halide's \
                 multi-target gradients always differ: generate those for one target, or with \
                 Generator::gradient_descent",
                self.name,
                other.target,
                signature(other),
                least.target,
                signature(least)
            ),
        }
    }
}

fn signature(record: &Record) -> String {
    let describe = |it: &Argument| {
        // Halide numbers a name that it has used before: `output$2`.
        let name = it.name.split('$').next().unwrap_or_default();
        let (kind, code, bits, rank) = (it.kind, it.ty.code, it.ty.bits, it.rank);
        format!("{name}: {kind:?} {code:?}({bits}) of rank {rank}")
    };
    Vec::from_iter(record.arguments.iter().map(describe)).join(", ")
}

/// The pipelines in all of a build's object files. One with Halide's wrapper counts once.
pub(crate) fn pipelines<'a>(members: &'a [Member<'a>]) -> Result<Vec<Found<'a>>> {
    let graph = Graph::new(members);
    let mut budget = Budget::for_bytes(members.iter().map(|member| member.bytes.len()).sum());
    let (mut plain, mut wrappers) = (Vec::new(), Vec::new());
    for (index, member) in members.iter().enumerate() {
        let file = member.file.display();
        let mut reach = |symbol, depth| {
            let reach = graph.reach(index, symbol, depth, &mut budget);
            reach.map_err(|Malformed(cause)| Error::new(format!("cannot read {file}: {cause}")))
        };
        for record in &member.records {
            let code = Code {
                member: index,
                record,
                argv: member.symbols[record.argv].name,
                function: record.function.map(|it| member.symbols[it].name),
                reach: reach(record.argv, Depth::All)?,
            };
            check_supported(&code)
                .map_err(|it| Error::new(format!("`{}` in {file}: {it}", record.name)))?;
            let callees = reach(record.function.unwrap_or(record.argv), Depth::Direct)?.globals;
            if callees.contains(CPU_CHECK) && has_feature(&record.target, "no_bounds_query") {
                wrappers.push((code, callees));
            } else {
                plain.push(Some(code));
            }
        }
    }

    let symbols = plain.iter().flatten().map(|code| code.function);
    let by_symbol: HashMap<_, _> = symbols.zip(0..).collect();
    let mut found = Vec::new();
    for (wrapper, callees) in wrappers {
        let (name, file) = (&wrapper.record.name, members[wrapper.member].file.display());
        let mut indices = BTreeSet::new();
        // Releases spell a variant's name differently, but all start it with the wrapper's.
        let is_variant =
            |it: &&str| function_path(it).join("::").starts_with(name) && *it != CPU_CHECK;
        for symbol in callees.into_iter().filter(is_variant) {
            match by_symbol.get(&Some(symbol)) {
                Some(&index) => _ = indices.insert(index),
                None if members
                    .iter()
                    .any(|it| it.definitions().any(|it| it == symbol)) => {}
                None if symbol.starts_with("halide_error") => {}
                None => bail!(
                    "`{name}` in {file} chooses among several targets, but the code for \
                     `{symbol}` is missing. Add each of its object files with Build::archive"
                ),
            }
        }
        let variants = Vec::from_iter(indices.into_iter().filter_map(|it: usize| plain[it].take()));
        if variants.is_empty() {
            bail!(
                "`{name}` in {file} chooses among several targets, in a way that this version of \
                 halide-sys-build does not know. Update it, or generate one target"
            );
        }
        found.push(with_wrapper(wrapper, variants)?);
    }
    for code in plain.into_iter().flatten() {
        if let Some((name, _)) = code.record.name.split_once('-') {
            bail!(
                "{} holds one target's code for `{name}`, but not the function that chooses among \
                 the targets. Add the `_wrapper` object file with Build::archive",
                members[code.member].file.display()
            );
        }
        found.push(Found {
            name: code.record.name.clone(),
            variants: vec![code],
            wrapper: None,
        });
    }
    Ok(found)
}

fn with_wrapper<'a>(wrapper: Code<'a>, mut variants: Vec<Code<'a>>) -> Result<Found<'a>> {
    // Loose object files come in any order. The wrapper has the last variant's target.
    let essence = |code: &Code<'a>| {
        let set_by_wrapper = ["no_asserts", "no_bounds_query", "no_runtime"];
        let features = code.record.target.split('-');
        BTreeSet::from_iter(features.filter(|it| !set_by_wrapper.contains(it)))
    };
    variants.sort_by_key(|it| essence(it) == essence(&wrapper));
    let found = Found {
        name: wrapper.record.name.clone(),
        variants: target::in_order(variants, |it| &it.record.target),
        wrapper: Some(wrapper),
    };
    found.check_signatures().map(|()| found)
}

/// Makes one pipeline, `name`, of the variants that were generated apart, best first.
pub(crate) fn join<'a>(name: &str, variants: Vec<Found<'a>>) -> Result<Found<'a>> {
    let found = Found {
        name: name.to_owned(),
        variants: variants.into_iter().flat_map(|it| it.variants).collect(),
        wrapper: None,
    };
    found.check_signatures().map(|()| found)
}

fn check_supported(code: &Code<'_>) -> Result<()> {
    let mut called = code.reach.globals.iter();
    let prefix = called.find_map(|it| it.strip_suffix(NULL_CHECK).filter(|it| *it != "halide_"));
    if let Some(prefix) = prefix {
        bail!(
            "it calls a runtime whose functions start with `{prefix}`, where halide-sys cannot \
             catch its errors. Generate it without `runtime_prefixes`"
        );
    }
    target::wasm::check_code(&code.record.target, &code.reach.imports)?;
    target::check_usable(&code.record.target)
}
