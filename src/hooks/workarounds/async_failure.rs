//! Fault, in Halide 14 to 22: when an `async` stage fails, the pool does not wake the stages that
//! wait for it on semaphores, and the call hangs.
//!
//! So the pool never learns of a failure. Every waiting stage has its semaphores released, all
//! remaining steps do nothing, and the code is returned from here.
//!
//! To find the waiting stages, each lists those that it has started. One list for all would pass
//! between cores at every step.

use std::ffi::c_int;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use crate::hooks::installed::installed;
use crate::hooks::sync::{CachePadded, lock};
use crate::runtime::halide_parallel_task_t;

/// Stages that may wait for each other: the outermost ones, and all that are nested in them.
#[derive(Default)]
pub(in crate::hooks) struct Group {
    /// The first code other than 0.
    failure: AtomicI32,
    outermost: Started,
}

/// One task that a pipeline has passed to the hook for `async` stages.
pub(in crate::hooks) struct Stage<'a> {
    pub task: &'a halide_parallel_task_t,
    pub group: &'a Group,
    nested: Started,
}

/// Sets of stages that are in the pool. A set and its semaphores are alive while it is listed.
#[derive(Default)]
struct Started(CachePadded<Mutex<Vec<*const [Stage<'static>]>>>);

// SAFETY: the pointers are followed only under the lock, to stages, which are `Sync`.
unsafe impl Sync for Started {}

// SAFETY: the task is only read, and its semaphores are made for several threads.
unsafe impl Sync for Stage<'_> {}

impl Group {
    /// Runs `run_in_pool`, which runs `stages`, unless a stage has failed. They were started by
    /// `parent`, if they are not the outermost. Returns the group's code.
    pub fn run(
        &self,
        parent: Option<&Stage>,
        stages: &[Stage],
        run_in_pool: impl FnOnce() -> c_int,
    ) -> c_int {
        let Started(CachePadded(list)) = parent.map_or(&self.outermost, |parent| &parent.nested);
        let listed = ptr::slice_from_raw_parts(stages.as_ptr().cast(), stages.len());
        lock(list).push(listed);
        // A failure either finds these stages in the list, or is seen here.
        self.run_unless_failed(run_in_pool);
        lock(list).retain(|&other| !ptr::eq(other, listed));
        self.failure.load(SeqCst)
    }

    /// Returns whether `work` ran.
    fn run_unless_failed(&self, work: impl FnOnce() -> c_int) -> bool {
        if self.failure.load(SeqCst) != 0 {
            return false;
        }
        let code = work();
        if code != 0
            && self
                .failure
                .compare_exchange(0, code, SeqCst, SeqCst)
                .is_ok()
        {
            self.outermost.release_all();
        }
        true
    }
}

impl<'a> Stage<'a> {
    /// # Safety
    /// The task's semaphores are alive during `'a`.
    pub unsafe fn new(task: &'a halide_parallel_task_t, group: &'a Group) -> Self {
        let nested = Started::default();
        Self {
            task,
            group,
            nested,
        }
    }

    /// Runs `work` unless a stage has failed. It is `steps` of this stage, which have acquired
    /// their semaphores.
    pub fn run_steps(&self, steps: c_int, work: impl FnOnce() -> c_int) {
        if !self.group.run_unless_failed(work) {
            // This lets the next steps through.
            self.release_semaphores(steps);
        }
    }

    /// Releases as much as `steps` steps acquire.
    fn release_semaphores(&self, steps: c_int) {
        let release = installed().runtime.stock.semaphore_release;
        for index in 0..self.task.num_semaphores as usize {
            // SAFETY: the index is within the task's count, and `new` was promised live semaphores.
            unsafe {
                let needed = *self.task.semaphores.add(index);
                release(needed.semaphore, needed.count.saturating_mul(steps));
            }
        }
    }
}

impl Started {
    fn release_all(&self) {
        let Self(CachePadded(list)) = self;
        for &stages in lock(list).iter() {
            // SAFETY: a set is alive while it is listed, and the list is locked.
            for stage in unsafe { &*stages } {
                stage.release_semaphores(1);
                stage.nested.release_all();
            }
        }
    }
}
