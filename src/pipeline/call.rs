//! The one path from a generated function to a pipeline's code.

use std::ffi::{c_int, c_void};
use std::ptr;

use super::descriptor::AnyDescriptor;
use super::metadata::{Argument, Kind, Metadata};
use super::stand_in::StandIn;
use super::transfer::{self, Offload};
use super::variants::{Variant, Variants};
use super::{failure, names, prepare};
use crate::Error;
use crate::hooks::{self, EntryPoints, Failure, Uses};
use crate::runtime::halide_buffer_t;

/// Each retry settles one stride. More than this many means that they contradict each other.
const MOST_RETRIES: usize = 32;

/// A linked pipeline.
#[doc(hidden)]
pub struct Pipeline {
    pub metadata: &'static Metadata,
    /// A function, since on Rust 1.85 a constant cannot refer to a static that changes.
    pub variants: fn() -> &'static Variants,
    pub runtime: &'static EntryPoints,
    pub uses: Uses,
    /// `None` if it knows nothing of devices.
    pub offload: Option<&'static Offload>,
    /// Whether every variant computes offsets in 64 bits.
    pub large_buffers: bool,
    /// Whether it is known to refuse every read from an empty input.
    pub checks_empty_inputs: bool,
}

/// One entry of a pipeline's argument vector.
#[derive(Clone, Copy)]
pub struct Passed {
    pub(super) address: *mut c_void,
    size: u64,
}

impl Passed {
    #[inline]
    #[doc(hidden)]
    pub fn scalar<T>(value: &T) -> Self {
        let address = ptr::from_ref(value).cast_mut().cast();
        Self { address, size: 0 }
    }

    #[inline]
    pub(super) fn buffer(buffer: *mut halide_buffer_t, size: u64) -> Self {
        let address = buffer.cast();
        Self { address, size }
    }
}

/// An argument vector that matches its pipeline's metadata.
pub(crate) struct Arguments<'a> {
    pub pipeline: &'a Pipeline,
    variant: &'static Variant,
    vector: &'a mut [*mut c_void],
    pub size: u64,
}

impl Pipeline {
    /// # Safety
    /// The pipeline is trusted as `include_pipelines!` says. `arguments` are its user context, if
    /// it has one, and then live values and descriptors of the types that its metadata lists, with
    /// outputs made by `Descriptor::output`.
    #[inline(always)]
    pub unsafe fn call<const N: usize>(&self, arguments: [Passed; N]) -> Result<(), Error> {
        let size = arguments.iter().fold(0, |size, passed| size | passed.size);
        let mut vector = arguments.map(|passed| passed.address);
        let mut failure = None;
        let variant = (self.variants)().chosen(self.metadata.name)?;
        if size < prepare::PLAINLY_FITS && self.uses.is_nothing() && self.offload.is_none() {
            // SAFETY: the caller's promise, and no buffer is empty or can overflow an offset.
            let entry = || unsafe { (variant.entry)(vector.as_mut_ptr()) };
            match hooks::run(self.runtime, size, entry) {
                Ok(()) => return Ok(()),
                Err(first) => failure = Some(first),
            }
        }
        // SAFETY: the caller's promise.
        unsafe { Arguments::new(self, variant, &mut vector, size) }.finish(failure)
    }
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// As for [`Pipeline::call`].
    #[inline]
    pub(super) unsafe fn new(
        pipeline: &'a Pipeline,
        variant: &'static Variant,
        vector: &'a mut [*mut c_void],
        size: u64,
    ) -> Self {
        Self {
            pipeline,
            variant,
            vector,
            size,
        }
    }

    pub fn buffers(&mut self) -> impl Iterator<Item = (&'static Argument, AnyDescriptor<'_>)> {
        // SAFETY: each is a descriptor of its own, and `self` is borrowed, so no call runs.
        (self.raw_buffers()).map(|(argument, raw)| (argument, unsafe { AnyDescriptor::new(raw) }))
    }

