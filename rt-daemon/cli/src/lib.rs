//! What the `vpace` and `vpace-daemon` binaries are made of. None of it is an interface: the host
//! API is in `vpace-rt-daemon`.

pub mod commands;
pub mod daemon;
mod desktop;
mod launch;
mod overlay;
