//! What the `vpace` and `vpace-daemon` binaries are made of. None of it is an interface: the host
//! API is in `vpace-rt-daemon`.

mod cap;
#[doc(hidden)]
pub mod command;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod daemon;
mod doctor;
mod even;
mod frame_log;
mod game;
mod generation;
mod help;
mod keep;
mod launch;
#[doc(hidden)]
pub mod layer;
mod limiters;
mod log_file;
mod notify;
mod own_files;
mod power;
mod prefer;
mod process;
mod rates;
mod report;
mod run;
mod session;
mod status;
mod terminal;
mod translators;
mod variable;
mod whole_file;
mod xdg;
