//! This process's threads, as the kernel shows them.

use std::fs::{read_dir, read_to_string};

pub const DAEMONS: [&str; 4] = [
    "vpace-control",
    "vpace-publish",
    "vpace-select",
    "vpace-vblank",
];

pub struct Thread {
    pub id: i32,
}

impl Thread {
    pub fn all() -> impl Iterator<Item = Self> {
        (read_dir("/proc/self/task").unwrap())
            .map(|entry| entry.unwrap().file_name().to_str().unwrap().parse())
            .map(|id| Self { id: id.unwrap() })
    }

    pub fn named(name: &str) -> Self {
        super::eventually(|| (Self::all().find(|it| it.file("comm").trim() == name)).ok_or(name))
    }

    fn file(&self, name: &str) -> String {
        read_to_string(format!("/proc/self/task/{}/{name}", self.id)).unwrap_or_default()
    }

    /// The value on one line of its `status` file.
    pub fn field(&self, name: &str) -> String {
        let status = self.file("status");
        let line = status.lines().find_map(|line| line.strip_prefix(name));
        line.unwrap().trim_matches([':', ' ', '\t']).into()
    }

    /// How many times it has gone to sleep.
    pub fn wake_ups(&self) -> u64 {
        self.field("voluntary_ctxt_switches").parse().unwrap()
    }

    /// Its policy with the flags, and its real-time priority.
    #[allow(unsafe_code)]
    pub fn scheduling(&self) -> (i32, u32) {
        let mut parameters = libc::sched_param { sched_priority: 0 };
        // SAFETY: the only pointer is to the parameters, which are valid for the call.
        let policy = unsafe {
            libc::sched_getparam(self.id, &mut parameters);
            libc::sched_getscheduler(self.id)
        };
        (policy, parameters.sched_priority as u32)
    }
}

/// Waits for a stretch of 1.2 s, longer than any of the daemon's timers, in which none of its
/// threads woke.
#[track_caller]
pub fn assert_daemon_falls_asleep() {
    let threads = DAEMONS.map(Thread::named);
    let wake_ups = || threads.each_ref().map(Thread::wake_ups);
    super::eventually(|| {
        let before = wake_ups();
        super::sleep_ms(1_200);
        let after = wake_ups();
        (after == before).then_some(()).ok_or((before, after))
    });
}
