//! Runs buffers' large copies and zeroing as the parallel loops of a call.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use super::call::Call;
use super::context::Context;
use super::installed::installed;
use super::parallel_loops::schedule;
use super::pool::UserContext;
use super::settings::TUNED;
use crate::buffer::tuning::{Parts, Tuning, Work};

pub(super) const FOR_BUFFERS: Tuning = Tuning {
    is_on: || TUNED.load(Relaxed),
    share,
};

fn share(work: Work, count: u32, bytes: usize, parts: &Parts) -> bool {
    // A user's scheduler is for pipelines.
    if installed().has_user_scheduler {
        return false;
    }
    let body = |range: Range<u32>| {
        parts(range);
        Ok(())
    };
    Context::with_current(|outer| {
        // A stage may hold a lock while it copies. Waiting in the pool, this thread could start
        // another of the stage's tiles, and wait for that lock for ever.
        if outer.call.is_some() {
            return false;
        }
        let call = Call::new(bytes as u64, outer.limits);
        let context = outer.new_call(&call);
        // The scheduler knows a loop by its body's address. No real one is as low as these.
        let key = work as usize;
        let user_context = UserContext(ptr::null_mut());
        context.enter(|| schedule(&context, &call, user_context, key, count as i32, &body)) == 0
    })
}
