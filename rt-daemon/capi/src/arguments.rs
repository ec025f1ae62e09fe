//! Checks what C passes in, and hands text back.

use crate::result::{Code, Failure, fail};
use std::ffi::{CStr, CString, c_char, c_void};
use std::{fmt::Display, str::FromStr};
use vpace_uapi::PresentMode;

/// In options and vpace_set_container_mode(): leave the mode to the game.
pub const VPACE_MODE_UNSET: u32 = 0;
pub const VPACE_MODE_FIFO: u32 = 1;
pub const VPACE_MODE_RELAXED: u32 = 2;
pub const VPACE_MODE_MAILBOX: u32 = 3;
pub const VPACE_MODE_IMMEDIATE: u32 = 4;

/// Is given text that lasts until it returns, and the `user` pointer that was passed with it.
pub type TextFn = Option<extern "C" fn(user: *mut c_void, text: *const c_char)>;

pub fn required<T>(name: &str, pointer: Option<T>) -> Result<T, Failure> {
    pointer.ok_or_else(|| fail(Code::VPACE_ERROR_NULL, format_args!("{name} is NULL")))
}

pub fn invalid(name: &str, value: impl std::fmt::Debug, allowed: impl Display) -> Failure {
    let why = format_args!("invalid {name} {value:?}: {allowed}");
    fail(Code::VPACE_ERROR_INVALID, why)
}

/// `None` for NULL.
///
/// # Safety
/// `text` is NULL or ends in a NUL.
pub unsafe fn parse<T>(name: &str, text: *const c_char) -> Result<Option<T>, Failure>
where
    T: FromStr<Err: Display>,
{
    if text.is_null() {
        return Ok(None);
    }
    // SAFETY: it is not NULL, so the caller vouches for it.
    let text = unsafe { CStr::from_ptr(text) }.to_string_lossy();
    (text.parse().map(Some)).map_err(|allowed| invalid(name, text, allowed))
}

pub fn present_mode(mode: u32) -> Result<Option<PresentMode>, Failure> {
    Ok(Some(match mode {
        VPACE_MODE_UNSET => return Ok(None),
        VPACE_MODE_FIFO => PresentMode::Fifo,
        VPACE_MODE_RELAXED => PresentMode::Relaxed,
        VPACE_MODE_MAILBOX => PresentMode::Mailbox,
        VPACE_MODE_IMMEDIATE => PresentMode::Immediate,
        _ => return Err(invalid("mode", mode, "give one of VPACE_MODE_*")),
    }))
}

/// The callback `name`, as a closure.
pub fn text_sink(
    name: &str,
    callback: TextFn,
    user: *mut c_void,
) -> Result<impl Fn(&dyn Display), Failure> {
    let callback = required(name, callback)?;
    Ok(move |text: &dyn Display| {
        let text = CString::new(text.to_string()).expect("users' text in it is escaped");
        callback(user, text.as_ptr());
    })
}
