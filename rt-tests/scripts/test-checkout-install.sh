#!/bin/sh
# test-checkout-install.sh: `make install` into an empty home gives a vpace that caps a game, and
# `make uninstall` takes all of it away. It packs what is built.
set -eu
work=$(mktemp -d /var/tmp/vpace-checkout.XXXXXX)
trap 'rm -rf "$work"' EXIT
checkout=$PWD
export CARGO_HOME="${CARGO_HOME:-$HOME/.cargo}" RUSTUP_HOME="${RUSTUP_HOME:-$HOME/.rustup}" HOME="$work/a home"
unset SUDO_USER XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME
mkdir "$HOME"

make --assume-old=build --assume-old=share install
test -f "$HOME/.local/share/systemd/user/vpace.service"
(cd "$work" && "$checkout/rt-tests/scripts/capped.sh" "$HOME/.local/bin/vpace" vkcube --width 64 --height 64 --c 90)
make uninstall
test -z "$(find "$HOME/.local" -type f | tee /dev/stderr)"
