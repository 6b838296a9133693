//! The error and print hooks.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Mutex};

use super::context::{self, Call};
use super::{hooks, lock, stop_panic};

pub(crate) type PrintHandler = Arc<dyn Fn(&str) + Send + Sync>;

pub(crate) static PRINT_HANDLER: Mutex<Option<PrintHandler>> = Mutex::new(None);

/// The cause comes first; later messages only tell how it travelled.
const MOST_MESSAGES: usize = 4;

pub(super) unsafe extern "C" fn error(user_context: *mut c_void, message: *const c_char) {
    let hooks = hooks();
    let ours = context::with_current(|call| {
        // SAFETY: the runtime passes a C string that lives until this returns.
        call.inspect(|call| record(call, &unsafe { text(message) }))
            .is_some()
    });
    // What this crate asks of the runtime for itself is not for the user's handler.
    if context::with_current(|call| call.is_some_and(|call| call.captures_print)) {
        return;
    }
    // SAFETY: the replaced hooks get the arguments that were meant for them.
    unsafe {
        if !hooks.stock_error || !(ours || hooks.own_parallel_runtime) {
            (hooks.error)(user_context, message);
        } else if !ours {
            // It may be from an `async` stage of ours, which must not abort.
            (hooks.print)(user_context, message);
        }
    }
}

pub(super) unsafe extern "C" fn print(user_context: *mut c_void, message: *const c_char) {
    // SAFETY: the runtime passes a C string that lives until this returns.
    let text = || unsafe { text(message) };
    let handled = context::with_current(|call| {
        let call = call?;
        if call.captures_print {
            lock(&call.messages).push(text().into_owned());
        } else {
            let handler = lock(&PRINT_HANDLER).clone()?;
            // The panic hook has reported it, and a lost line of output is no reason to fail.
            let _ = stop_panic(move || {
                let text = text();
                handler(text.strip_suffix('\n').unwrap_or(&text));
            });
        }
        Some(())
    });
    if handled.is_none() {
        // SAFETY: the replaced hook gets the arguments that were meant for it.
        unsafe { (hooks().print)(user_context, message) };
    }
}

/// Runs `work` and returns all that it made the runtime print.
pub(crate) fn capture_print(work: impl FnOnce()) -> String {
    let call = Call {
        captures_print: true,
        ..Call::default()
    };
    call.run(work);
    call.into_messages().concat()
}

/// # Safety
/// `message` is null or a C string that outlives `'a`.
unsafe fn text<'a>(message: *const c_char) -> Cow<'a, str> {
    if message.is_null() {
        return "".into();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(message) }.to_string_lossy()
}

fn record(call: &Call, message: &str) {
    let message = message.trim();
    let mut messages = lock(&call.messages);
    let is_new = !(messages.iter()).any(|earlier| wording(earlier).eq(wording(message)));
    if is_new && !message.is_empty() && messages.len() < MOST_MESSAGES {
        messages.push(message.into());
    }
}

/// Every row of a parallel loop can fail with the same words and other numbers.
fn wording(message: &str) -> impl Iterator<Item = char> {
    (message.chars()).filter(|c| !c.is_ascii_digit() && *c != '-')
}
