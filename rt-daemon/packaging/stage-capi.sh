#!/bin/sh
# stage-capi.sh BUILT PREFIX: lays out the C library of the folder BUILT. Run it in the checkout's root.
set -eu
install -D -m 644 -t "$2/lib" "$1/libvpace.so" "$1/libvpace.a"
install -D -m 644 -t "$2/include" rt-daemon/capi/include/vpace.h
mkdir -p "$2/lib/pkgconfig"
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
sed "s/@VERSION@/$version/" rt-daemon/capi/vpace.pc.in >"$2/lib/pkgconfig/vpace.pc"
