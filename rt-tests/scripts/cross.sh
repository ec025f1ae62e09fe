#!/bin/sh
# cross.sh TARGET COMMAND...: runs COMMAND with a Rust toolchain that can build for TARGET.
# That is the usual toolchain, if it has the target or rustup can add it. Otherwise another is
# unpacked under $VPACE_TESTBED: Debian's for 32-bit x86, conda-forge's for the rest.
set -eu
target=$1
shift
scripts=$(dirname "$0")

debian_toolchain() {
    toolchain=$VPACE_TESTBED/rust-debian/usr
    runtime='?name(^libstd-rust-web-[0-9])?architecture(amd64)'
    "$scripts/need.sh" libedit2 libxml2 libz3-4
    # Debian 12 was released with a Rust that is too old; its security suite has a current one.
    "$scripts/unpack.sh" bookworm-security "$VPACE_TESTBED/rust-debian" rustc-web "$runtime" \
        "?name(^libllvm)?architecture(amd64)?reverse-depends($runtime)" \
        libstd-rust-web-dev libstd-rust-web-dev:i386 >&2
    export LD_LIBRARY_PATH="$toolchain/lib/x86_64-linux-gnu${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
}

conda_toolchain() {
    version=1.93.1
    toolchain=$VPACE_TESTBED/rust-$version-$target
    [ ! -e "$toolchain/complete" ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "Rust for $target is missing: install rustup, or micromamba to take it from conda-forge." >&2
        exit 1
    fi
    echo "Installing Rust $version for $target from conda-forge into $toolchain" >&2
    rm -rf "$toolchain"
    # The system's C compiler links, so conda-forge's is left out.
    micromamba create -q -y -p "$toolchain" --override-channels -c conda-forge --no-deps \
        "rust=$version" "rust-std-$(rustc --print host-tuple)=$version" "rust-std-$target=$version" >&2
    touch "$toolchain/complete"
}

if [ ! -d "$(rustc --print target-libdir --target "$target")" ] && ! rustup target add "$target"; then
    case $target in
    i686-*) debian_toolchain ;;
    *) conda_toolchain ;;
    esac
    export PATH="$toolchain/bin:$PATH"
fi
exec "$@"
