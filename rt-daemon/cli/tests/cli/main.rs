//! The two programs as a player meets them: unprivileged, with an empty home, outside the checkout.

mod config;
mod control;
mod doctor;
mod env;
mod frame_log;
mod games;
mod install;
mod links;
mod loaders;
mod own_files;
mod player;
mod reference;
mod run;
mod status;
mod translators;
