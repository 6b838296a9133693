//! Runs work in parallel, within Cargo's job limit.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::{env, thread};

use jobserver::{Acquired, Client, HelperThread};

/// The right to run processes, shared with the rest of the build through Cargo's jobserver.
pub(super) struct Jobs {
    pool: Arc<Pool>,
    jobserver: Option<HelperThread>,
}

#[derive(Default)]
struct Pool {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    /// How many jobs may run without a token: Cargo gives each build script one.
    own: usize,
    tokens: Vec<Acquired>,
    running: usize,
    waiting: usize,
}

impl Pool {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes a change, then hands back to Cargo the tokens that nobody here wants.
    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.lock();
        change(&mut state);
        let wanted = (state.running + state.waiting).saturating_sub(state.own);
        state.tokens.truncate(wanted);
        self.freed.notify_all();
    }
}

impl Jobs {
    pub fn from_env() -> Self {
        let pool = Arc::new(Pool::default());
        let shared = Arc::clone(&pool);
        // SAFETY: Cargo leaves the descriptors that it names open for the whole build script,
        // and the client works on duplicates of them.
        let jobserver = unsafe { Client::from_env() }.and_then(|client| {
            let receive = move |token| shared.update(|state| state.tokens.extend(token));
            client.into_helper_thread(receive).ok()
        });
        let limit = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok());
        pool.lock().own = limit.filter(|_| jobserver.is_none()).unwrap_or(1).max(1);
        Self { pool, jobserver }
    }

    /// Waits for a free job and does `work` in it.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        self.pool.update(|state| state.waiting += 1);
        if let Some(jobserver) = &self.jobserver {
            jobserver.request_token();
        }
        let is_full = |state: &mut State| state.running >= state.own + state.tokens.len();
        let state = self.pool.freed.wait_while(self.pool.lock(), is_full);
        let mut state = state.unwrap_or_else(PoisonError::into_inner);
        state.waiting -= 1;
        state.running += 1;
        drop(state);
        let result = work();
        self.pool.update(|state| state.running -= 1);
        result
    }
}

/// Maps each item on a thread of its own. The threads only wait: for a job, then for a process.
pub(super) fn in_parallel<T: Sync, R: Send>(items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| map(item))).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
