//! Works around a fault of every Halide, from 14 to 22: the output that an extern stage is passed
//! is not the region to compute.
//!
//! Where a stage's own loops are split, each tile has the full split factor, and may reach outside
//! the buffer. Where they are not, the stage gets a whole allocation, which may be larger than what
//! its inputs were computed for. The descriptor shows neither.
//!
//! The true region is the one that the last bounds query asked about. Halide queries at each loop
//! level down to the one that computes the stage, and always has memory for what it asked. So each
//! task remembers its requests, hands them down to the tasks that it starts, and a real call is
//! cropped to the newest. The exception is an output of the pipeline with `bound` or `align_bounds`:
//! Halide asks about more than its caller passed, so that is cropped to the caller's buffer too.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use crate::buffer::Dim;
use crate::error::Error;
use crate::hooks::{self, lock};
use crate::runtime::Status;

/// A region that a bounds query asked one output of a stage about.
struct Request {
    output: &'static str,
    /// The address of the query's descriptor, which is the same in each round of a loop.
    site: usize,
    region: Vec<Range<i32>>,
    /// `region` as the stage enlarged it. The inputs are computed for this.
    enlarged: Vec<Range<i32>>,
    /// Halide sends each query twice in a row, and the second counts.
    is_second: bool,
    /// The buffer that real calls are filling. One function may serve several `Func`s, which
    /// Halide queries last to first and computes first to last.
    claimed_by: OnceLock<usize>,
    writing: Mutex<()>,
}

/// What a task knows.
#[derive(Clone, Default)]
struct Requests {
    oldest_first: Vec<Arc<Request>>,
    /// The [`buffer_id`] and the region of each output of the pipeline.
    pipeline_outputs: Arc<[(usize, Vec<Range<i32>>)]>,
}

/// The request that a real call serves, and the part of it that has memory.
pub(super) struct Claim {
    request: Arc<Request>,
    region: Vec<Range<i32>>,
}

impl Claim {
    pub fn region(&self) -> &[Range<i32>] {
        &self.region
    }

    pub fn enlarged(&self) -> &[Range<i32>] {
        &self.request.enlarged
    }

    /// Keeps other tiles of the region from writing.
    pub fn lock(&self) -> MutexGuard<'_, ()> {
        lock(&self.request.writing)
    }
}

/// A number that all tiles of one buffer share: the address that coordinate 0 would have.
pub(super) fn buffer_id(origin: *const u8, layout: &[Dim], element_size: usize) -> usize {
    let mut address = origin.addr();
    for dim in layout {
        let elements = (dim.min as usize).wrapping_mul(dim.stride as usize);
        address = address.wrapping_sub(elements.wrapping_mul(element_size));
    }
    address
}

/// Starts a call with the origin, the layout and the element size of each of its outputs.
pub(in crate::pipeline) fn note_outputs(outputs: impl Iterator<Item = (*mut u8, Vec<Dim>, usize)>) {
    let outputs = outputs.map(|(origin, layout, element_size)| {
        let region = layout.iter().map(|dim| dim.range()).collect();
        (buffer_id(origin, &layout, element_size), region)
    });
    hooks::set_task_local(Requests {
        oldest_first: Vec::new(),
        pipeline_outputs: outputs.collect(),
    });
}

/// Notes that the query at `site` asked `output` for `region`.
pub(super) fn record(
    output: &'static str,
    site: usize,
    region: &[Range<i32>],
    enlarged: &[Range<i32>],
) {
    let Some(earlier) = hooks::task_local::<Requests>() else {
        return;
    };
    let mut known = Requests::clone(&earlier);
    let requests = &mut known.oldest_first;
    // If this is the second of a pair of queries, it replaces the first.
    let first = requests
        .iter()
        .position(|request| request.output == output && !request.is_second);
    if let Some(index) = first {
        requests.remove(index);
    }
    requests.retain(|request| (request.output, request.site) != (output, site));
    requests.push(Arc::new(Request {
        output,
        site,
        region: region.to_vec(),
        enlarged: enlarged.to_vec(),
        is_second: first.is_some(),
        claimed_by: OnceLock::new(),
        writing: Mutex::new(()),
    }));
    hooks::set_task_local(known);
}

/// For a query about `region`: the enlarged region of the loop level around it, if there is one.
pub(super) fn enclosing(output: &'static str, region: &[Range<i32>]) -> Option<Vec<Range<i32>>> {
    let requests = hooks::task_local::<Requests>()?;
    let outer = requests.oldest_first.iter().rev().find(|request| {
        let is_open = request.is_second && request.claimed_by.get().is_none();
        request.output == output && is_open && contains(&request.region, region)
    })?;
    Some(outer.enlarged.clone())
}

/// The request that a real call serves, given the region that it was `passed` and a number that
/// all tiles of its buffer share. `None` where tasks are not tracked, as in a call from C.
pub(super) fn claim(
    output: &'static str,
    buffer_id: usize,
    passed: &[Range<i32>],
) -> Result<Option<Claim>, Error> {
    let Some(requests) = hooks::task_local::<Requests>() else {
        return Ok(None);
    };
    let mut newest_first = requests
        .oldest_first
        .iter()
        .rev()
        .filter(|it| it.output == output);
    // Claims the newest request that no other buffer has claimed.
    let newest = newest_first.find(|it| *it.claimed_by.get_or_init(|| buffer_id) == buffer_id);
    let Some(newest) = newest else {
        return Err(unknown_region(output, passed));
    };
    // If an older request fits into what was passed too, and wants more, the call may be for that.
    for older in newest_first {
        let is_open = older.claimed_by.get().is_none();
        if is_open && contains(passed, &older.region) && !contains(&newest.region, &older.region) {
            return Err(unknown_region(output, passed));
        }
    }
    let mut outputs = requests
        .pipeline_outputs
        .iter()
        .filter(|(id, _)| *id == buffer_id);
    // A buffer that merely lies next to an output can have its id, but none of its coordinates.
    // An empty output is at a placeholder address, which has no such neighbours.
    let within_output = outputs.find_map(|(_, region)| match region.iter().any(Range::is_empty) {
        true => Some(region.clone()),
        false => overlap(region, &newest.region),
    });
    let region = within_output.unwrap_or_else(|| newest.region.clone());
    Ok(Some(Claim {
        request: Arc::clone(newest),
        region,
    }))
}

fn overlap(one: &[Range<i32>], other: &[Range<i32>]) -> Option<Vec<Range<i32>>> {
    let pairs = one.iter().zip(other);
    let common = Vec::from_iter(pairs.map(|(a, b)| a.start.max(b.start)..a.end.min(b.end)));
    (one.len() == other.len() && !common.iter().any(Range::is_empty)).then_some(common)
}

fn contains(outer: &[Range<i32>], inner: &[Range<i32>]) -> bool {
    let mut pairs = outer.iter().zip(inner);
    pairs.all(|(outer, inner)| outer.start <= inner.start && inner.end <= outer.end)
}

#[cold]
fn unknown_region(output: &str, passed: &[Range<i32>]) -> Error {
    let message = format!(
        "Halide passed {passed:?} as `{output}`, and its bounds queries do not tell which part of \
         that to compute. Give each `Func` an extern function of its own, and split the stage by \
         no more than the region that it is computed over"
    );
    Error::new(Status::AccessOutOfBounds, message)
}
