//! The interfaces of `wire.xml`.
#![allow(unsafe_code, clippy::all, clippy::undocumented_unsafe_blocks)]

use wayland_server::{self, protocol::*};

pub mod __interfaces {
    use wayland_server::protocol::__interfaces::*;
    wayland_scanner::generate_interfaces!("src/panel/wire.xml");
}
use __interfaces::*;

wayland_scanner::generate_server_code!("src/panel/wire.xml");
