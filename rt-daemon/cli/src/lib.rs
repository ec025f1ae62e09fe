//! What the `vpace` and `vpace-daemon` binaries are made of. None of it is an interface: the host
//! API is in `vpace-rt-daemon`.

#[doc(hidden)]
pub mod commands;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod daemon;
mod desktop;
mod even;
mod game;
#[doc(hidden)]
pub mod launch;
mod log_file;
mod own_files;
mod rates;
mod terminal;
mod variable;
mod whole_file;
mod xdg;
