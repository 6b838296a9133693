//! The one error type.

use std::fmt;

use crate::runtime::Status;

/// A failed call or a refused argument: a Halide error code and what went wrong.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

// Boxed, so that `Result<(), Error>` comes back in a register.
#[derive(Clone, PartialEq, Eq)]
struct Details {
    code: i32,
    message: String,
    is_cancelled: bool,
}

impl Error {
    /// An error with one of the runtime's codes.
    #[cold]
    #[must_use]
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self::with_code(status as i32, message)
    }

    /// An error with any code, as an extern stage may return.
    #[cold]
    #[must_use]
    pub fn with_code(code: i32, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            code,
            message: message.into(),
            is_cancelled: false,
        }))
    }

    pub(crate) fn with_cancelled(mut self, is_cancelled: bool) -> Self {
        self.0.is_cancelled = is_cancelled;
        self
    }

    /// Whether a timeout or a flag of [`Limits`](crate::control::Limits) stopped the call. The
    /// status is then [`GenericError`](Status::GenericError), since Halide has no code for it.
    #[must_use]
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled
    }

    /// The number that a C caller would have got.
    #[must_use]
    pub fn code(&self) -> i32 {
        self.0.code
    }

    /// The meaning of [`code`](Self::code), if it is one of the runtime's.
    ///
    /// An extern stage can return any number, also one that looks like the runtime's.
    #[must_use]
    pub fn status(&self) -> Option<Status> {
        Status::try_from(self.0.code).ok()
    }

    /// What went wrong, with Halide's own words where it gave any.
    #[must_use]
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

/// Reads as a sentence, since `unwrap` and `main` print it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status() {
            Some(status) => write!(f, "{status:?} ({}): {self}", self.code()),
            None => write!(f, "code {}: {self}", self.code()),
        }
    }
}

impl std::error::Error for Error {}
