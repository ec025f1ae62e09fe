//! What the `vpace` and `vpace-daemon` binaries are made of. None of it is an interface: the host
//! API is in `vpace-rt-daemon`.

#[doc(hidden)]
pub mod command;
#[doc(hidden)]
pub mod config;
mod control;
#[doc(hidden)]
pub mod daemon;
mod doctor;
mod even;
mod game;
mod help;
mod launch;
#[doc(hidden)]
pub mod layer;
mod own_files;
mod process;
#[doc(hidden)]
pub mod report;
mod run;
mod session;
mod status;
mod terminal;
mod translators;
mod variable;
mod xdg;
