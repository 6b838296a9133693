//! The path from a generated function to a pipeline's code.

use super::arguments::Arguments;
use super::bounds::rounded_outputs;
use super::descriptor::Passed;
use super::failure::{self, Circumstances};
use super::linked::Pipeline;
use super::reach::FAST_PATH_LIMIT;
use super::run::{Stopped, run};
use super::staging::{Purpose, Staging};
use crate::buffer::Dim;
use crate::error::Error;
use crate::hooks::{self, Failure};
use crate::runtime::Status;

/// What to do with an output that is smaller than what the schedule computes.
#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum SmallOutput {
    Refuse,
    /// Compute more, and crop.
    Enlarge,
}

impl Pipeline {
    /// # Safety
    /// The pipeline is trusted as `include_pipelines!` says. `arguments` are its user context, if
    /// it has one, and then live values and descriptors of the types that its metadata lists, with
    /// outputs whose elements may be written.
    #[inline(always)]
    pub unsafe fn call<const N: usize>(
        &self,
        small_output: SmallOutput,
        arguments: [Passed; N],
    ) -> Result<(), Error> {
        let variant = self.variants.chosen(self.metadata.name)?;
        // The bitwise or is at least the largest size and under twice that, and needs no branch.
        let size = arguments.iter().fold(0, |size, passed| size | passed.size);
        let involves_device = self.offload.is_some() || arguments.iter().any(|it| it.is_on_device);
        let mut vector = arguments.map(|passed| passed.address);
        let mut tried = None;
        if size < FAST_PATH_LIMIT && !involves_device && !self.has_extern_stages {
            // SAFETY: the vector is the pipeline's, and no buffer is empty or can overflow an offset.
            let entry = || unsafe { (variant.entry)(vector.as_mut_ptr()) };
            let outcome = match self.uses.is_nothing() {
                true => hooks::run(self.runtime, self.interruptible, size, entry),
                false => hooks::run_using(self.runtime, self.uses, self.interruptible, size, entry),
            };
            match outcome {
                Ok(()) => return Ok(()),
                Err(failure) => tried = Some(failure),
            }
        }
        // SAFETY: the caller trusts the pipeline and has matched the vector to its metadata. The
        // variant is the one for this CPU.
        let mut arguments = unsafe { Arguments::new(self, variant, &mut vector, size) };
        call_with_staging(&mut arguments, small_output, tried)
    }
}

/// The slow path. `tried` is how the fast path failed, if that was taken.
#[inline(never)]
fn call_with_staging(
    arguments: &mut Arguments,
    small_output: SmallOutput,
    tried: Option<Failure>,
) -> Result<(), Error> {
    // Halide refuses many empty outputs, though there is nothing to compute.
    if arguments.outputs().all(|(_, output)| output.is_empty()) {
        return Ok(());
    }
    let staging = Staging::new(arguments, Purpose::Compute);
    let mut failure = match run(arguments, staging, tried) {
        Ok(()) => return Ok(()),
        Err(Stopped::Early(error)) => return Err(error),
        Err(Stopped::ByPipeline(failure)) => failure,
    };
    let rounded = if is_about_a_region(&failure) {
        rounded_outputs(arguments)
    } else {
        None
    };

    if let (Some(rounded), SmallOutput::Enlarge) = (&rounded, small_output) {
        // A schedule that shifts its last vector inwards starts before a narrow output. Growing
        // the output at its end serves as well, and more inputs cover that, so it is tried first.
        for regions in [&from_given_mins(arguments, rounded), rounded] {
            let mut staging = Staging::new(arguments, Purpose::Compute);
            staging.enlarge(regions);
            match run(arguments, staging, None) {
                Ok(()) => return Ok(()),
                Err(Stopped::Early(error)) => return Err(error),
                Err(Stopped::ByPipeline(next)) if is_about_a_region(&next) => {}
                Err(Stopped::ByPipeline(next)) => {
                    failure = next;
                    break;
                }
            }
        }
    }

    let rounded = rounded
        .as_ref()
        .and_then(|regions| first_enlarged(arguments, regions));
    let circumstances = Circumstances {
        has_bounds_query: arguments.pipeline.has_bounds_query,
        has_device_buffers: arguments.buffers().any(|(_, it)| it.buffer.device != 0),
        is_staged: true,
        rounded,
    };
    Err(failure::explain(
        arguments.pipeline.metadata.name,
        &failure,
        &circumstances,
    ))
}

/// The name and the region of the first buffer that differs from its entry in `regions`.
fn first_enlarged<'a>(
    arguments: &mut Arguments,
    regions: &'a [Vec<Dim>],
) -> Option<(&'static str, &'a [Dim])> {
    for ((argument, given), region) in arguments.buffers().zip(regions) {
        if given.layout() != *region {
            return Some((argument.name, region));
        }
    }
    None
}

/// Whether the pipeline's own checks refused the coordinates that a buffer covers.
fn is_about_a_region(failure: &Failure) -> bool {
    let codes = [Status::AccessOutOfBounds, Status::ConstraintViolated];
    failure.messages.len() == 1 && codes.iter().any(|&it| failure.code == it as i32)
}

/// `regions`, each moved to start where the given buffer does.
fn from_given_mins(arguments: &mut Arguments, regions: &[Vec<Dim>]) -> Vec<Vec<Dim>> {
    let mut moved = regions.to_vec();
    for ((_, given), region) in arguments.buffers().zip(&mut moved) {
        for (dim, given) in region.iter_mut().zip(&*given.dims) {
            dim.min = given.min;
        }
    }
    moved
}
