//! Settings from the environment.

use crate::desktop::terminal::say;
use std::fmt::Display;
use std::str::FromStr;
use vpace_rt_daemon::files::xdg;

/// A variable's value. A bad one is reported and ignored, as the layer would.
pub fn parsed<T: FromStr<Err: Display>>(name: &str) -> Option<T> {
    let value = xdg::variable(name)?;
    (value.to_string_lossy().parse())
        .inspect_err(|allowed| say!("ignoring {name}={value:?}: {allowed}"))
        .ok()
}
