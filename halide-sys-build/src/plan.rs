//! Decides under which symbols each pipeline's variants are linked, and what each needs to run.

use std::collections::BTreeMap;

use crate::cargo::Cargo;
use crate::codegen;
use crate::generator::Generated;
use crate::link::Runtime;
use crate::signature::{Code, Found, Member, Pipeline, Variant};
use crate::target::{Needs, Platform, has_feature};

/// What a build makes of its object files.
pub(crate) struct Plan<'a> {
    /// One for each pipeline that was found.
    pub pipelines: Vec<Pipeline>,
    /// For each member, the symbols that change.
    pub renames: Vec<BTreeMap<&'a str, String>>,
    /// The name and the source of each pipeline that gets a C function which picks its variant.
    pub c_entries: Vec<(&'a str, String)>,
}

/// The object files of a build, and what is known of them.
pub(crate) struct Sources<'a> {
    pub members: &'a [Member<'a>],
    pub found: &'a [Found<'a>],
    pub generated: &'a [Generated<'a>],
    /// `None` where nothing is linked.
    pub runtime: Option<&'a Runtime>,
    /// Whether the build script may compile C code that calls any generated pipeline.
    pub has_c_callers: bool,
}

impl<'a> Sources<'a> {
    pub fn plan(&self, cargo: &Cargo) -> Plan<'a> {
        let mut plan = Plan {
            pipelines: Vec::new(),
            renames: vec![BTreeMap::new(); self.members.len()],
            c_entries: Vec::new(),
        };
        for found in self.found {
            let generated = (self.generated.iter()).find(|it| it.generator.name() == found.name);
            let has_several_variants = found.variants.len() > 1;
            let is_called_from_outside_rust = match generated {
                Some(it) => it.generator.exported || self.has_c_callers,
                // Halide's wrapper may choose instructions that the system has not enabled.
                None => self.variants().any(|it| found.is_called_by(it)),
            };
            let has_c_entry = has_several_variants && is_called_from_outside_rust;
            // Each variant was generated alone, under the same names.
            let has_clashing_names = has_several_variants && generated.is_some();
            if has_c_entry || has_clashing_names {
                self.free_public_names(found, &mut plan.renames);
            }
            let mut pipeline = self.pipeline(&cargo.platform, found, &plan.renames);
            pipeline.fills_outputs &= generated.is_some_and(|it| it.has_no_undef);
            warn_of_unused_variants(cargo, &pipeline);
            if let (true, Some(function)) = (has_c_entry, found.public().function) {
                let source = codegen::c_entry(&pipeline, function, found.public().argv);
                plan.c_entries.push((&found.name, source));
            }
            plan.pipelines.push(pipeline);
        }
        plan
    }

    fn variants(&self) -> impl Iterator<Item = &Code<'a>> {
        self.found.iter().flat_map(|found| &found.variants)
    }

    /// Takes the pipeline's function and `argv` from the code that has them, to leave them for a
    /// C entry. Generated variants share their other names too, and only the last keeps those.
    fn free_public_names(&self, found: &Found<'a>, renames: &mut [BTreeMap<&'a str, String>]) {
        let public = found.public();
        for name in public.function.into_iter().chain([public.argv]) {
            renames[public.member].insert(name, format!("{name}_last"));
        }
        if found.wrapper.is_some() {
            return;
        }
        let others = found
            .variants
            .iter()
            .filter(|it| it.member != public.member);
        for (index, variant) in others.enumerate() {
            let symbols = self.members[variant.member].symbols.iter();
            let own = symbols.filter(|it| it.is_defined && !it.is_mergeable && !it.name.is_empty());
            renames[variant.member]
                .extend(own.map(|it| (it.name, format!("{}_v{index}", it.name))));
        }
    }

    fn pipeline(
        &self,
        platform: &Platform,
        found: &Found<'a>,
        renames: &[BTreeMap<&str, String>],
    ) -> Pipeline {
        let variant = |code: &Code<'_>| Variant {
            target: code.record.target.clone(),
            argv_symbol: (renames[code.member].get(code.argv))
                .map_or(code.argv, String::as_str)
                .to_owned(),
            needs: self.needs(platform, code),
        };
        let imports = found.variants.iter().flat_map(|it| &it.reach.imports);
        let member = &self.members[found.least().member];
        let is_callee = |other: &&Found| found.variants.iter().any(|it| other.is_called_by(it));
        let callees = self.found.iter().filter(is_callee);
        let all_that_run: Vec<_> = callees.chain([found]).collect();
        let checks_loops = (all_that_run.iter().flat_map(|it| &it.variants))
            .all(|it| !has_feature(&it.record.target, "no_asserts"));
        let checks_allocations = |found: &&Found| {
            let mut generated = self.generated.iter();
            generated.any(|it| it.generator.name() == found.name && it.checks_allocations)
        };
        Pipeline {
            name: found.name.clone(),
            variants: found.variants.iter().map(variant).collect(),
            arguments: found.public().record.arguments.clone(),
            imports: imports.map(|&it| it.to_owned()).collect(),
            fills_outputs: found.variants.iter().all(has_no_extern_stage),
            checks_loops,
            checks_allocations: checks_loops && all_that_run.iter().all(checks_allocations),
            checks_empty_inputs: self
                .runtime
                .is_some_and(|it| it.checks_empty_inputs(member)),
        }
    }

    /// What the CPU must have for `code`, and for the least variant of each pipeline that it calls.
    fn needs(&self, platform: &Platform, code: &Code<'_>) -> Needs {
        let mut needs = Needs::of(platform, &code.record.target);
        for callee in self.found.iter().filter(|it| it.is_called_by(code)) {
            let theirs = Needs::of(platform, &callee.least().record.target);
            needs.instructions.extend(theirs.instructions);
            needs.undetectable.extend(theirs.undetectable);
        }
        needs
    }
}

/// An extern stage may leave elements of an output alone. Only the check of its result shows one.
fn has_no_extern_stage(code: &Code<'_>) -> bool {
    !has_feature(&code.record.target, "no_asserts")
        && !code
            .reach
            .imports
            .contains("halide_error_extern_stage_failed")
}

fn warn_of_unused_variants(cargo: &Cargo, pipeline: &Pipeline) {
    for variant in &pipeline.variants {
        let Some(feature) = pipeline.unchecked(variant) else {
            continue;
        };
        let warning = format!(
            "a variant of `{}` is never used: a program for {} cannot tell whether the CPU has \
             `{feature}`. Build it as the only target, if every CPU that you run on does",
            pipeline.name, cargo.platform.triple
        );
        cargo.tell("warning", &warning);
    }
}
