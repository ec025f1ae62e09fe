//! The host API as a C library. The doc comments of its exports become `include/vpace.h`.

// Exporting a symbol is unsafe in itself, and that is all this crate does.
#![allow(unsafe_code)]

mod arguments;
mod environment;
mod host;
mod latch;
mod readings;
mod result;
