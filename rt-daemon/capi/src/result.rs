//! Result codes, the message that goes with them, and the wall that keeps panics out of C.

use std::cell::RefCell;
use std::ffi::c_char;
use std::fmt::{Display, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use vpace_rt_daemon::{Error, FeedError};

/// Errors are negative. A later release may add some.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(non_camel_case_types)]
pub enum Code {
    VPACE_OK = 0,
    /// Not an error: there is nothing to give yet.
    VPACE_NONE = 1,
    VPACE_ERROR_NULL = -1,
    /// A value is out of range.
    VPACE_ERROR_INVALID = -2,
    /// The call came after vpace_stop(), or does not go with how the daemon was started.
    VPACE_ERROR_ORDER = -3,
    /// A time runs backwards, or is not on CLOCK_MONOTONIC.
    VPACE_ERROR_TIME = -4,
    /// No display has this period.
    VPACE_ERROR_PERIOD = -5,
    /// The source that was named cannot be opened.
    VPACE_ERROR_SOURCE = -6,
    /// Real-time priority was required and is not to be had.
    VPACE_ERROR_REALTIME = -7,
    VPACE_ERROR_ALREADY_RUNNING = -8,
    /// There is no daemon, or it has gone.
    VPACE_ERROR_NOT_RUNNING = -9,
    VPACE_ERROR_UNRESPONSIVE = -10,
    /// The latch has no room for another commit, or a buffer none for what it is to hold.
    VPACE_ERROR_FULL = -11,
    /// A system call failed, or the daemon is of a release that does not understand the call.
    VPACE_ERROR_SYSTEM = -12,
    /// A bug in vpace.
    VPACE_ERROR_INTERNAL = -13,
}

/// Proof that the code's message has been stored.
#[derive(Debug)]
pub struct Failure(Code);

thread_local! {
    /// Of fixed size, so that a failure on a compositor's real-time thread allocates nothing.
    static MESSAGE: RefCell<heapless::String<512>> = const { RefCell::new(heapless::String::new()) };
}

/// Keeps as much of a message as fits.
struct Cut<'a>(&'a mut heapless::String<512>);

impl Write for Cut<'_> {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        (text.chars().try_for_each(|next| self.0.push(next))).map_err(|_| std::fmt::Error)
    }
}

pub fn fail(code: Code, why: impl Display) -> Failure {
    MESSAGE.with_borrow_mut(|message| {
        message.clear();
        let _ = write!(Cut(message), "{why}");
        while message.push('\0').is_err() {
            message.pop();
        }
    });
    Failure(code)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Feed(FeedError::OtherSource) => Code::VPACE_ERROR_ORDER,
            Error::Feed(FeedError::Period { .. }) => Code::VPACE_ERROR_PERIOD,
            Error::Feed(FeedError::Backwards { .. } | FeedError::Clock { .. }) => {
                Code::VPACE_ERROR_TIME
            }
            Error::Invalid(_) | Error::Feed(_) => Code::VPACE_ERROR_INVALID,
            Error::Source { .. } => Code::VPACE_ERROR_SOURCE,
            Error::Realtime(_) => Code::VPACE_ERROR_REALTIME,
            Error::AlreadyRunning(_) => Code::VPACE_ERROR_ALREADY_RUNNING,
            Error::NotRunning(_) | Error::Stopped => Code::VPACE_ERROR_NOT_RUNNING,
            Error::Unresponsive => Code::VPACE_ERROR_UNRESPONSIVE,
            _ => Code::VPACE_ERROR_SYSTEM,
        };
        fail(code, error)
    }
}

/// Runs the body of an export that may have nothing to give, which it says with `None`.
pub fn guard_optional(body: impl FnOnce() -> Result<Option<()>, Failure>) -> Code {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| {
        let why = "vpace panicked, and said where on standard error";
        Err(fail(Code::VPACE_ERROR_INTERNAL, why))
    });
    match result {
        Ok(Some(())) => Code::VPACE_OK,
        Ok(None) => Code::VPACE_NONE,
        Err(Failure(code)) => code,
    }
}

/// Runs the body of an export.
pub fn guard(body: impl FnOnce() -> Result<(), Failure>) -> Code {
    guard_optional(|| body().map(Some))
}

/// One line on why this thread's last failed call failed; empty before any has. It is valid on
/// this thread until the next failure.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_last_error() -> *const c_char {
    MESSAGE.with_borrow(|message| match message.is_empty() {
        true => c"".as_ptr(),
        false => message.as_ptr().cast(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_error() -> String {
        // SAFETY: the pointer is to this thread's message, which ends in a NUL.
        let message = unsafe { std::ffi::CStr::from_ptr(vpace_last_error()) };
        message.to_str().unwrap().to_owned()
    }

    #[test]
    fn a_panic_becomes_a_code_and_a_message() {
        assert_eq!(last_error(), "");
        assert_eq!(guard(|| panic!("on purpose")), Code::VPACE_ERROR_INTERNAL);
        assert!(last_error().contains("panicked"));
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        fail(Code::VPACE_ERROR_INVALID, "é".repeat(1000));
        assert_eq!(last_error(), "é".repeat(255));
    }
}
