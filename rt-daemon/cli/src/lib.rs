//! What the `vpace` and `vpace-daemon` binaries are made of.

pub mod report;
