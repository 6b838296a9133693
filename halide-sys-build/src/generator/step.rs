//! Runs a command unless its last results are still good.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use super::jobs::Jobs;
use crate::cargo::{Cargo, directive, hash, write};
use crate::error::{Error, Result, bail};

/// Gives the files that a command turned out to read, from what it printed or left in its folder.
pub(super) type Discover = fn(folder: &Path, stdout: &str) -> Result<Vec<PathBuf>>;

/// A command with a folder to itself.
pub(super) struct Step {
    /// What it does, to complete "cannot ...".
    pub purpose: String,
    pub command: Command,
    pub folder: PathBuf,
    pub outputs: Vec<PathBuf>,
    pub inputs: Vec<PathBuf>,
    pub discover: Option<Discover>,
}

/// In a step's folder: the fingerprint of its last good run, then the inputs, one to a line.
const STAMP: &str = ".stamp";

type Outcome = Arc<OnceLock<Result<()>>>;

pub(super) struct Runner<'a> {
    cargo: &'a Cargo,
    jobs: Jobs,
    /// By folder, so that a step that several generators need runs once.
    outcomes: Mutex<HashMap<PathBuf, Outcome>>,
}

impl<'a> Runner<'a> {
    pub fn new(cargo: &'a Cargo) -> Self {
        Self {
            cargo,
            jobs: Jobs::from_env(),
            outcomes: Mutex::default(),
        }
    }

    pub fn run(&self, step: Step) -> Result<()> {
        let mut outcomes = self.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = Arc::clone(outcomes.entry(step.folder.clone()).or_default());
        drop(outcomes);
        outcome.get_or_init(|| self.refresh(step)).clone()
    }

    fn refresh(&self, mut step: Step) -> Result<()> {
        let temporary = self.cargo.folder("tmp")?;
        step.command
            .env("TMPDIR", &temporary)
            .env("TMP", &temporary);
        let inputs = match step.inputs_if_fresh() {
            Some(inputs) => inputs,
            None => self.jobs.run(|| step.execute())?,
        };
        inputs.iter().for_each(|input| self.cargo.watch(input));
        Ok(())
    }
}

impl Step {
    fn inputs_if_fresh(&self) -> Option<BTreeSet<PathBuf>> {
        let stamp = fs::read_to_string(self.folder.join(STAMP)).ok()?;
        let mut inputs: BTreeSet<_> = stamp.lines().skip(1).map(PathBuf::from).collect();
        inputs.extend(self.inputs.iter().cloned());
        let is_complete = self.outputs.iter().all(|output| output.is_file());
        (is_complete && self.stamp(&inputs) == stamp).then_some(inputs)
    }

    fn stamp(&self, inputs: &BTreeSet<PathBuf>) -> String {
        let states: Vec<_> = inputs.iter().map(|input| state(input)).collect();
        let mut stamp = format!("{:x}\n", hash((format!("{:?}", self.command), states)));
        for input in inputs {
            _ = writeln!(stamp, "{}", input.display());
        }
        stamp
    }

    fn execute(&mut self) -> Result<BTreeSet<PathBuf>> {
        // Nothing from an earlier run may pass for a result of this one.
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder).map_err(Error::io("remove", &self.folder))?;
        }
        fs::create_dir_all(&self.folder).map_err(Error::io("create", &self.folder))?;
        let started = SystemTime::now();
        let (purpose, line) = (&self.purpose, command_line(&self.command));
        eprintln!("running: {line}");
        let output = self
            .command
            .stdin(Stdio::null())
            .output()
            .map_err(|cause| {
                let program = self.command.get_program().to_string_lossy();
                Error::new(format!(
                    "cannot {purpose}: `{program}` did not start: {cause}. Is it installed and on \
                 PATH?\n\ncommand: {line}"
                ))
            })?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        let said = format!("{stdout}{}", String::from_utf8_lossy(&output.stderr));
        if !output.status.success() {
            bail!(
                "cannot {purpose} ({}):\n\n{}\n\ncommand: {line}",
                output.status,
                said.trim_end()
            );
        }
        if let Some(missing) = self.outputs.iter().find(|output| !output.is_file()) {
            bail!(
                "cannot {purpose}: the command succeeded but did not write {}\n\n{said}\ncommand: \
                 {line}",
                missing.display()
            );
        }
        eprint!("{said}");
        // Halide repeats a warning for each variant and each argument.
        let warnings = said.lines().filter(|line| line.starts_with("Warning: "));
        for warning in BTreeSet::from_iter(warnings) {
            directive("warning", &format!("{purpose}: {warning}"));
        }

        let mut inputs: BTreeSet<_> = self.inputs.iter().cloned().collect();
        if let Some(discover) = self.discover {
            inputs.extend(discover(&self.folder, &stdout)?);
        }
        // The command may have read a file just before it was saved, so then it must run again.
        let during_run = started..=SystemTime::now();
        if !inputs
            .iter()
            .filter_map(|input| state(input))
            .any(|(time, _)| during_run.contains(&time))
        {
            write(&self.folder.join(STAMP), self.stamp(&inputs))?;
        }
        Ok(inputs)
    }
}

fn state(file: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(file).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// The command as one would type it into a POSIX shell.
fn command_line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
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
