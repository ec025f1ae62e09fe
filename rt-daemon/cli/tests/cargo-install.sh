#!/bin/sh
# Installs vpace from a local git URL, removes the source and the build folder, and has an
# unprivileged user with an empty home cap vkcube and glxgears with what is left.
set -eu
cd "$(dirname "$0")/../../.."

work=$(mktemp -d /var/tmp/vpace-install.XXXXXX)
name=$(basename "$work")
# cargo keeps its clone of a URL under the URL's last word.
clones="${CARGO_HOME:-$HOME/.cargo}/git"
forget() { rm -rf "${work:?}/$name" "$work/build" "$clones/db/$name"-* "$clones/checkouts/$name"-*; }
trap 'forget; rm -rf "$work"' EXIT
chmod 755 "$work"

# A repository of its own, since this folder may be a shallow clone or no clone at all.
mkdir "$work/$name"
tar -c --exclude=.git --exclude=target --exclude=node_modules . | tar -x --no-same-owner -C "$work/$name"
(
    cd "$work/$name"
    git init -q
    git add -A
    git -c user.name=test -c user.email=test@example.invalid commit -q -m Test
    cd "$work"
    # Unoptimised, which builds sooner and installs the same files.
    env -u VPACE_EMBED_LAYER CARGO_PROFILE_RELEASE_OPT_LEVEL=0 cargo install --quiet \
        --git "file://$work/$name" vpace --root "$work/root" --target-dir "$work/build"
)
forget

mkdir "$work/home"
unprivileged=
if [ "$(id -u)" = 0 ]; then
    chown 65534:65534 "$work/home"
    unprivileged="setpriv --reuid 65534 --regid 65534 --clear-groups"
fi
cp rt-tests/scripts/capped.sh "$work"
cd "$work/home"
# shellcheck disable=SC2086 # One word for each argument.
$unprivileged env -i HOME="$PWD" PATH=/usr/bin:/bin GATE=vsync RUN_OPTIONS='--source virtual:60' \
    ../capped.sh "$work/root/bin/vpace" vkcube --width 64 --height 64 --c 90
# shellcheck disable=SC2086 # One word for each argument.
$unprivileged env -i HOME="$PWD" PATH=/usr/bin:/bin \
    ../capped.sh "$work/root/bin/vpace" sh -c 'timeout 3 glxgears -geometry 64x64 || true'
