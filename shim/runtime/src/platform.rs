//! What being a guest in someone else's process takes: threads, messages, exit and fork.

#![allow(unsafe_code)]

use nix::sys::signal::{SigSet, SigmaskHow};
use std::ffi::OsString;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::thread::{Builder, JoinHandle, Thread};

/// Keeps a panic from crossing into C: `None` if `work` panics.
#[inline(always)]
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// A panic under one lock must not spread to everyone who takes it later.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells the game's living threads apart.
#[inline]
pub fn thread_id() -> usize {
    // SAFETY: it cannot fail. Unlike a thread-local of a loaded library, it touches no cold memory.
    unsafe { libc::pthread_self() as usize }
}

/// Tells a forked child, which has its parent's memory but none of its threads, without a system call.
#[derive(Clone, Copy, PartialEq)]
pub struct Process(u32);

impl Process {
    #[inline]
    pub fn this() -> Self {
        static FORKS: AtomicU32 = AtomicU32::new(0);
        static COUNTING: Once = Once::new();
        extern "C" fn in_child() {
            FORKS.fetch_add(1, Relaxed);
        }
        // SAFETY: the handler only counts, and the library is never unloaded.
        COUNTING.call_once(|| unsafe {
            libc::pthread_atfork(None, None, Some(in_child));
        });
        Self(FORKS.load(Relaxed))
    }
}

/// A thread that must end before the object that it serves.
#[derive(Default)]
pub struct Worker {
    started: OnceLock<(Thread, Process)>,
    handle: Mutex<Option<JoinHandle<()>>>,
}

impl Worker {
    /// False if there is no thread to be had.
    pub fn start(&self, name: &str, work: impl FnOnce() + Send + 'static) -> bool {
        spawn(name, work).is_ok_and(|handle| {
            let started = (handle.thread().clone(), Process::this());
            *lock(&self.handle) = Some(handle);
            self.started.set(started).is_ok()
        })
    }

    pub fn is_started(&self) -> bool {
        self.started.get().is_some()
    }

    pub fn unpark(&self) {
        self.started.get().inspect(|started| started.0.unpark());
    }

    /// For a thread that has been told to end. False in a forked child.
    pub fn join(&self) -> bool {
        let handle = lock(&self.handle).take();
        if (self.started.get()).is_some_and(|started| started.1 != Process::this()) {
            std::mem::forget(handle);
            return false;
        }
        self.unpark();
        let _ = handle.map(JoinHandle::join);
        true
    }
}

/// Starts a thread on which none of the game's signal handlers run, and whose writes to a closed
/// pipe or past a size limit fail instead of killing the game.
pub fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    // SAFETY: the set is filled in.
    let blocked = unsafe { SigSet::from_sigset_t_unchecked(crate::shield::FROM_OUTSIDE) };
    let games_mask = blocked.thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    let thread = Builder::new().name(name.into()).spawn(work);
    games_mask.thread_set_mask()?;
    thread
}

/// Shows the user one line. It can block, so it is for helper threads.
pub fn say(line: &str) {
    #[cfg(target_os = "android")]
    android::log(line);
    // One write, so that the game's own output cannot split the line.
    let _ = io::Write::write_all(&mut io::stderr(), format!("vpace: {line}\n").as_bytes());
}

/// A setting by its variable's name. On Android, where an app's environment is hard to set, the
/// matching `debug.vpace.*` property wins.
pub fn variable(name: &str) -> Option<OsString> {
    #[cfg(target_os = "android")]
    if let Some(value) = property_for(name).and_then(android::property) {
        return Some(value.into());
    }
    std::env::var_os(name)
}

#[cfg(any(target_os = "android", test))]
fn property_for(variable: &str) -> Option<String> {
    let name = variable.strip_prefix("VPACE_")?;
    Some(format!("debug.vpace.{}", name.to_ascii_lowercase()))
}

/// The executable's file name. Wine puts the `.exe`, with its Windows path, first on the command line.
pub fn game_name() -> String {
    file_name(&std::fs::read("/proc/self/cmdline").unwrap_or_default())
}

fn file_name(command_line: &[u8]) -> String {
    let program = command_line
        .split(|&byte| byte == 0)
        .next()
        .unwrap_or_default();
    let name = program.rsplit(|byte| b"/\\".contains(byte)).next();
    String::from_utf8_lossy(name.unwrap_or_default()).into_owned()
}

/// Has `work` run when the game exits.
pub fn at_exit(work: extern "C" fn()) {
    // SAFETY: the library is never unloaded.
    unsafe { libc::atexit(work) };
}

#[cfg(target_os = "android")]
mod android {
    use std::ffi::{CStr, CString, c_char, c_int};

    #[link(name = "log")]
    unsafe extern "C" {
        fn __android_log_write(priority: c_int, tag: *const c_char, text: *const c_char) -> c_int;
    }

    pub fn log(line: &str) {
        const INFO: c_int = 4;
        let text = CString::new(line).unwrap_or_default();
        // SAFETY: both are C strings that outlive the call.
        unsafe { __android_log_write(INFO, c"vpace".as_ptr(), text.as_ptr()) };
    }

    pub fn property(name: String) -> Option<String> {
        let name = CString::new(name).ok()?;
        let mut value = [0u8; libc::PROP_VALUE_MAX as usize];
        // SAFETY: the name is a C string, and the buffer has the size that the call demands.
        unsafe { libc::__system_property_get(name.as_ptr(), value.as_mut_ptr().cast()) };
        let value = CStr::from_bytes_until_nul(&value).ok()?;
        (!value.is_empty()).then(|| value.to_string_lossy().into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use nix::sys::signal::Signal;

    #[test]
    fn the_game_is_named_after_its_executable() {
        assert_eq!(file_name(b"/usr/bin/vkcube\0--c\0a/b\0"), "vkcube");
        assert_eq!(file_name(b"Z:\\games\\Far Away\\Game.exe\0"), "Game.exe");
    }

    #[test]
    fn only_our_own_variables_have_properties() {
        assert_eq!(
            property_for("VPACE_FRAME_LOG").unwrap(),
            "debug.vpace.frame_log"
        );
        assert_eq!(property_for("MESA_VK_WSI_PRESENT_MODE"), None);
    }

    #[test]
    fn helpers_take_no_signals_and_the_caller_keeps_its_mask() {
        let mask = spawn("test", SigSet::thread_get_mask)
            .unwrap()
            .join()
            .unwrap()
            .unwrap();
        assert!(mask.contains(Signal::SIGPIPE) && !mask.contains(Signal::SIGSEGV));
        assert!(!SigSet::thread_get_mask().unwrap().contains(Signal::SIGPIPE));
    }
}