    /// The addresses that the pipeline gets for [`buffers`](Self::buffers).
    pub fn descriptors(&self) -> Vec<*mut halide_buffer_t> {
        self.raw_buffers().map(|(_, raw)| raw).collect()
    }

    fn raw_buffers(&self) -> impl Iterator<Item = (&'static Argument, *mut halide_buffer_t)> {
        let listed = self.pipeline.metadata.arguments;
        let passed = &self.vector[self.vector.len() - listed.len()..];
        (listed.iter().zip(passed))
            .filter(|(argument, _)| argument.kind != Kind::Scalar)
            .map(|(argument, buffer)| (argument, buffer.cast()))
    }

    /// Runs the pipeline's code.
    ///
    /// # Safety
    /// The buffers are prepared, and this is one of our calls.
    pub unsafe fn enter(&mut self) -> c_int {
        // SAFETY: `new`'s promise, and no buffer can overflow an offset.
        unsafe { (self.variant.entry)(self.vector.as_mut_ptr()) }
    }

    /// Everything that the inlined part of a call leaves, after its `failure` if it tried.
    #[inline(never)]
    fn finish(mut self, failure: Option<Failure>) -> Result<(), Error> {
        let has_work = |(argument, buffer): (&Argument, AnyDescriptor)| {
            argument.kind == Kind::Output && !buffer.is_empty()
        };
        match failure {
            Some(failure) => self.retry(failure, MOST_RETRIES),
            None if self.buffers().any(has_work) => self.run(MOST_RETRIES),
            // Halide refuses many empty outputs, though there is nothing to compute.
            None => Ok(()),
        }
    }

    /// Makes the buffers fit for the pipeline, and runs it.
    pub(super) fn run(&mut self, retries: usize) -> Result<(), Error> {
        let Pipeline { runtime, uses, .. } = *self.pipeline;
        let copies = prepare::buffers(self)?;
        let outcome = match self.pipeline.offload {
            Some(offload) => transfer::run(self, offload)?,
            // SAFETY: the buffers have just been prepared.
            None => hooks::run_using(runtime, uses, self.size, || unsafe { self.enter() }),
        };
        outcome.or_else(|failure| self.retry(failure, retries))?;
        copies.into_iter().for_each(StandIn::write_back);
        Ok(())
    }

    /// The name by which the pipeline's code knows each output, which it tells when one is null.
    fn ask_output_names(&mut self) -> Vec<names::Renamed> {
        let Pipeline {
            runtime,
            uses,
            metadata,
            ..
        } = *self.pipeline;
        let first = self.vector.len() - metadata.arguments.len();
        let mut renamed = Vec::new();
        for (index, argument) in (first..).zip(metadata.arguments) {
            if argument.kind == Kind::Output && self.variant.has_checks {
                let output = std::mem::replace(&mut self.vector[index], ptr::null_mut());
                let mut refusal = String::new();
                _ = hooks::run_using(runtime, uses, 0, || {
                    // SAFETY: a pipeline with checks refuses a null buffer before it does anything.
                    refusal = hooks::messages::capture_print(|| _ = unsafe { self.enter() });
                    0
                });
                self.vector[index] = output;
                renamed.extend(names::Renamed::from_refusal(argument.name, &refusal));
            }
        }
        renamed
    }

    #[cold]
    fn retry(&mut self, mut failure: Failure, retries: usize) -> Result<(), Error> {
        let renamed = (self.pipeline.variants)().renamed_outputs(|| self.ask_output_names());
        for message in &mut failure.messages {
            *message = names::restore(message, renamed);
        }
        if retries > 0 && prepare::meet_idle_stride(self, &failure) {
            return self.run(retries - 1);
        }
        let name = self.pipeline.metadata.name;
        match self.buffers().any(|(_, it)| it.buffer.device != 0) {
            true => Err(failure::explain_with_device_buffers(name, &failure)),
            false => Err(failure::explain(name, &failure)),
        }
    }
}
