//! Decides how one buffer is handed to a pipeline: as it lies, or through a copy.

use std::cell::UnsafeCell;

use super::copy::{Elements, StagingCopy};
use super::strides::{self, Rule, is_idle};
use crate::buffer::{Contents, Dim, count, is_dense};
use crate::element::ElementType;
use crate::error::Error;
use crate::hooks;
use crate::pipeline::descriptor::AnyDescriptor;
use crate::pipeline::linked::Pipeline;
use crate::pipeline::metadata::{Argument, Kind};
use crate::pipeline::reach;
use crate::runtime::Status;

/// A back end copies no more dimensions than this.
const MOST_DEVICE_DIMENSIONS: usize = 16;

/// Why a pipeline is run.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::pipeline) enum Purpose {
    Compute,
    /// Nothing goes to a device.
    Query,
}

/// One buffer argument, and what has been learnt of what the pipeline wants of it.
pub(super) struct StagedBuffer {
    pub argument: &'static Argument,
    /// The caller's. The origin is null if it has no host memory.
    pub given: Elements,
    /// The coordinates that the pipeline is to see: the given ones, or more of an output.
    pub region: Vec<Dim>,
    pub rules: Vec<Rule>,
    pub alignment: usize,
    pub copy: Option<StagingCopy>,
    goes_to_device: bool,
}

impl StagedBuffer {
    pub fn new(
        pipeline: &Pipeline,
        argument: &'static Argument,
        descriptor: &AnyDescriptor,
        purpose: Purpose,
    ) -> Self {
        let (origin, layout) = (descriptor.buffer.host, descriptor.layout());
        Self {
            argument,
            region: layout.clone(),
            rules: vec![Rule::Any; layout.len()],
            given: Elements { origin, layout },
            alignment: 1,
            copy: None,
            goes_to_device: purpose == Purpose::Compute && !pipeline.devices().is_empty(),
        }
    }

    /// The elements to hand over: the caller's if they meet the rules so far, or else a copy.
    pub fn prepare(&mut self, pipeline: &Pipeline) -> Result<Elements, Error> {
        reach::check_coordinates(&self.region)?;
        let is_empty = count(&self.region) == 0;
        if is_empty && self.argument.kind == Kind::Input && !pipeline.checks_empty_inputs {
            let why = "it is empty, and a pipeline from before Halide 19 may read outside it. \
                Pass at least one element, or use a newer Halide.";
            return Err(Error::new(Status::AccessOutOfBounds, why));
        }
        if let Some(layout) = self.layout_in_place(pipeline) {
            self.copy = None;
            let has_host = !self.given.origin.is_null();
            let origin = if is_empty && has_host {
                placeholder_address()
            } else {
                self.given.origin
            };
            return Ok(Elements { origin, layout });
        }
        let layout = strides::for_copy(&self.region, &self.rules);
        let layout = layout.and_then(|it| self.within_reach(pipeline, it));
        // A `DeviceBuffer` has no host memory to copy.
        let Some(layout) = layout.filter(|_| !self.given.origin.is_null()) else {
            return Err(reach::too_far(&self.region));
        };
        if hooks::forbids_copies() {
            return Err(self.forbidden_copy(&layout));
        }
        // A copy that is of no use is freed before the next is made.
        let reusable = self
            .copy
            .take()
            .filter(|it| it.serves(&layout, self.alignment));
        let copy = match reusable {
            Some(copy) => copy,
            None => self.new_copy(pipeline, &layout)?,
        };
        let origin = self.copy.insert(copy).elements.origin;
        Ok(Elements { origin, layout })
    }

    /// Whether [`prepare`](Self::prepare) can obey the rules.
    pub fn can_obey(&self) -> bool {
        let can_copy = !self.given.origin.is_null();
        strides::in_place(&self.region, &self.rules).is_some()
            || (can_copy && self.layout_for_copy_exists())
    }

    /// A stride for dimension `d` of a copy that leaves room for the dimensions before it.
    pub fn least_stride(&self, d: usize) -> Option<i32> {
        let mut rules = self.rules.clone();
        *rules.get_mut(d)? = Rule::MultipleOf(1);
        let within_rules = strides::for_copy(&self.region, &rules)?[d].stride;
        let planar = i32::try_from(count(&self.region[..d])).ok()?;
        Some(within_rules.max(planar))
    }

    fn layout_for_copy_exists(&self) -> bool {
        let layout = strides::for_copy(&self.region, &self.rules);
        let runs_backwards = |it: &[Dim]| it.iter().any(|dim| dim.stride < 0);
        layout.is_some_and(|it| !(self.goes_to_device && runs_backwards(&it)))
    }

