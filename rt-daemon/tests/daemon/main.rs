//! The daemon, on its real threads and socket, as hosts and games use it.

mod clients;
mod fed_sources;
mod host_api;
mod namespaces;
mod realtime;
#[path = "../support/mod.rs"]
mod support;
mod x11;
