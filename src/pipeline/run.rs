//! Runs a pipeline on buffers in any layout.

use super::arguments::Arguments;
use super::failure::DOWNLOAD_IT;
use super::refusal::Refusal;
use super::staging::Staging;
use super::transfer;
use crate::device::Session;
use crate::error::Error;
use crate::hooks::Failure;
use crate::runtime::Status;

/// Each refusal settles one stride or alignment. More than this many for each buffer mean that
/// the constraints contradict each other.
const MOST_REFUSALS: usize = 16;

/// Why a run came to nothing.
pub(super) enum Stopped {
    /// Before the pipeline ran.
    Early(Error),
    /// By the pipeline, in its own words.
    ByPipeline(Failure),
}

impl From<Error> for Stopped {
    fn from(error: Error) -> Self {
        Self::Early(error)
    }
}

/// Runs the pipeline until it accepts what `staging` gives it. `tried` is how it has failed on the
/// buffers as they lie, if that has been tried. The descriptors end as they began, but for a
/// query's answers.
pub(super) fn run(
    arguments: &mut Arguments,
    mut staging: Staging,
    tried: Option<Failure>,
) -> Result<(), Stopped> {
    let outcome = attempt_until_accepted(arguments, &mut staging, tried);
    staging.restore(arguments);
    if outcome.is_ok() {
        // SAFETY: the last attempt succeeded.
        unsafe { staging.finish() };
    }
    outcome
}

fn attempt_until_accepted(
    arguments: &mut Arguments,
    staging: &mut Staging,
    mut tried: Option<Failure>,
) -> Result<(), Stopped> {
    check_devices(arguments)?;
    let pipeline = arguments.pipeline;
    let session = pipeline
        .offload
        .map(|it| Session::begin(it.devices))
        .transpose();
    let session = session.map_err(|error| {
        Error::with_code(error.code(), format!("{}: {error}", pipeline.metadata.name))
    })?;

    let most_refusals = MOST_REFUSALS * arguments.addresses().count();
    let mut refusals = Vec::new();
    loop {
        if let Some(mut failure) = tried {
            arguments.restore_names(&mut failure);
            let can_adapt = Refusal::of(&failure).is_some_and(|it| staging.learn(&it));
            if !can_adapt || refusals.len() == most_refusals {
                return Err(Stopped::ByPipeline(first_about_same_buffer(
                    failure, refusals,
                )));
            }
            refusals.push(failure);
        }
        staging.apply(arguments)?;
        // SAFETY: staging has just made the buffers fit for the pipeline and its devices.
        let outcome = unsafe {
            match pipeline.offload.zip(session.as_ref()) {
                Some((offload, session)) => transfer::run(arguments, staging, offload, session),
                None => arguments.as_call(|arguments| arguments.compute()),
            }
        };
        match outcome {
            Ok(()) => return Ok(()),
            Err(failure) => tried = Some(failure),
        }
    }
}

/// The refusal to report. A buffer's first one quotes the caller's strides, and later ones
/// quote those of a copy.
fn first_about_same_buffer(last: Failure, earlier: Vec<Failure>) -> Failure {
    let buffer = |failure: &Failure| match Refusal::of(failure)? {
        Refusal::Stride { of, .. } => Some(of.buffer.to_owned()),
        Refusal::Alignment { .. } => None,
    };
    let Some(name) = buffer(&last) else {
        return last;
    };
    let is_about_it = |other: &Failure| buffer(other).as_ref() == Some(&name);
    earlier.into_iter().find(is_about_it).unwrap_or(last)
}

/// Refuses a device buffer that is of no use to the pipeline.
fn check_devices(arguments: &mut Arguments) -> Result<(), Error> {
    let pipeline = arguments.pipeline;
    for (argument, descriptor) in arguments.buffers() {
        let (interface, devices) = (descriptor.buffer.device_interface, pipeline.devices());
        if interface.is_null() || devices.iter().any(|it| it.interface() == interface) {
            continue;
        }
        let error = match devices.first() {
            None => Error::new(
                Status::DeviceDirtyWithNoDeviceSupport,
                format!("the pipeline runs on the CPU alone. {DOWNLOAD_IT}."),
            ),
            Some(device) => Error::new(
                Status::IncompatibleDeviceInterface,
                format!("it is on another back end than the pipeline's, {device}. {DOWNLOAD_IT}."),
            ),
        };
        return Err(pipeline.about(argument.name, &error));
    }
    Ok(())
}
