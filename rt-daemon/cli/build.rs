//! Builds the layer and the OpenGL shim into `vpace`, because `cargo install` keeps nothing but binaries.
//!
//! Leaves `layer-BITS` and `opengl-BITS` in `OUT_DIR`, for 64 and 32 bits, each a library or empty.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SWITCH: &str = "VPACE_EMBED_LAYER";
const TARGET_32: &str = "i686-unknown-linux-gnu";
const LIBRARIES: [(&str, &str); 2] = [
    ("layer", "libVkLayer_vpace.so"),
    ("opengl", "libvpace_gl.so"),
];

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn main() {
    println!("cargo::rerun-if-env-changed={SWITCH}");
    let out = PathBuf::from(variable("OUT_DIR"));
    let slot = |kind: &str, bits: &str| out.join(format!("{kind}-{bits}"));
    for (kind, _) in LIBRARIES {
        for bits in ["64", "32"] {
            fs::write(slot(kind, bits), []).expect("OUT_DIR is writable");
        }
    }
    let keep = |built: PathBuf, bits: &str| {
        for (kind, file) in LIBRARIES {
            fs::copy(built.join(file), slot(kind, bits)).expect("the library exists");
        }
    };
    if !wanted() {
        return;
    }
    for input in ["shim", "uapi", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed=../../{input}");
    }
    let target = variable("TARGET");
    let native = build_layer(&target, &out).expect("the layer builds");
    keep(native, &variable("CARGO_CFG_TARGET_POINTER_WIDTH"));

    if target == "x86_64-unknown-linux-gnu" && has_standard_library(TARGET_32) {
        match build_layer(TARGET_32, &out) {
            Some(built) => keep(built, "32"),
            None => println!("cargo::warning=no layer for 32-bit games: is gcc-multilib missing?"),
        }
    }
}

/// Checks, lints and debug builds do without: they have the layer beside them.
fn wanted() -> bool {
    match variable(SWITCH).as_str() {
        "0" => false,
        "1" => true,
        _ => variable("PROFILE") == "release" && env::var_os("CLIPPY_ARGS").is_none(),
    }
}

fn has_standard_library(target: &str) -> bool {
    let query = ["--print", "target-libdir", "--target", target];
    (Command::new(variable("RUSTC")).args(query).output())
        .is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_dir())
}

fn build_layer(target: &str, out: &Path) -> Option<PathBuf> {
    // The outer cargo holds the lock on its own folders.
    let folder = out.join("target");
    let status = Command::new(variable("CARGO"))
        .args(["build", "--release", "--locked", "--lib"])
        .args(["--package", "vpace-shim", "--package", "vpace-shim-gl"])
        .args(["--target", target])
        .env("CARGO_TARGET_DIR", &folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .status();
    (status.ok()?.success()).then(|| folder.join(target).join("release"))
}
