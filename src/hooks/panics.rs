//! Keeps panics from crossing C frames.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

/// Runs a user's code below a C frame. A panic becomes its message.
pub(crate) fn stop_panic<R>(user_code: impl FnOnce() -> R) -> Result<R, String> {
    panic::catch_unwind(AssertUnwindSafe(user_code)).map_err(message)
}

fn message(payload: Box<dyn Any + Send>) -> String {
    if let Some(text) = payload.downcast_ref::<&str>() {
        return text.to_string();
    }
    match payload.downcast::<String>() {
        Ok(text) => *text,
        Err(payload) => {
            // Dropping it could panic again.
            std::mem::forget(payload);
            "no message".into()
        }
    }
}
