//! Keeps `exit` from tearing a GPU driver down under those who use it.
//!
//! A driver's exit handlers cannot be disabled, so ours runs first. It waits for the drivers' users,
//! and lets no new ones in.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::error::Error;
use crate::hooks::{is_in_call, lock};
use crate::runtime::Status;

/// How long `exit` waits. Bounded, since an extern stage may never return.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

static STATE: Mutex<State> = Mutex::new(State {
    users: 0,
    is_exiting: false,
});
static USER_LEFT: Condvar = Condvar::new();

thread_local! {
    /// The thread that is in `exit` may still call pipelines, from later exit handlers.
    static IS_EXITING_THREAD: Cell<bool> = const { Cell::new(false) };
}

struct State {
    users: usize,
    is_exiting: bool,
}

/// Held by whatever may call a driver.
pub(crate) struct Entered(());

/// `None` while the process exits.
pub(super) fn try_enter() -> Option<Entered> {
    let mut state = lock(&STATE);
    if state.is_exiting && !IS_EXITING_THREAD.get() {
        return None;
    }
    state.users += 1;
    Some(Entered(()))
}

/// While the process exits, this does not return, or within a call gives an error.
pub(crate) fn enter() -> Result<Entered, Error> {
    if let Some(entered) = try_enter() {
        return Ok(entered);
    }
    // `exit` may be waiting for the outer call.
    if is_in_call() {
        let message = "cannot use a GPU: the process is exiting";
        return Err(Error::new(Status::GenericError, message));
    }
    // An error would make the thread's `unwrap` panic in the process's last moments.
    loop {
        std::thread::sleep(Duration::from_secs(3600));
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        let mut state = lock(&STATE);
        state.users -= 1;
        if state.is_exiting {
            USER_LEFT.notify_all();
        }
    }
}

/// For an exit handler: waits for the drivers' users, and then lets only this thread in. `None` if
/// an earlier handler has done that, or if users remain, who may hold the runtime's locks.
pub(super) fn enter_last() -> Option<Entered> {
    let mut state = lock(&STATE);
    if state.is_exiting {
        return None;
    }
    state.is_exiting = true;
    IS_EXITING_THREAD.set(true);
    // A call that exits the process would wait for itself.
    if !is_in_call() {
        let waited = USER_LEFT.wait_timeout_while(state, LONGEST_WAIT, |state| state.users > 0);
        state = waited.unwrap_or_else(PoisonError::into_inner).0;
    }
    if state.users > 0 {
        return None;
    }
    state.users = 1;
    Some(Entered(()))
}
