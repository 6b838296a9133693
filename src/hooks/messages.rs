//! The error and print hooks.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Mutex};

use super::call::Call;
use super::context::Context;
use super::installed::installed;
use super::panics::stop_panic;
use super::sync::lock;

pub(crate) type PrintHandler = Arc<dyn Fn(&str) + Send + Sync>;

static PRINT_HANDLER: Mutex<Option<PrintHandler>> = Mutex::new(None);

pub(crate) fn set_print_handler(handler: Option<PrintHandler>) {
    let old = std::mem::replace(&mut *lock(&PRINT_HANDLER), handler);
    // Only now that the lock is released, since this runs the user's code.
    drop(old);
}

pub(super) unsafe extern "C" fn error(user_context: *mut c_void, message: *const c_char) {
    let (mut is_ours, mut is_internal) = (false, false);
    Context::with_current(|context| {
        if let Some(call) = context.call {
            // SAFETY: the runtime passes a C string that lives until this returns.
            call.add_error(&unsafe { text(message) });
            (is_ours, is_internal) = (true, call.is_internal);
        }
    });

    let installed = installed();
    let next_hook = if installed.has_user_error_handler && !is_internal {
        installed.replaced.error
    } else if is_ours {
        return;
    } else if installed.has_user_parallel_runtime {
        // It may be from an `async` stage of ours, and the stock handler would abort.
        installed.replaced.print
    } else {
        installed.replaced.error
    };
    // SAFETY: both hooks take a user context and a C string, and get those of the runtime.
    unsafe { next_hook(user_context, message) };
}

pub(super) unsafe extern "C" fn print(user_context: *mut c_void, message: *const c_char) {
    let is_handled = Context::with_current(|context| match context.call {
        // SAFETY: the runtime passes a C string that lives until this returns.
        Some(call) => print_for(call, &unsafe { text(message) }),
        None => false,
    });
    if !is_handled {
        // SAFETY: the replaced hook gets the arguments that were meant for it.
        unsafe { (installed().replaced.print)(user_context, message) };
    }
}

/// Returns whether the text has gone anywhere.
fn print_for(call: &Call, text: &str) -> bool {
    if call.is_internal {
        call.add_printed(text.to_owned());
        return true;
    }
    let Some(handler) = lock(&PRINT_HANDLER).clone() else {
        return false;
    };
    // The panic hook has reported a panic, and a lost line is no reason to fail.
    let _ = stop_panic(move || handler(text.strip_suffix('\n').unwrap_or(text)));
    true
}

/// Runs `work` and returns all that it made the runtime print.
pub(crate) fn capture_print(work: impl FnOnce()) -> String {
    let mut call = Call::new(0, None);
    call.is_internal = true;
    Context::with_current(|outer| outer.new_call(&call).enter(work));
    call.into_messages().concat()
}

/// # Safety
/// `message` is null or a C string that outlives `'a`.
unsafe fn text<'a>(message: *const c_char) -> Cow<'a, str> {
    if message.is_null() {
        return "".into();
    }
    // SAFETY: it is not null, so the caller promises a C string.
    unsafe { CStr::from_ptr(message) }.to_string_lossy()
}
