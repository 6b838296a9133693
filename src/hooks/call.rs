//! The record of one call, which every thread that works for it can reach.

use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

use super::limits::{Limits, Stop};
use super::sync::lock;
use super::watch::Watch;
use crate::error::Error;
use crate::runtime::Status;
use crate::schedule::Outcome;
#[cfg(feature = "rayon")]
use crate::schedule::ThreadBudget;

/// The cause comes first; later messages only tell how it travelled.
const MOST_MESSAGES: usize = 4;

/// It lives on the caller's stack.
pub(super) struct Call<'a> {
    /// Grows with the buffers, which tells a thumbnail's loops from a poster's.
    pub problem_size: u64,
    pub limits: Option<&'a Limits<'a>>,
    /// There if the limits can end this call.
    pub watch: Option<&'a Watch<'a>>,
    /// Whether this crate asks the runtime something for itself. Then `print` goes to the messages
    /// too, and the user's handlers hear nothing.
    pub is_internal: bool,
    /// A rayon pool is shared with code that we cannot count, so there each call counts only itself.
    #[cfg(feature = "rayon")]
    pub rayon_budget: ThreadBudget,
    /// What the runtime said, on whichever thread.
    messages: Mutex<Vec<String>>,
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub fn new(problem_size: u64, limits: Option<&'a Limits<'a>>) -> Self {
        Self {
            problem_size,
            limits,
            watch: None,
            is_internal: false,
            #[cfg(feature = "rayon")]
            rayon_budget: ThreadBudget::new(usize::MAX),
            messages: Mutex::new(Vec::new()),
        }
    }

    /// Whether its limits let it go on.
    #[inline]
    pub fn check(&self) -> Outcome {
        self.watch.map_or(Ok(()), Watch::check)
    }

    /// Leaves out repeats: every row of a parallel loop can fail in the same words.
    pub fn add_error(&self, message: &str) {
        let message = message.trim();
        let mut messages = lock(&self.messages);
        let is_repeat = messages
            .iter()
            .any(|it| differs_only_in_numbers(it, message));
        if !is_repeat && !message.is_empty() && messages.len() < MOST_MESSAGES {
            messages.push(message.into());
        }
    }

    pub fn add_printed(&self, text: String) {
        lock(&self.messages).push(text);
    }

    #[inline]
    pub fn into_messages(self) -> Vec<String> {
        let messages = self.messages.into_inner();
        messages.unwrap_or_else(PoisonError::into_inner)
    }
}

fn differs_only_in_numbers(one: &str, other: &str) -> bool {
    let is_wording = |c: &char| !c.is_ascii_digit() && *c != '-';
    let [one, other] = [one, other].map(|text| text.chars().filter(is_wording));
    one.eq(other)
}

/// A code other than 0, and what the runtime said on the way.
pub(crate) struct Failure {
    pub code: c_int,
    pub messages: Vec<String>,
    is_cancelled: bool,
}

impl Failure {
    #[inline]
    pub fn new(code: c_int, messages: Vec<String>) -> Self {
        Self {
            code,
            messages,
            is_cancelled: false,
        }
    }

    /// What the runtime said is left out: it only tells how the stop travelled.
    pub(super) fn stopped(stop: Stop) -> Self {
        Self {
            code: stop.code(),
            messages: vec![stop.to_string()],
            is_cancelled: stop.is_cancellation(),
        }
    }

    /// The runtime's words, or else the meaning of its code.
    pub fn cause(&self) -> String {
        if !self.messages.is_empty() {
            let clauses = self
                .messages
                .iter()
                .map(|it| it.trim_end_matches(['.', '!']));
            return clauses.collect::<Vec<_>>().join("; ");
        }
        match Status::try_from(self.code) {
            Ok(status) => status.to_string(),
            Err(_) => format!("failed with code {}", self.code),
        }
    }

    /// As the error of an attempt at `what`.
    pub fn about(&self, what: &str) -> Error {
        self.to_error(format!("{what}: {}", self.cause()))
    }

    pub fn to_error(&self, message: String) -> Error {
        Error::with_code(self.code, message).with_cancelled(self.is_cancelled)
    }
}
