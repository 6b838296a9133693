//! A command whose results are kept until its inputs change.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::SystemTime;

use crate::cargo::{hash, write};
use crate::error::{Error, Result, bail};

/// Gives the files that a command turned out to read, from what it left in its folder.
pub(super) type Discover = fn(folder: &Path) -> Result<Vec<PathBuf>>;

/// In a step's folder: the fingerprint of its last good run, then the inputs, one to a line.
const STAMP: &str = ".stamp";

/// In a step's folder: what the command printed.
const PRINTED: &str = ".printed";

/// A command with a folder to itself.
pub(crate) struct Step {
    /// What it does, to complete "cannot ...".
    pub purpose: String,
    pub command: Command,
    pub folder: PathBuf,
    pub outputs: Vec<PathBuf>,
    pub inputs: Vec<PathBuf>,
    /// Outputs of other steps that it may read, and so waits for. They are not inputs unless
    /// `discover` says so.
    pub waits_for: Vec<PathBuf>,
    pub discover: Option<Discover>,
    /// Variables that the command needs, but whose values do not change its results.
    pub incidental_variables: Vec<(&'static str, OsString)>,
    /// Arguments that do not change its results.
    pub incidental_arguments: Vec<OsString>,
    /// Variables that it must not inherit.
    pub cleared_variables: Vec<OsString>,
    /// Words that the command may fail with, each with our advice.
    pub remedies: &'static [(&'static str, &'static str)],
    /// Whether it only saves time, so that the build goes on if it fails.
    pub is_optional: bool,
}

/// A step's process.
pub(super) struct Started {
    pub child: Child,
    time: SystemTime,
    /// Of the command, without what is incidental.
    fingerprint: u64,
}

impl Step {
    pub fn new(purpose: String, command: Command, folder: PathBuf) -> Self {
        Self {
            purpose,
            command,
            folder,
            outputs: Vec::new(),
            inputs: Vec::new(),
            waits_for: Vec::new(),
            discover: None,
            incidental_variables: Vec::new(),
            incidental_arguments: Vec::new(),
            cleared_variables: Vec::new(),
            remedies: &[],
            is_optional: false,
        }
    }

    /// Whether it needs an output of `other`.
    pub(super) fn follows(&self, other: &Self) -> bool {
        let mut needed = self.inputs.iter().chain(&self.waits_for);
        needed.any(|file| other.outputs.contains(file))
    }

    /// All the files that its last run read, unless it must run again.
    pub(super) fn inputs_if_fresh(&self) -> Option<BTreeSet<PathBuf>> {
        let old = fs::read_to_string(self.folder.join(STAMP)).ok()?;
        let mut inputs: BTreeSet<_> = old.lines().skip(1).map(PathBuf::from).collect();
        inputs.extend(self.inputs.iter().cloned());
        let is_complete = self.outputs.iter().all(|output| output.is_file());
        (is_complete && stamp(self.fingerprint(), &inputs) == old).then_some(inputs)
    }

    fn fingerprint(&self) -> u64 {
        let command = &self.command;
        let arguments = Vec::from_iter(command.get_args());
        hash((
            command.get_program(),
            arguments,
            Vec::from_iter(command.get_envs()),
        ))
    }

    pub(super) fn start(&mut self) -> Result<Started> {
        // Nothing from an earlier run may pass for a result of this one.
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder).map_err(Error::io("remove", &self.folder))?;
        }
        fs::create_dir_all(&self.folder).map_err(Error::io("create", &self.folder))?;
        for output in &self.outputs {
            _ = fs::remove_file(output);
        }
        let path = self.folder.join(PRINTED);
        let stdout = File::create(&path).map_err(Error::io("create", &path))?;
        let stderr = stdout.try_clone().map_err(Error::io("create", &path))?;

        let (time, fingerprint) = (SystemTime::now(), self.fingerprint());
        self.command.args(&self.incidental_arguments);
        self.command.envs(self.incidental_variables.drain(..));
        for name in &self.cleared_variables {
            self.command.env_remove(name);
        }
        self.command
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(stderr);
        match self.command.spawn() {
            Ok(child) => Ok(Started {
                child,
                time,
                fingerprint,
            }),
            Err(cause) => bail!(
                "cannot {}: `{}` did not start: {cause}. Is it installed and on PATH?\n\ncommand: {}",
                self.purpose,
                self.command.get_program().to_string_lossy(),
                self.command_line()
            ),
        }
    }

    /// Checks and records a run that has ended, and gives all the files that it read.
    pub(super) fn finish(&self, run: &Started, status: ExitStatus) -> Result<BTreeSet<PathBuf>> {
        if !status.success() {
            return Err(self.failure(&status.to_string()));
        }
        if let Some(missing) = self.outputs.iter().find(|output| !output.is_file()) {
            let missing = missing.display();
            return Err(self.failure(&format!("it succeeded, but did not write {missing}")));
        }
        let mut inputs: BTreeSet<_> = self.inputs.iter().cloned().collect();
        if let Some(discover) = self.discover {
            inputs.extend(discover(&self.folder)?);
        }
        // The command may have read a file just before it was saved, so then it must run again.
        let during_run = run.time..=SystemTime::now();
        let mut states = inputs.iter().filter_map(|input| modified_and_size(input));
        if !states.any(|(time, _)| during_run.contains(&time)) {
            write(&self.folder.join(STAMP), stamp(run.fingerprint, &inputs))?;
        }
        Ok(inputs)
    }

    fn failure(&self, how: &str) -> Error {
        let printed = self.printed();
        let mut message = format!("cannot {} ({how}):\n\n{}", self.purpose, printed.trim_end());
        for (_, remedy) in self.remedies.iter().filter(|it| printed.contains(it.0)) {
            _ = write!(message, "\n\n{remedy}");
        }
        Error::new(format!("{message}\n\ncommand: {}", self.command_line()))
    }

    /// What its last run printed.
    pub(super) fn printed(&self) -> String {
        let bytes = fs::read(self.folder.join(PRINTED)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The command as one would type it into a POSIX shell.
    pub(super) fn command_line(&self) -> String {
        let words = std::iter::once(self.command.get_program()).chain(self.command.get_args());
        let quoted = words.map(|word| word.to_string_lossy()).map(|word| {
            let is_plain = |c: char| c.is_alphanumeric() || "_-+=,./:@".contains(c);
            if !word.is_empty() && word.chars().all(is_plain) {
                word.into_owned()
            } else {
                format!("'{}'", word.replace('\'', r"'\''"))
            }
        });
        quoted.collect::<Vec<_>>().join(" ")
    }
}

fn stamp(command: u64, inputs: &BTreeSet<PathBuf>) -> String {
    let states: Vec<_> = inputs
        .iter()
        .map(|input| modified_and_size(input))
        .collect();
    let mut stamp = format!("{:x}\n", hash((command, states)));
    for input in inputs {
        _ = writeln!(stamp, "{}", input.display());
    }
    stamp
}

fn modified_and_size(file: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(file).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
