//! A folder outside the checkout.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::{Run, emptied, repository};

/// Removed when the test ends.
pub struct Outside(pub PathBuf);

impl Outside {
    pub fn new(name: &str) -> Self {
        Self(emptied(
            std::env::temp_dir().join(format!("halide-sys-{name}-{}", std::process::id())),
        ))
    }

    pub fn shell(&self, line: &str) {
        let mut command = Command::new("sh");
        command
            .args(["-ec", line])
            .current_dir(&self.0)
            .env("CHECKOUT", repository());
        // A hook that runs the tests would otherwise point these commands at the checkout.
        command
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE")
            .env_remove("GIT_WORK_TREE")
            .succeeds();
    }
}

impl Drop for Outside {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
