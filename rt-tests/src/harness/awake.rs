//! Most of a virtual machine's noise is a processor waking from idle, so timed tests keep them all busy.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};
use thread_priority::{
    NormalThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy,
    set_thread_priority_and_policy, thread_native_id,
};

/// A core that is lost for this long can cost a frame its vblank.
const STALL: Duration = Duration::from_millis(2);

static CURRENT: Mutex<Weak<Awake>> = Mutex::new(Weak::new());

/// While one exists, a thread of the lowest priority spins on each core. Never use it where
/// wake-ups or CPU time are measured.
pub struct Awake(Arc<Shared>);

#[derive(Default)]
struct Shared {
    stop: AtomicBool,
    stalls: AtomicU64,
}

impl Awake {
    /// The process has one set of such threads, however often this is called.
    pub fn keep() -> Arc<Self> {
        let mut current = CURRENT.lock().unwrap();
        current.upgrade().unwrap_or_else(|| {
            let awake = Arc::new(Self(Arc::default()));
            for core in core_affinity::get_core_ids().expect("the cores can be listed") {
                let shared = awake.0.clone();
                std::thread::spawn(move || spin(core, &shared));
            }
            *current = Arc::downgrade(&awake);
            awake
        })
    }

    /// How often a hypervisor or another program has taken a core for 2 ms or more.
    pub fn stalls(&self) -> u64 {
        self.0.stalls.load(Relaxed)
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        self.0.stop.store(true, Relaxed);
    }
}

fn spin(core: core_affinity::CoreId, shared: &Shared) {
    let idle = ThreadSchedulePolicy::Normal(NormalThreadSchedulePolicy::Idle);
    set_thread_priority_and_policy(thread_native_id(), ThreadPriority::Min, idle)
        .expect("any thread may lower itself");
    core_affinity::set_for_current(core);
    let mut last = Instant::now();
    while !shared.stop.load(Relaxed) {
        // Other sessions have scheduling groups of their own, in which a low priority counts for nothing.
        std::thread::yield_now();
        let now = Instant::now();
        if now - std::mem::replace(&mut last, now) >= STALL {
            shared.stalls.fetch_add(1, Relaxed);
        }
    }
}
