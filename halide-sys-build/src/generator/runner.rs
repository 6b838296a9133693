//! Runs steps in parallel, within Cargo's job limit, and stops at the first that fails.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, thread};

use jobserver::{Acquired, Client, HelperThread};

use super::step::{Started, Step};
use crate::cargo::Cargo;
use crate::error::{Error, Result};

/// How often to look whether a process has ended.
const POLL: Duration = Duration::from_millis(2);

pub(crate) struct Runner<'a> {
    cargo: &'a Cargo,
    /// Earlier ones start first.
    waiting: Vec<Step>,
    running: Vec<(Step, Started)>,
}

impl<'a> Runner<'a> {
    pub fn new(cargo: &'a Cargo) -> Self {
        Self {
            cargo,
            waiting: Vec::new(),
            running: Vec::new(),
        }
    }

    /// Adds a step that reads no outputs but those of earlier ones. One that several generators
    /// need is added once.
    pub fn add(&mut self, step: Step) {
        if !self.waiting.iter().any(|it| it.folder == step.folder) {
            self.waiting.push(step);
        }
    }

    /// Runs each step that is out of date.
    pub fn run(mut self) -> Result<()> {
        let mut jobs = Jobs::from_env();
        while !(self.waiting.is_empty() && self.running.is_empty()) {
            let is_full = self.start_ready(jobs.available())?;
            if is_full {
                jobs.request();
            } else {
                jobs.keep_for(self.running.len());
            }
            if !self.reap()? && !self.running.is_empty() {
                thread::sleep(POLL);
            }
        }
        Ok(())
    }

    /// Starts steps until `limit` are running. Returns whether it stopped for that reason.
    fn start_ready(&mut self, limit: usize) -> Result<bool> {
        let mut index = 0;
        while let Some(step) = self.waiting.get(index) {
            let running = self.running.iter().map(|(step, _)| step);
            let mut unfinished = running.chain(&self.waiting[..index]);
            if unfinished.any(|other| step.follows(other)) {
                index += 1;
            } else if let Some(inputs) = step.inputs_if_fresh() {
                let step = self.waiting.remove(index);
                self.report(&step, &inputs);
            } else if self.running.len() < limit {
                let mut step = self.waiting.remove(index);
                let started = step.start()?;
                self.running.push((step, started));
            } else {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Finishes a step whose process has ended. Returns whether there was one.
    fn reap(&mut self) -> Result<bool> {
        for (index, (step, started)) in self.running.iter_mut().enumerate() {
            let status = started.child.try_wait();
            let Some(status) = status.map_err(Error::io("wait for", &step.folder))? else {
                continue;
            };
            let (step, started) = self.running.swap_remove(index);
            let (line, printed) = (step.command_line(), step.printed());
            self.cargo.log(&format!("running: {line}\n{printed}"));
            match step.finish(&started, status) {
                Ok(inputs) => self.report(&step, &inputs),
                Err(_) if step.is_optional => {}
                Err(error) => return Err(error),
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn report(&self, step: &Step, inputs: &BTreeSet<PathBuf>) {
        inputs.iter().for_each(|input| self.cargo.watch(input));
        let printed = step.printed();
        for warning in printed.lines().filter(|it| it.starts_with("Warning: ")) {
            let purpose = &step.purpose;
            self.cargo.tell("warning", &format!("{purpose}: {warning}"));
        }
    }
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        for (_, started) in &mut self.running {
            _ = started.child.kill();
            _ = started.child.wait();
        }
    }
}

fn jobserver() -> Option<&'static Client> {
    static CLIENT: OnceLock<Option<Client>> = OnceLock::new();
    // SAFETY: Cargo leaves the descriptors that it names open for the whole build script,
    // and the client works on duplicates of them.
    CLIENT
        .get_or_init(|| unsafe { Client::from_env() })
        .as_ref()
}

/// Lets `command` run processes within Cargo's job limit.
pub(crate) fn share_jobs(command: &mut Command) {
    if let Some(client) = jobserver() {
        client.configure(command);
    }
}

/// The right to run processes, shared with the rest of the build through Cargo's jobserver.
struct Jobs {
    /// How many may run without a token: Cargo gives each build script one.
    own: usize,
    tokens: Vec<Acquired>,
    jobserver: Option<HelperThread>,
    granted: Receiver<Acquired>,
    has_requested: bool,
}

impl Jobs {
    fn from_env() -> Self {
        let (sender, granted) = mpsc::channel();
        let jobserver = jobserver().and_then(|client| {
            let forward = move |token: std::io::Result<Acquired>| {
                if let Ok(token) = token {
                    _ = sender.send(token);
                }
            };
            client.clone().into_helper_thread(forward).ok()
        });
        // Without a jobserver, Cargo's number of jobs is the limit.
        let limit = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
        Self {
            own: limit.filter(|_| jobserver.is_none()).unwrap_or(1).max(1),
            tokens: Vec::new(),
            jobserver,
            granted,
            has_requested: false,
        }
    }

    fn available(&mut self) -> usize {
        if let Ok(token) = self.granted.try_recv() {
            self.tokens.push(token);
            self.has_requested = false;
        }
        self.own + self.tokens.len()
    }

    /// Asks for one more token, unless that has been done.
    fn request(&mut self) {
        if let (Some(jobserver), false) = (&self.jobserver, self.has_requested) {
            jobserver.request_token();
            self.has_requested = true;
        }
    }

    /// Hands back the tokens that `processes` do not need.
    fn keep_for(&mut self, processes: usize) {
        self.tokens.truncate(processes.saturating_sub(self.own));
    }
}
