//! All the buffers of one call, and learning from the pipeline's refusals.

use super::buffer::{Purpose, StagedBuffer};
use super::strides::Rule;
use crate::buffer::Dim;
use crate::error::Error;
use crate::pipeline::arguments::Arguments;
use crate::pipeline::metadata::Kind;
use crate::pipeline::reach::check_coordinates;
use crate::pipeline::refusal::{Refusal, Stride, terms};

/// How each buffer is handed to the pipeline, in the order of [`Arguments::buffers`].
pub(in crate::pipeline) struct Staging(Vec<StagedBuffer>);

impl Staging {
    pub fn new(arguments: &mut Arguments, purpose: Purpose) -> Self {
        let pipeline = arguments.pipeline;
        let buffers = arguments.buffers();
        Self(
            buffers
                .map(|(argument, it)| StagedBuffer::new(pipeline, argument, &it, purpose))
                .collect(),
        )
    }

    /// Has the pipeline compute `regions`, one for each buffer, of which each covers the given one.
    pub fn enlarge(&mut self, regions: &[Vec<Dim>]) {
        for (buffer, region) in self.0.iter_mut().zip(regions) {
            for (own, new) in buffer.region.iter_mut().zip(region) {
                // An empty output may have a stride of 0, which would now read as a broadcast.
                if own.stride == 0 && buffer.argument.kind == Kind::Output && new.extent > 1 {
                    own.stride = i32::MAX;
                }
                (own.min, own.extent) = (new.min, new.extent);
            }
        }
    }

    /// Points the descriptors at elements that are within the pipeline's reach, fit for its devices,
    /// and laid out as it has asked so far.
    pub fn apply(&mut self, arguments: &mut Arguments) -> Result<(), Error> {
        let pipeline = arguments.pipeline;
        for (buffer, (argument, mut descriptor)) in self.0.iter_mut().zip(arguments.buffers()) {
            let elements = match descriptor.is_query() {
                true => check_coordinates(&buffer.region).map(|()| buffer.given.clone()),
                false => buffer.prepare(pipeline),
            };
            let elements = elements.map_err(|error| pipeline.about(argument.name, &error))?;
            descriptor.buffer.host = elements.origin;
            descriptor.set_layout(&elements.layout);
        }
        Ok(())
    }

    /// For each buffer, whether the pipeline has a copy of it.
    pub fn copies(&self) -> impl Iterator<Item = bool> {
        self.0.iter().map(|buffer| buffer.copy.is_some())
    }

    /// Points the descriptors at the caller's elements again. A query's answers stay.
    pub fn restore(&self, arguments: &mut Arguments) {
        for (buffer, (_, mut descriptor)) in self.0.iter().zip(arguments.buffers()) {
            if !descriptor.is_query() {
                descriptor.buffer.host = buffer.given.origin;
                descriptor.set_layout(&buffer.given.layout);
            }
        }
    }

    /// Hands the outputs' copies back to the caller.
    ///
    /// # Safety
    /// The pipeline has just succeeded on what [`apply`](Self::apply) gave it.
    pub unsafe fn finish(self) {
        for buffer in self.0 {
            // SAFETY: the pipeline has succeeded on what `apply` prepared for this buffer.
            unsafe { buffer.finish() };
        }
    }

    /// Takes in what the pipeline has asked for. Returns whether any layout can meet that.
    pub fn learn(&mut self, refusal: &Refusal) -> bool {
        match *refusal {
            Refusal::Stride {
                of,
                given,
                required,
                rule,
            } => self.learn_stride(of, given, required, rule),
            Refusal::Alignment { buffer, bytes } => self.learn_alignment(buffer, bytes),
        }
    }

    fn learn_alignment(&mut self, name: &str, bytes: usize) -> bool {
        match self.named(name) {
            Some(buffer) if buffer.alignment < bytes => {
                buffer.alignment = bytes;
                true
            }
            _ => false,
        }
    }

    /// `rule` is the generator's expression for `stride`. It came to `required`, and not `given`.
    fn learn_stride(&mut self, stride: Stride, given: i32, required: i32, rule: &str) -> bool {
        // A rule such as `stride / 16 * 16` asks for a multiple. `required` is then rounded down,
        // and leaves no room for a row.
        let refers_to_itself = terms(rule).any(|term| Stride::parse(term) == Some(stride));
        if refers_to_itself {
            let numbers = terms(rule).filter_map(|term| term.parse::<i32>().ok());
            let Some(factor) = numbers.max() else {
                return false;
            };
            let explains_refusal = factor > 0 && given % factor != 0;
            return explains_refusal && self.set(stride, Rule::MultipleOf(factor));
        }
        if self.set(stride, Rule::Exactly(required)) {
            return true;
        }
        // The rule may be another buffer's stride, and too small for this one. Both then get a
        // stride that is large enough for either.
        let Some(other) = Stride::parse(rule) else {
            return false;
        };
        let least = [stride, other].map(|it| self.named(it.buffer)?.least_stride(it.dimension));
        let [Some(ours), Some(theirs)] = least else {
            return false;
        };
        let common = Rule::Exactly(ours.max(theirs));
        self.set(stride, common) && self.set(other, common)
    }

    /// Records `rule` for `stride`. Returns whether its buffer can obey all of its rules now.
    fn set(&mut self, stride: Stride, rule: Rule) -> bool {
        let buffer = self.named(stride.buffer);
        let Some(buffer) = buffer.filter(|it| stride.dimension < it.rules.len()) else {
            return false;
        };
        buffer.rules[stride.dimension] = rule;
        buffer.can_obey()
    }

    fn named(&mut self, name: &str) -> Option<&mut StagedBuffer> {
        self.0.iter_mut().find(|it| it.argument.name == name)
    }
}
