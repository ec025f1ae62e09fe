//! A number that only rises, and that threads can wait for.

use std::sync::{Condvar, Mutex};

#[derive(Default)]
pub struct Counter {
    count: Mutex<u64>,
    risen: Condvar,
}

impl Counter {
    pub fn add_one(&self) {
        let mut count = self.count.lock().unwrap();
        *count = count.saturating_add(1);
        self.risen.notify_all();
    }

    /// Ends every wait, now and later.
    pub fn open(&self) {
        *self.count.lock().unwrap() = u64::MAX;
        self.risen.notify_all();
    }

    pub fn wait_for(&self, least: u64) {
        let count = self.count.lock().unwrap();
        drop(self.risen.wait_while(count, |count| *count < least));
    }
}
