#!/bin/sh
# stage.sh PREFIX [MACHINE BUILT]: lays out under PREFIX what `make dist-build` has built, or the
# build for MACHINE in the folder BUILT. Run it in the checkout's root.
set -eu
umask 022
prefix=$1 machine=${2:-$(uname -m)} built=${3:-target/release}
strip='strip'
[ "$machine" = "$(uname -m)" ] || strip=$machine-linux-gnu-strip
stripped() { install -D -s --strip-program="$strip" "$@"; }

stripped -t "$prefix/bin" "$built/vpace" "$built/vpace-daemon" "$built/vpace-jitter"
stripped -m 644 -t "$prefix/lib/vpace/64" "$built/libVkLayer_vpace.so" "$built/libvpace_gl.so"
rt-daemon/packaging/stage-capi.sh "$built" "$prefix"
target/release/examples/share "$prefix"
built=target/i686-unknown-linux-gnu/release
if [ "$machine" = x86_64 ] && [ -e $built/libvpace_gl.so ]; then
    stripped -m 644 -t "$prefix/lib/vpace/32" $built/libVkLayer_vpace.so $built/libvpace_gl.so
else
    rm "$prefix/share/vulkan/implicit_layer.d/vpace_32.json"
fi
install -D -m 644 -t "$prefix/share/systemd/user" rt-daemon/packaging/vpace.service
install -D -m 644 -t "$prefix/share/doc/vpace/docs" docs/*.md docs/*.svg
install -D -m 644 -t "$prefix/share/doc/vpace/docs/reference" docs/reference/*.md
install -D -m 644 -t "$prefix/share/doc/vpace/examples" rt-daemon/capi/examples/host.c
install -m 644 README.md "$prefix/share/doc/vpace"
install -m 644 LICENSE "$prefix/share/doc/vpace/copyright"
gzip -9n "$prefix"/share/man/man1/*.1
chmod -R go=u-w "$prefix"
