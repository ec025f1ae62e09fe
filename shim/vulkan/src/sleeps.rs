//! The sleeps of `vkLatencySleepNV` that are yet to end. That call returns at once, so a thread
//! takes each wait and then has its semaphore signalled.

use ash::vk;
use heapless::Deque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use vpace_shim_core::Call;
use vpace_shim_runtime::{Worker, lock};

#[derive(Clone, Copy)]
pub struct Sleep {
    pub call: Call,
    pub semaphore: vk::Semaphore,
    pub value: u64,
}

#[derive(Default)]
pub struct Sleeps {
    queue: Mutex<Queue>,
    changed: Condvar,
    pub thread: Worker,
}

#[derive(Default)]
struct Queue {
    /// A sleep stays here until its semaphore has been signalled.
    sleeps: Deque<Sleep, 8>,
    /// A game's thread is ending a sleep itself.
    in_caller: bool,
    closed: bool,
}

impl Sleeps {
    fn once(&self, ready: impl Fn(&Queue) -> bool) -> MutexGuard<'_, Queue> {
        (self.changed.wait_while(lock(&self.queue), |it| !ready(it)))
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `end` unless another sleep is under way: only one thread at a time may signal.
    pub fn if_idle<T>(&self, end: impl FnOnce() -> Option<T>) -> Option<T> {
        let mut queue = lock(&self.queue);
        if !queue.sleeps.is_empty() || std::mem::replace(&mut queue.in_caller, true) {
            return None;
        }
        drop(queue);
        let ended = end();
        let mut queue = lock(&self.queue);
        queue.in_caller = false;
        if queue.closed || !queue.sleeps.is_empty() {
            self.changed.notify_all();
        }
        ended
    }

    /// False if there is no thread to take it.
    pub fn push(&self, sleep: Sleep) -> bool {
        let mut queue = self.once(|it| !it.sleeps.is_full());
        let taken =
            self.thread.is_started() && !queue.closed && queue.sleeps.push_back(sleep).is_ok();
        drop(queue);
        self.changed.notify_all();
        taken
    }

    /// The thread's work, which ends once all sleeps have and the queue is closed.
    pub fn serve(&self, end: impl Fn(Sleep)) {
        let next = || {
            (self
                .once(|it| !it.in_caller && (it.closed || !it.sleeps.is_empty()))
                .sleeps
                .front())
            .copied()
        };
        while let Some(sleep) = next() {
            end(sleep);
            lock(&self.queue).sleeps.pop_front();
            self.changed.notify_all();
        }
    }

    /// For a game that destroys a semaphore without waiting for it.
    pub fn wait_until_unused(&self, semaphore: vk::Semaphore) {
        drop(self.once(|it| it.sleeps.iter().all(|sleep| sleep.semaphore != semaphore)));
    }

    pub fn close(&self) {
        lock(&self.queue).closed = true;
        self.changed.notify_all();
        self.thread.join();
    }
}
