//! Small aids for state that threads share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here guards state that a panic could leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A value on cache lines of its own, so that writing it does not slow its neighbours' readers.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct CachePadded<T>(pub T);
