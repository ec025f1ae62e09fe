#!/bin/sh
# stage.sh PREFIX: lays out under PREFIX what `make dist-build` has built. Run it in the checkout's root.
set -eu
umask 022
prefix=$1

install -D -s -t "$prefix/bin" target/release/vpace target/release/vpace-daemon target/release/vpace-jitter
install -D -s -m 644 -t "$prefix/lib/vpace/64" target/release/libVkLayer_vpace.so target/release/libvpace_gl.so
install -D -s -m 644 -t "$prefix/lib/vpace/32" target/i686-unknown-linux-gnu/release/libVkLayer_vpace.so \
    target/i686-unknown-linux-gnu/release/libvpace_gl.so
cp -R target/capi/. "$prefix"
target/release/examples/share "$prefix"
install -D -m 644 -t "$prefix/share/doc/vpace/docs" docs/*.md docs/*.svg
install -D -m 644 -t "$prefix/share/doc/vpace/docs/play" docs/play/*.md
install -D -m 644 -t "$prefix/share/doc/vpace/examples" rt-daemon/capi/examples/host.c
install -m 644 README.md "$prefix/share/doc/vpace"
install -m 644 LICENSE "$prefix/share/doc/vpace/copyright"
gzip -9n "$prefix"/share/man/man1/*.1
chmod -R go=u-w "$prefix"
