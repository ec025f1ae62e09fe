//! Reads the hold's switches from this process's environment and Android's properties.

use super::{BadSwitch, Hold, Origin};

impl Hold {
    /// [`Hold::resolve`] on the real switches. Call it once, at start.
    pub fn from_system(daemon_attached: bool, complain: impl FnMut(BadSwitch)) -> Self {
        let look_up = |origin, name: &str| match origin {
            Origin::Variable => Some(std::env::var_os(name)?.to_string_lossy().into_owned()),
            #[cfg(target_os = "android")]
            Origin::Property => property(name),
            _ => None,
        };
        Self::resolve(daemon_attached, look_up, complain)
    }
}

#[cfg(target_os = "android")]
#[allow(unsafe_code)]
fn property(name: &str) -> Option<String> {
    use nix::libc::{__system_property_get, PROP_VALUE_MAX};
    let name = std::ffi::CString::new(name).ok()?;
    let mut value = [0u8; PROP_VALUE_MAX as usize];
    // SAFETY: `name` ends in a NUL, and the call writes at most PROP_VALUE_MAX bytes.
    let length = unsafe { __system_property_get(name.as_ptr(), value.as_mut_ptr().cast()) };
    let value = value.get(..usize::try_from(length).ok()?)?;
    Some(String::from_utf8_lossy(value).into_owned())
}
