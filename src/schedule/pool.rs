//! What the scheduler needs of a thread pool.

/// `Err` holds the code of the first failure, which is not 0.
pub(crate) type Outcome = Result<(), i32>;

/// One thread's part of a loop.
pub(crate) type Task<'a> = dyn Fn(Role) + Sync + 'a;

/// How the thread that runs a [`Task`] relates to the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It runs the first task. This is normally the thread that started the loop.
    Owner,
    /// It has nothing better to do.
    Helper,
    /// It picked the task up while it waited for an unrelated loop, and must soon get back to that.
    Guest,
}

pub(crate) trait Pool: Sync {
    /// How many threads can work at once, the caller's included.
    fn threads(&self) -> usize;

    /// Brings [`threads`](Self::threads) up to date. It may take a lock, so only long loops call it.
    fn recount_threads(&self) {}

    /// Runs `task` `count` times, on as many threads, and waits for all that started. A pool that
    /// fails may leave some out.
    fn run(&self, count: usize, task: &Task) -> Outcome;
}
