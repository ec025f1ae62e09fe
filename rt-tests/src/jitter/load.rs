//! A busy machine: on every CPU, an ordinary thread that churns through memory.

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

/// More than a core's own caches hold, so that whoever wakes finds them cold.
const BYTES: usize = 8 << 20;

/// The load lasts until this is dropped.
pub struct Load {
    stop: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Load {
    pub fn start() -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let start_on = |core| {
            let stop = stop.clone();
            thread::spawn(move || {
                core_affinity::set_for_current(core);
                let mut memory = vec![0u8; BYTES];
                while !stop.load(Relaxed) {
                    black_box(&mut memory).fill(1);
                }
            })
        };
        let cores = core_affinity::get_core_ids().unwrap_or_default();
        let threads = cores.into_iter().map(start_on).collect();
        Self { stop, threads }
    }

    pub fn threads(&self) -> usize {
        self.threads.len()
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}
