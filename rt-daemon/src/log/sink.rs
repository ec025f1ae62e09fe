//! Where the control thread's lines go: standard error, or logcat on Android.

use super::Level;
use std::fmt::Display;

const MOST_SAID_ONCE: usize = 32;

#[derive(Debug, Default)]
pub struct Sink {
    least: Option<Level>,
    pub dropped: u64,
    said: Vec<String>,
}

impl Sink {
    pub fn new(least: Option<Level>) -> Self {
        Self {
            least,
            ..Self::default()
        }
    }

    pub fn say(&mut self, level: Level, text: impl Display) {
        if Some(level) <= self.least && !write(level, &text) {
            self.dropped += 1;
        }
    }

    pub fn say_once(&mut self, level: Level, line: String) {
        if self.said.len() < MOST_SAID_ONCE && !self.said.contains(&line) {
            self.say(level, &line);
            self.said.push(line);
        }
    }
}

/// Loses the line rather than wait for a pipe that nobody empties.
#[cfg(not(target_os = "android"))]
fn write(_: Level, text: &dyn Display) -> bool {
    use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
    use std::os::fd::AsFd;

    let stderr = std::io::stderr();
    let mut polled = [PollFd::new(stderr.as_fd(), PollFlags::POLLOUT)];
    poll(&mut polled, PollTimeout::ZERO).is_ok()
        && polled[0].revents() == Some(PollFlags::POLLOUT)
        && nix::unistd::write(&stderr, format!("vpace: {text}\n").as_bytes()).is_ok()
}

#[cfg(target_os = "android")]
#[allow(unsafe_code)]
fn write(level: Level, text: &dyn Display) -> bool {
    use std::ffi::{CString, c_char, c_int};

    #[link(name = "log")]
    unsafe extern "C" {
        fn __android_log_write(priority: c_int, tag: *const c_char, text: *const c_char) -> c_int;
    }
    let priority = match level {
        Level::Error => 6,
        Level::Warn => 5,
        Level::Info => 4,
        Level::Debug => 3,
    };
    CString::new(text.to_string()).is_ok_and(|text| {
        // SAFETY: both are C strings that outlive the call.
        unsafe { __android_log_write(priority, c"vpace".as_ptr(), text.as_ptr()) >= 0 }
    })
}
