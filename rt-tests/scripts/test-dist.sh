#!/bin/sh
# test-dist.sh GUEST_32 VULKAN_32: as an unprivileged user with an empty home outside the checkout, caps
# vkcube and a 32-bit game from the tarball, and from the .deb, which it installs and removes again.
set -eu
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
if dpkg-query -W -f '${db:Status-Status}\n' vpace 2>/dev/null | grep -qvx not-installed || [ -e /usr/bin/vpace ]; then
    echo "vpace is installed on this machine, and this test would replace it: remove it first." >&2
    exit 1
fi

work=$(mktemp -d /tmp/vpace-dist.XXXXXX)
installed=
trap '[ -z "$installed" ] || $sudo dpkg --purge vpace; $sudo rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir "$work/any place"
tar -xzf target/dist/vpace-*.tar.gz -C "$work/any place" --strip-components=1
cp -RL rt-tests/scripts/capped.sh "$1" "$work"
cp -R "$2" "$work/libraries-32"
chmod -R a+rX "$work"

as_nobody() {
    home=$($sudo mktemp -d "$work/home.XXXXXX")
    $sudo chown nobody "$home"
    $sudo setpriv --reuid nobody --regid nogroup --clear-groups env -i -C "$home" HOME="$home" PATH=/usr/bin:/bin "$@"
}

check_prefix() {
    for file in bin/vpace-jitter include/vpace.h lib/libvpace.so lib/libvpace.a lib/pkgconfig/vpace.pc \
        lib/vpace/64/libVkLayer_vpace.so lib/vpace/32/libVkLayer_vpace.so \
        share/bash-completion/completions/vpace* share/zsh/vendor-completions/_vpace \
        share/fish/vendor_completions.d/vpace.fish; do
        # shellcheck disable=SC2086 # One of them is a pattern.
        (cd "$1" && ls $file >/dev/null)
    done
    as_nobody "$work/capped.sh" "$2" vkcube --width 128 --height 128 --c 90
    as_nobody "$work/capped.sh" "$2" "$work/libraries-32/run" "$work/vpace-guest" --frames 90
    as_nobody "$work/capped.sh" "$2" sh -c 'timeout 3 glxgears -geometry 64x64 || true'
    as_nobody "$work/capped.sh" "$2" "$work/libraries-32/run" "$work/vpace-guest" --opengl glx --frames 90
}

check_prefix "$work/any place" "$work/any place/bin/vpace"
gzip -t "$work/any place/share/man/man1/vpace-run.1.gz"

installed=yes
$sudo dpkg --install target/dist/vpace_*.deb
check_prefix /usr vpace
# The package's own manifests must work with no launcher.
as_nobody VPACE=1 VPACE_CAP=30 timeout 60 xvfb-run -a vkcube --width 128 --height 128 --c 10 2>&1 | grep 'present mode: .* cap=30'
