//! A child that never outlives its test.

use super::patience::{POLL, eventually};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;
use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tempfile::NamedTempFile;

/// A running program, with its output in files. Dropping it kills its whole process group, and
/// prints that output if the test is failing.
pub struct Process {
    child: Child,
    description: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

/// What a process holds.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub descriptors: usize,
    pub threads: usize,
    /// Resident, and not backed by a file.
    pub memory_kib: u64,
}

impl Process {
    /// The child also dies with the thread that calls this, should the test be killed.
    #[allow(unsafe_code)]
    pub fn spawn(command: &mut Command) -> Self {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let description = Vec::from_iter(words.map(|word| word.to_string_lossy())).join(" ");
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let shared = |file: &NamedTempFile| file.as_file().try_clone().unwrap();
        // SAFETY: the closure makes one system call.
        unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?)) };
        let child = (command.process_group(0).stdin(Stdio::piped()))
            .stdout(shared(&stdout))
            .stderr(shared(&stderr))
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start {description}: {error}"));
        Self {
            child,
            description,
            stdout,
            stderr,
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    fn id(&self) -> Pid {
        Pid::from_raw(self.pid() as i32)
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.id(), signal).unwrap();
    }

    pub fn send_line(&self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    pub fn stdout(&self) -> String {
        read(self.stdout.path())
    }

    pub fn stderr(&self) -> String {
        read(self.stderr.path())
    }

    /// Waits until standard error has held `text` this many times.
    #[track_caller]
    pub fn expect_nth(&self, times: usize, text: &str) {
        eventually(&format!("{text:?} on standard error"), || {
            let ended = self.exit_code().is_some();
            let said = self.stderr().matches(text).count() >= times;
            assert!(said || !ended, "it ended without saying {text:?}");
            said.then_some(())
        });
    }

    #[track_caller]
    pub fn expect(&self, text: &str) {
        self.expect_nth(1, text);
    }

    /// As a shell gives it; `None` while it runs. The child stays unreaped until the drop, so that
    /// no other process can take its id.
    pub fn exit_code(&self) -> Option<i32> {
        let flags = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        match waitid(Id::Pid(self.id()), flags).unwrap() {
            WaitStatus::Exited(_, code) => Some(code),
            WaitStatus::Signaled(_, signal, _) => Some(128 + signal as i32),
            _ => None,
        }
    }

    #[track_caller]
    pub fn wait(&self) -> i32 {
        eventually(&format!("the end of {}", self.description), || {
            self.exit_code()
        })
    }

    /// Waits for a successful end.
    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        assert_eq!(self.wait(), 0, "the status of {}", self.description);
        self
    }

    pub fn usage(&self) -> Usage {
        let proc = Path::new("/proc").join(self.pid().to_string());
        let list = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let threads = Vec::from_iter(list(proc.join("task")));
        // A shim's threads have tables of their own.
        let descriptors = (threads
            .iter()
            .flat_map(|thread| list(thread.path().join("fd"))))
        .filter_map(|fd| Some((fd.file_name(), fs::read_link(fd.path()).ok()?)));
        let status = read(&proc.join("status"));
        let memory = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:"));
        Usage {
            descriptors: BTreeSet::from_iter(descriptors).len(),
            threads: threads.len(),
            memory_kib: memory
                .unwrap()
                .trim_end_matches("kB")
                .trim()
                .parse()
                .unwrap(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Asking first lets a server remove its sockets.
        let _ = killpg(self.id(), Signal::SIGTERM);
        for _ in 0..100 {
            if self.exit_code().is_none() {
                std::thread::sleep(POLL);
            }
        }
        let _ = killpg(self.id(), Signal::SIGKILL);
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!(
                "--- {}\n{:.6000}{:.6000}",
                self.description,
                self.stdout(),
                self.stderr()
            );
        }
    }
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into()
}
