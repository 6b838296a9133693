//! Runs C code as one of our calls.

use std::ffi::c_int;
use std::sync::atomic::AtomicIsize;

use super::context::Call;
use super::{EntryPoints, cache, install, profiler};
use crate::{Error, Status};

/// The shared parts of the runtime that a pipeline imports. It pays for guarding only those.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Uses {
    pub cache: bool,
    pub profiler: bool,
}

impl Uses {
    #[inline]
    pub(crate) const fn is_nothing(self) -> bool {
        !self.cache && !self.profiler
    }
}

/// A code other than 0, and what the runtime said on the way.
pub(crate) struct Failure {
    pub code: c_int,
    pub messages: Vec<String>,
}

impl Failure {
    /// The runtime's words, or else the meaning of its code.
    pub fn cause(&self) -> String {
        let said: Vec<_> = (self.messages.iter())
            .map(|message| message.trim_end_matches(['.', '!']))
            .collect();
        match Status::try_from(self.code) {
            _ if !said.is_empty() => said.join("; "),
            Ok(status) => status.to_string(),
            Err(_) => format!("failed with code {}", self.code),
        }
    }

    /// As the error of an attempt at `what`.
    pub fn about(&self, what: &str) -> Error {
        Error::with_code(self.code, format!("{what}: {}", self.cause()))
    }
}

/// `size` is [`Call::size`].
#[inline(always)]
pub(crate) fn run(
    runtime: &'static EntryPoints,
    size: u64,
    c_code: impl FnOnce() -> c_int,
) -> Result<(), Failure> {
    install(runtime);
    let call = Call {
        size,
        ..Call::default()
    };
    outcome(call.run(c_code), call)
}

/// Like [`run`], inside the gates of what the code `uses`.
pub(crate) fn run_using(
    runtime: &'static EntryPoints,
    uses: Uses,
    size: u64,
    c_code: impl FnOnce() -> c_int,
) -> Result<(), Failure> {
    install(runtime);
    let _cache = uses.cache.then(|| cache::GATE.enter()).transpose()?;
    let _profiler = uses.profiler.then(|| profiler::GATE.enter()).transpose()?;
    let unfreed = uses.cache.then(AtomicIsize::default);
    let mut call = Call {
        size,
        unfreed,
        ..Call::default()
    };
    let code = call.run(c_code);
    if let Some(unfreed) = call.unfreed.take() {
        cache::note_growth(unfreed.into_inner().max(0) as usize);
    }
    outcome(code, call)
}

#[inline(always)]
fn outcome(code: c_int, call: Call) -> Result<(), Failure> {
    if code == 0 {
        return Ok(());
    }
    let messages = call.into_messages();
    Err(Failure { code, messages })
}
