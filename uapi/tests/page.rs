//! The page between real processes: a reader that may make no syscall, and a writer that is
//! stopped or killed wherever it happens to be.

// seccompiler builds filters only for these targets.
#![cfg(all(target_os = "linux", target_pointer_width = "64"))]
#![allow(unsafe_code)]

use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{ForkResult, Pid, fork};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use std::{fs::File, os::unix::fs::FileExt, thread::sleep, time::Duration};
use vpace_uapi::os::Mapping;
use vpace_uapi::page::{Page, Writer};
use vpace_uapi::{Grid, Instant, Limiter, Record, Span, VsyncNote};

const TORN: i32 = 1;
const WENT_BACK: i32 = 2;
const NOT_CONFINED: i32 = 3;

/// A record that carries `number` from its first words to its last.
fn record(number: u64) -> Record {
    let time = Instant::from_ns(number);
    let period = Span::from_ns(1_000_000 + (number % 1_000_000) as i64);
    Record {
        note: Grid::new(time, period).map(|vblanks| VsyncNote {
            vblanks,
            stamp_lead: None,
            generation_lead: Span::ZERO,
        }),
        expires: time,
        nominal_period: Some(period),
        limiter: Limiter::Engaged {
            target_fps: number as u32 | 1 << 31,
        },
        ..Record::default()
    }
}

/// The record's number, unless it is torn.
fn number(read: Record) -> Option<u64> {
    Some(read.expires.as_ns()).filter(|&number| read == record(number))
}

/// A forked process, killed when this is dropped.
struct Child(Option<Pid>);

impl Child {
    /// `body` must neither allocate nor lock: other threads may hold the locks at the fork.
    fn run(body: impl FnOnce() -> i32) -> Self {
        // SAFETY: the child runs only `body`, and leaves without unwinding or running handlers.
        match unsafe { fork() }.unwrap() {
            ForkResult::Parent { child } => Self(Some(child)),
            // SAFETY: as above.
            ForkResult::Child => unsafe { libc::_exit(body()) },
        }
    }

    fn stop(&self) {
        kill(self.0.unwrap(), Signal::SIGSTOP).unwrap();
        waitpid(self.0, Some(WaitPidFlag::WUNTRACED)).unwrap();
    }

    fn resume(&self) {
        kill(self.0.unwrap(), Signal::SIGCONT).unwrap();
    }

    fn wait(mut self) -> WaitStatus {
        waitpid(self.0.take(), None).unwrap()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(pid) = self.0 {
            let _ = kill(pid, Signal::SIGKILL);
            let _ = waitpid(pid, None);
        }
    }
}

/// A process that publishes as fast as it can, the page's read-only mapping, and its file.
fn busy_writer() -> (Child, Mapping, File) {
    let (mapping, fd) = Mapping::create().unwrap();
    let mut writer = Writer::new(mapping);
    writer.publish(&record(1));
    let page = Mapping::open(fd.try_clone().unwrap()).unwrap();
    let child = Child::run(move || {
        (2..u64::MAX).for_each(|number| writer.publish(&record(number)));
        0
    });
    (child, page, fd.into())
}

/// Runs `body` in a process that the kernel kills at any syscall but its exit.
fn confined(body: impl FnOnce() -> i32) -> WaitStatus {
    let allowed = [(libc::SYS_exit_group, vec![])].into();
    let arch = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new(
        allowed,
        SeccompAction::KillProcess,
        SeccompAction::Allow,
        arch,
    );
    let program = BpfProgram::try_from(filter.unwrap()).unwrap();
    nix::sys::resource::setrlimit(nix::sys::resource::Resource::RLIMIT_CORE, 0, 0).unwrap();
    Child::run(|| seccompiler::apply_filter(&program).map_or(NOT_CONFINED, |()| body())).wait()
}

/// At least a million reads, and as many more as it takes to see the writer at work.
fn read_a_million_times(page: &Page) -> i32 {
    let (mut reads, mut changes, mut last) = (0u64, 0, 0);
    while reads < 1_000_000 || changes < 100 {
        let Some(read) = page.read() else { continue };
        match number(read) {
            None => return TORN,
            Some(number) if number < last => return WENT_BACK,
            Some(number) => {
                changes += u32::from(number > last);
                last = number;
            }
        }
        reads += 1;
    }
    0
}

#[test]
fn a_million_reads_against_a_busy_writer_make_no_syscall_and_are_never_torn() {
    let (_writer, page, _) = busy_writer();
    let status = confined(|| read_a_million_times(&page));
    assert!(matches!(status, WaitStatus::Exited(_, 0)), "{status:?}");
}

#[test]
fn the_confinement_catches_a_syscall() {
    let status = confined(|| nix::unistd::getppid().as_raw());
    let caught = matches!(status, WaitStatus::Signaled(_, Signal::SIGSYS, _));
    assert!(caught, "{status:?}");
}

/// Whether the slot after the head holds words of the next record, which is not yet published.
fn is_in_mid_write(file: &File, published: u64) -> bool {
    let mut anchor = [0; 8];
    let slot = 128 + (published + 1) % 8 * 64;
    file.read_exact_at(&mut anchor, slot + 8).unwrap();
    u64::from_le_bytes(anchor) == published + 1
}

#[test]
fn a_writer_stopped_or_killed_in_mid_write_leaves_a_whole_record() {
    let (writer, page, file) = busy_writer();
    let read = || number(page.read().expect("a still writer laps nobody")).expect("torn record");
    let mut caught = 0;
    for _ in 0..20_000 {
        sleep(Duration::from_micros(100));
        writer.stop();
        let published = read();
        caught += u32::from(is_in_mid_write(&file, published));
        if caught == 5 {
            drop(writer);
            assert_eq!(read(), published);
            return;
        }
        writer.resume();
    }
    panic!("the writer was caught in mid-write only {caught} times");
}
