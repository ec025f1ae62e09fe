//! A C host and a Rust host of 0.1.0, on today's libraries.

#[path = "kept/host.rs"]
mod host;

use crate::kept;
use std::process::Command;
use vpace_rt_tests::harness::{Bed, Process, built};
use vpace_uapi::Span;

#[test]
fn its_rust_host_compiles_and_runs() {
    let bed = Bed::new();
    let found = host::run(bed.session()).unwrap();
    assert_eq!(found, (Span::from_ms(10), Some(50)));
}

#[test]
fn its_c_host_links_and_runs() {
    let library = built("libvpace.so");
    let bed = Bed::new().env("LD_LIBRARY_PATH", library.parent().unwrap());
    let mut compile = Command::new("cc");
    compile.args(["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]);
    compile.arg(kept("host.c")).arg(library);
    Process::spawn(compile.arg("-o").arg(bed.path("host"))).succeeds();
    let host = Process::spawn(bed.command(bed.path("host")).arg(bed.session()));
    assert_eq!(host.succeeds().stdout(), "10000000 ns, limiter at 50\n");
}
