//! One call's argument vector.

use std::ffi::{c_int, c_void};
use std::ptr;

use super::descriptor::AnyDescriptor;
use super::linked::Pipeline;
use super::metadata::{Argument, Kind};
use super::names::{self, Renamed};
use super::stage;
use super::variants::Variant;
use crate::hooks::{self, Failure};
use crate::runtime::halide_buffer_t;

/// An argument vector that matches its pipeline's metadata.
pub(super) struct Arguments<'a> {
    pub pipeline: &'a Pipeline,
    pub variant: &'static Variant,
    vector: &'a mut [*mut c_void],
    /// Roughly the size of the largest buffer. The scheduler keeps loops' times by it.
    pub size: u64,
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// The pipeline is trusted as `include_pipelines!` says, and the CPU can run `variant`. `vector`
    /// has its user context, if it has one, and then live values and distinct descriptors of the
    /// types that its metadata lists. An output's elements may be written.
    #[inline]
    pub unsafe fn new(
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
        (self.addresses()).map(|(argument, raw)| (argument, unsafe { AnyDescriptor::new(raw) }))
    }

    pub fn outputs(&mut self) -> impl Iterator<Item = (&'static Argument, AnyDescriptor<'_>)> {
        self.buffers().filter(|(it, _)| it.kind == Kind::Output)
    }

    /// The pointers that the pipeline gets for [`buffers`](Self::buffers).
    pub fn addresses(&self) -> impl Iterator<Item = (&'static Argument, *mut halide_buffer_t)> {
        let listed = self.pipeline.metadata.arguments;
        let passed = &self.vector[self.vector.len() - listed.len()..];
        (listed.iter().zip(passed))
            .filter(|(argument, _)| argument.kind != Kind::Scalar)
            .map(|(argument, buffer)| (argument, buffer.cast()))
    }

    /// Runs `work` as one of our calls, with guards on what the pipeline uses.
    pub fn as_call(&mut self, work: impl FnOnce(&mut Self) -> c_int) -> Result<(), Failure> {
        let Pipeline { runtime, uses, .. } = *self.pipeline;
        hooks::run_using(
            runtime,
            uses,
            self.pipeline.interruptible,
            self.size,
            || work(self),
        )
    }

    /// Runs the pipeline on its buffers.
    ///
    /// # Safety
    /// This is inside [`as_call`](Self::as_call). Every buffer is within the pipeline's reach, and
    /// fit for its devices.
    pub unsafe fn compute(&mut self) -> c_int {
        if self.pipeline.has_extern_stages {
            let outputs = self.outputs();
            stage::note_outputs(
                outputs
                    .map(|(it, output)| (output.buffer.host, output.layout(), it.element.size())),
            );
        }
        // SAFETY: the caller is inside `as_call`, with buffers that the pipeline can reach.
        unsafe { self.enter() }
    }

    /// # Safety
    /// As for [`compute`](Self::compute), unless the pipeline is sure to stop at its checks.
    unsafe fn enter(&mut self) -> c_int {
        // SAFETY: the vector is as `new` requires, and the buffers as this function does.
        unsafe { (self.variant.entry)(self.vector.as_mut_ptr()) }
    }

    /// Makes `failure` speak of outputs by the user's names.
    #[cold]
    pub fn restore_names(&mut self, failure: &mut Failure) {
        let renamed = self
            .pipeline
            .variants
            .renamed_outputs(|| self.ask_output_names());
        if !renamed.is_empty() {
            for message in &mut failure.messages {
                *message = names::restore(message, renamed);
            }
        }
    }

    /// The name by which the pipeline's code knows each output, which it tells when one is null.
    fn ask_output_names(&mut self) -> Vec<Renamed> {
        let listed = self.pipeline.metadata.arguments;
        // A user context comes first in the vector, and is not listed.
        let first_listed = self.vector.len() - listed.len();
        let mut renamed = Vec::new();
        for (index, argument) in (first_listed..).zip(listed) {
            if argument.kind == Kind::Output && self.variant.has_checks {
                let output = std::mem::replace(&mut self.vector[index], ptr::null_mut());
                // SAFETY: a pipeline with checks refuses a null buffer before it does anything.
                let refusal = unsafe { self.quiet_refusal() };
                self.vector[index] = output;
                renamed.extend(Renamed::from_refusal(argument.name, &refusal.cause()));
            }
        }
        renamed
    }

    /// How the pipeline refuses these arguments. The user's error handler does not hear of it.
    ///
    /// # Safety
    /// The pipeline is sure to stop at its checks.
    pub unsafe fn quiet_refusal(&mut self) -> Failure {
        let (mut code, mut message) = (0, String::new());
        let ask = |arguments: &mut Self| {
            // SAFETY: this is one of our calls, and the pipeline stops at its checks.
            message = hooks::messages::capture_print(|| code = unsafe { arguments.enter() });
            0
        };
        _ = hooks::without_limits(|| self.as_call(ask));
        Failure::new(code, vec![message])
    }
}