    /// The layout under which the caller's own elements can be passed, if there is one.
    fn layout_in_place(&self, pipeline: &Pipeline) -> Option<Vec<Dim>> {
        let Elements { origin, layout } = &self.given;
        let is_empty = count(&self.region) == 0;
        let is_misaligned = origin.addr() % self.alignment != 0;
        let needs_copy = self.region != *layout || is_misaligned || self.device_needs_copy();
        if needs_copy && !is_empty {
            return None;
        }
        let mut layout = self.region.clone();
        if self.goes_to_device {
            // A device takes no negative stride. Any that is left here is never stepped.
            for dim in &mut layout {
                dim.stride = dim.stride.max(0);
            }
        }
        self.within_reach(pipeline, strides::in_place(&layout, &self.rules)?)
    }

    /// A device takes no negative stride, needs a transfer for each gap, and may give any byte for
    /// a `bool`.
    fn device_needs_copy(&self) -> bool {
        let Elements { origin, layout } = &self.given;
        let Argument { kind, element, .. } = *self.argument;
        let gives_bools = kind == Kind::Output && element == ElementType::Bool;
        let is_unfit = !is_dense(layout) || gives_bools || layout.len() > MOST_DEVICE_DIMENSIONS;
        self.goes_to_device && !origin.is_null() && is_unfit
    }

    /// `layout`, if the pipeline's offsets can address it. Strides that are never stepped are set to
    /// 0 where that helps.
    fn within_reach(&self, pipeline: &Pipeline, mut layout: Vec<Dim>) -> Option<Vec<Dim>> {
        if pipeline.large_buffers || reach::offsets_fit(&layout) {
            return Some(layout);
        }
        for d in 0..layout.len() {
            if is_idle(&layout, d) && self.rules[d] == Rule::Any {
                layout[d].stride = 0;
            }
        }
        reach::offsets_fit(&layout).then_some(layout)
    }

    /// The error under `Limits::no_copies`, where the copy would have had `layout`.
    #[cold]
    fn forbidden_copy(&self, layout: &[Dim]) -> Error {
        let describe = |layout: &[Dim]| {
            let region = Vec::from_iter(layout.iter().map(|dim| dim.range()));
            let strides = Vec::from_iter(layout.iter().map(|dim| dim.stride));
            format!("{region:?} with strides {strides:?}")
        };
        let remedy = if self.goes_to_device && self.argument.element == ElementType::Bool {
            "Pass a `DeviceBuffer`".to_owned()
        } else if self.alignment > 1 {
            let (layout, bytes) = (describe(layout), self.alignment);
            format!("Pass {layout}, at an address that is a multiple of {bytes}")
        } else {
            format!("Pass {}", describe(layout))
        };
        let given = describe(&self.given.layout);
        let message = format!("{given} needs a copy, which `Limits::no_copies` forbids. {remedy}.");
        Error::new(Status::ConstraintViolated, message)
    }

    fn new_copy(&self, pipeline: &Pipeline, layout: &[Dim]) -> Result<StagingCopy, Error> {
        let is_read = self.argument.kind == Kind::Input || !pipeline.fills_outputs;
        let is_enlarged = self.region != self.given.layout;
        let contents = if is_read && is_enlarged {
            Contents::Zero
        } else {
            Contents::Any
        };
        let copy = StagingCopy::allocate(
            layout.to_vec(),
            self.argument.element,
            self.alignment,
            contents,
        )?;
        if is_read {
            // SAFETY: the caller's elements are borrowed for the call, and the region covers them.
            unsafe { copy.read_from(&self.given) };
        }
        Ok(copy)
    }

    /// Hands an output's copy back to the caller.
    ///
    /// # Safety
    /// The pipeline has just succeeded on what [`prepare`](Self::prepare) gave.
    pub unsafe fn finish(&self) {
        if let (Some(copy), Kind::Output) = (&self.copy, self.argument.kind) {
            // SAFETY: an output's elements may be written, and the region covers them. The copy's
            // came from there, were zeroed, or belong to a pipeline that writes them all.
            unsafe { copy.write_to(&self.given, self.goes_to_device) };
        }
    }
}

/// An address for buffers whose elements are never touched. It meets any alignment that a pipeline
/// is likely to declare.
pub(in crate::pipeline) fn placeholder_address() -> *mut u8 {
    #[repr(align(4096))]
    struct Page(UnsafeCell<[u8; 4096]>);
    // SAFETY: Rust never reads or writes it.
    unsafe impl Sync for Page {}
    static PAGE: Page = Page(UnsafeCell::new([0; 4096]));
    PAGE.0.get().cast()
}
