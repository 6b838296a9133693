//! The reader's own error.

/// What is wrong with a file, to follow its name.
pub(super) struct Malformed(pub String);

impl From<&str> for Malformed {
    fn from(cause: &str) -> Self {
        Self(cause.to_owned())
    }
}

impl From<object::Error> for Malformed {
    fn from(cause: object::Error) -> Self {
        Self(format!(
            "it is truncated, damaged or another kind of file ({cause})"
        ))
    }
}
