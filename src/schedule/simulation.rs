//! A machine with any number of cores and a clock of its own, for tests.
//!
//! Each simulated thread is a real one, but only the one whose time is earliest runs. So the real
//! scheduler runs unchanged, and gives the same result every time.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};

use super::clock::{Clock, Nanos};
use super::pool::{Outcome, Pool, Role, Task};

/// From handing out tasks until the first helper starts.
pub const HANDOVER: Nanos = 1_000;

/// From one helper's start to the next one's.
const LOCK_TIME: Nanos = 250;

/// A thread's time, and a number that breaks ties.
type Turn = (Nanos, usize);

thread_local! {
    static TURN: Cell<Turn> = const { Cell::new((0, 0)) };
}

pub struct Machine {
    cores: usize,
    /// The role of all tasks but the first, or the code with which the pool refuses them.
    pub helpers: Result<Role, i32>,
    runnable: Mutex<BTreeMap<Turn, Thread>>,
    /// How many tasks went to other threads.
    pub woken: AtomicUsize,
    /// The most threads that were runnable at once.
    pub most_at_once: AtomicUsize,
}

impl Machine {
    /// The calling thread is its first.
    pub fn new(cores: usize) -> Self {
        Self {
            cores,
            helpers: Ok(Role::Helper),
            runnable: Mutex::new([(TURN.get(), thread::current())].into()),
            woken: AtomicUsize::new(0),
            most_at_once: AtomicUsize::new(1),
        }
    }

    /// Lets `time` pass for this thread.
    pub fn spend(&self, time: Nanos) {
        let (now, id) = TURN.get();
        self.pass_turn(Some(((now + time, id), thread::current())));
        self.wait_for_turn();
    }

    /// Takes this thread out of the queue, puts `next` in, and wakes whoever is earliest.
    fn pass_turn(&self, next: Option<(Turn, Thread)>) {
        let mut runnable = self.runnable.lock().unwrap();
        runnable.remove(&TURN.get());
        runnable.extend(next);
        runnable.first_key_value().unwrap().1.unpark();
    }

    /// Sleeps until this thread is the earliest, and takes its time from the queue.
    fn wait_for_turn(&self) {
        loop {
            if let Some((&turn, first)) = self.runnable.lock().unwrap().first_key_value()
                && first.id() == thread::current().id()
            {
                return TURN.set(turn);
            }
            thread::park();
        }
    }
}

impl Clock for Machine {
    fn now(&self) -> Nanos {
        TURN.get().0
    }
}

impl Pool for Machine {
    fn threads(&self) -> usize {
        self.cores
    }

    fn run(&self, count: usize, task: &Task) -> Outcome {
        let role = self.helpers?;
        let ((start, owner_id), owner) = (TURN.get(), thread::current());
        let tasks_left = AtomicUsize::new(count);
        // The last to finish makes the owner runnable again.
        let run_task = |role| {
            task(role);
            let is_last = tasks_left.fetch_sub(1, SeqCst) == 1;
            self.pass_turn(is_last.then(|| ((self.now(), owner_id), owner.clone())));
        };
        thread::scope(|scope| {
            for index in 1..count {
                let helper = scope.spawn(|| {
                    self.wait_for_turn();
                    run_task(role);
                });
                let id = self.woken.fetch_add(1, SeqCst) + 1;
                let turn = (start + HANDOVER + LOCK_TIME * (index as Nanos - 1), id);
                let mut runnable = self.runnable.lock().unwrap();
                runnable.insert(turn, helper.thread().clone());
                self.most_at_once.fetch_max(runnable.len(), SeqCst);
            }
            run_task(Role::Owner);
            self.wait_for_turn();
        });
        Ok(())
    }
}
