#!/bin/sh
# cross.sh TARGET COMMAND...: runs COMMAND with a Rust toolchain that can build for TARGET.
# That is the usual toolchain, if it has the target or rustup can add it. Otherwise Debian's is
# unpacked under $VPACE_TESTBED.
set -eu
target=$1
shift
scripts=$(dirname "$0")

unpack_toolchain() {
    runtime='?name(^libstd-rust-web-[0-9])?architecture(amd64)'
    "$scripts/need.sh" libedit2 libxml2 libz3-4
    # Debian 12 was released with a Rust that is too old; its security suite has a current one.
    "$scripts/unpack.sh" bookworm-security "$VPACE_TESTBED/rust" rustc-web rust-web-clippy rust-web-src "$runtime" \
        "?name(^libllvm)?architecture(amd64)?reverse-depends($runtime)" \
        libstd-rust-web-dev libstd-rust-web-dev:i386 libstd-rust-web-dev:arm64
    toolchain=$VPACE_TESTBED/rust/usr
    export LD_LIBRARY_PATH="$toolchain/lib/x86_64-linux-gnu${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    export PATH="$toolchain/bin:$PATH"
}

# Debian has no standard library for Android, but has its source. It appears only once it is whole.
build_standard_library() {
    echo "Building Rust's standard library for $target"
    work=$VPACE_TESTBED/rust/build
    mkdir -p "$work/src" "$work/$target/lib"
    printf '[package]\nname = "empty"\nedition = "2024"\n[workspace]\n' >"$work/Cargo.toml"
    : >"$work/src/lib.rs"
    # With bitcode, which a build with link-time optimisation needs.
    RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Cembed-bitcode=yes cargo build --quiet --release -Zbuild-std=std,panic_abort \
        --manifest-path "$work/Cargo.toml" --target "$target" --target-dir "$work/target"
    find "$work/target/$target" -name 'lib*-*.r*' ! -name 'libempty*' -exec cp -t "$work/$target/lib" {} +
    mv "$work/$target" "$toolchain/lib/rustlib"
}

has_target() { [ -d "$(rustc --print target-libdir --target "$target")" ]; }

if ! has_target && ! { command -v rustup >/dev/null && rustup target add "$target"; }; then
    # One at a time, as make runs targets side by side.
    {
        flock 9
        unpack_toolchain
        has_target || build_standard_library
    } 9<"$0" >&2
fi
exec "$@"
