//! A thread's scheduling: what is asked for, and what the system grants.

#![allow(unsafe_code)]

use crate::Error;
use core_affinity::CoreId;
use nix::sys::resource::{Resource, getrlimit};
use rustix::process::{getpriority_process, setpriority_process};
use thread_priority::{
    RealtimeThreadSchedulePolicy, ThreadPriority, ThreadSchedulePolicy,
    set_thread_priority_and_policy, thread_native_id,
};

pub const PRIORITIES: std::ops::RangeInclusive<u32> = 2..=99;

/// Android's libc crate has no name for these.
const SCHED_OTHER: i32 = 0;
const SCHED_RESET_ON_FORK: i32 = 0x4000_0000;

/// A priority and a CPU that have been checked to exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    priority: u32,
    cpu: Option<usize>,
}

/// What a thread really got, as read back from the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grant {
    /// Its `SCHED_FIFO` priority.
    pub priority: Option<u32>,
    pub nice: i32,
    pub cpu: Option<usize>,
    pub stack_locked: bool,
}

impl Placement {
    /// The vblank thread's. With no `cpu` it takes the last, as the first gets most interrupts.
    pub fn new(priority: u32, cpu: Option<usize>) -> Result<Self, Error> {
        if !PRIORITIES.contains(&priority) {
            let (least, most) = PRIORITIES.into_inner();
            return Err(Error::Invalid(format!(
                "invalid priority {priority}: use {least} to {most}"
            )));
        }
        let cores = core_affinity::get_core_ids().unwrap_or_default();
        let allowed: Vec<usize> = cores.iter().map(|core| core.id).collect();
        // `core_affinity` aborts the process on a CPU that is out of range.
        if let Some(cpu) = cpu.filter(|cpu| !allowed.contains(cpu)) {
            return Err(Error::Invalid(format!(
                "invalid CPU {cpu}: this process may use {allowed:?}"
            )));
        }
        let cpu = cpu.or(allowed.last().copied());
        Ok(Self { priority, cpu })
    }

    /// The publish thread's: one step below what the vblank thread got, and on its CPU, which is
    /// awake already. Waking another takes longer than all the rest of a sample's way.
    pub fn below(self, vblank: &Grant) -> Self {
        let priority = (vblank.priority.unwrap_or(self.priority) - 1).max(1);
        Self {
            priority,
            cpu: vblank.cpu,
        }
    }

    /// Gives the calling thread as much of this as it may have. No child of its inherits any.
    pub(super) fn take(self, stack_locked: bool) -> Grant {
        let cpu = (self.cpu).filter(|&id| core_affinity::set_for_current(CoreId { id }));
        let allowance = getrlimit(Resource::RLIMIT_RTPRIO).map_or(0, |(soft, _)| soft.min(99));
        if !take_fifo(self.priority) && !take_fifo(self.priority.min(allowance as u32)) {
            take_best_nice();
        }
        Grant {
            priority: fifo_priority(),
            nice: getpriority_process(None).unwrap_or(0),
            cpu,
            stack_locked,
        }
    }
}

fn take_fifo(priority: u32) -> bool {
    let fifo = ThreadSchedulePolicy::Realtime(RealtimeThreadSchedulePolicy::Fifo);
    let Ok(value) = (priority as u8).try_into() else {
        return false;
    };
    let level = ThreadPriority::Crossplatform(value);
    // `thread_priority` cannot add the flag.
    set_thread_priority_and_policy(thread_native_id(), level, fifo).is_ok()
        && set_policy(libc::SCHED_FIFO | SCHED_RESET_ON_FORK, priority)
}

fn take_best_nice() {
    set_policy(SCHED_OTHER | SCHED_RESET_ON_FORK, 0);
    // Linux keeps a nice level for each thread.
    let now = getpriority_process(None).unwrap_or(0);
    (-20..now).find(|&nice| setpriority_process(None, nice).is_ok());
}

/// For a thread that a real-time thread of a host has started.
pub(super) fn drop_realtime() {
    if matches!(policy(), libc::SCHED_FIFO | libc::SCHED_RR) {
        set_policy(SCHED_OTHER, 0);
    }
}

fn set_policy(policy: i32, priority: u32) -> bool {
    let sched_priority = priority as i32;
    // SAFETY: the parameters are valid for the call. With 0, Linux acts on the calling thread.
    unsafe { libc::sched_setscheduler(0, policy, &libc::sched_param { sched_priority }) == 0 }
}

fn policy() -> i32 {
    // SAFETY: it takes no pointer.
    unsafe { libc::sched_getscheduler(0) }
}

fn fifo_priority() -> Option<u32> {
    let mut parameters = libc::sched_param { sched_priority: 0 };
    // SAFETY: the parameters are valid for the call.
    let read = unsafe { libc::sched_getparam(0, &mut parameters) } == 0;
    (read && policy() == libc::SCHED_FIFO | SCHED_RESET_ON_FORK)
        .then_some(parameters.sched_priority as u32)
}
