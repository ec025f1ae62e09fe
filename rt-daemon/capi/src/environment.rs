//! The variables for a game that a host starts itself.

use crate::arguments::required;
use crate::host::{Handle, with_host};
use crate::result::{Code, fail, guard};
use std::ffi::{CStr, OsStr, OsString, c_char};
use std::os::unix::ffi::OsStrExt;

/// # Safety
/// `list` is NULL, or ends in a NULL after texts that each end in a NUL.
unsafe fn texts<'a>(list: *const *const c_char) -> Option<Vec<&'a [u8]>> {
    // SAFETY: the caller vouches for each entry up to the NULL.
    let text = |at: usize| unsafe { Some(CStr::from_ptr((*list.add(at)).as_ref()?).to_bytes()) };
    (!list.is_null()).then(|| (0..).map_while(text).collect())
}

fn owned(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).into()
}

/// Gives the variables that `vpace run` would set or unset to start a game in this host's session.
///
/// `libraries` is the folder of vpace's libraries, such as /usr/lib/vpace. `command` is the game's
/// argv, or NULL. `environment` is the envp that it would have without vpace; NULL is this
/// process's. Manifests are written into the cache folder that XDG_CACHE_HOME or HOME names there.
///
/// `buffer` gets "NAME=value" for each variable to set and "NAME" for each to unset. Each ends in a
/// NUL, and an empty one ends them. `*size` is its size, and is set to what they take. If that is
/// more, the result is VPACE_ERROR_FULL, and `buffer` is not written to and may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vpace_game_environment(
    host: Option<&Handle>,
    libraries: *const c_char,
    command: *const *const c_char,
    environment: *const *const c_char,
    buffer: *mut c_char,
    size: Option<&mut usize>,
) -> Code {
    guard(|| {
        let size = required("size", size)?;
        // SAFETY: the header's rule for pointers and text.
        let (libraries, command, environment) = unsafe {
            let libraries = CStr::from_ptr(required("libraries", libraries.as_ref())?);
            (
                owned(libraries.to_bytes()),
                texts(command),
                texts(environment),
            )
        };
        let command = Vec::from_iter(command.into_iter().flatten().map(owned));
        let pair = |entry: &[u8]| {
            let at = entry.iter().position(|byte| *byte == b'=')?;
            Some((owned(&entry[..at]), owned(&entry[at + 1..])))
        };
        let inherited: Vec<_> = match environment {
            Some(entries) => entries.into_iter().filter_map(pair).collect(),
            None => std::env::vars_os().collect(),
        };
        let game = with_host(host, |it| {
            it.game_environment(libraries.as_ref(), &command, inherited)
        })?;
        let mut bytes = Vec::new();
        for (name, value) in &game.variables {
            bytes.extend(name.bytes());
            bytes.extend(value.iter().flat_map(|it| [b"=", it.as_bytes()].concat()));
            bytes.push(0);
        }
        bytes.push(0);
        if std::mem::replace(size, bytes.len()) < bytes.len() {
            return Err(fail(
                Code::VPACE_ERROR_FULL,
                format_args!("the variables need a buffer of {size} bytes"),
            ));
        }
        let buffer = required("buffer", std::ptr::NonNull::new(buffer))?;
        // SAFETY: the caller says that it has this much room.
        unsafe {
            buffer
                .cast::<u8>()
                .as_ptr()
                .copy_from(bytes.as_ptr(), bytes.len())
        };
        Ok(())
    })
}
