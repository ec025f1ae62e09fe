#!/bin/sh
# test-install.sh ROOT: in a container on ROOT, which has no Rust, a user without privilege unpacks the
# tarball, runs install.sh, plays two games, upgrades and uninstalls.
# shellcheck disable=SC2016 # The container's shell expands these.
set -eu
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
work=$(mktemp -d /tmp/vpace-install.XXXXXX)
trap '$sudo rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
fail() {
    echo "FAILED: $1" >&2
    exit 1
}
capped=$PWD/rt-tests/scripts/capped.sh
home='/home/a player'
ROOT=$(realpath "$1")
export ROOT WORK="$work" PLAYER="$home" SUDO=$sudo
mkdir -m 777 "$work/home"
cp target/dist/vpace-*.tar.gz "$work/home/vpace.tar.gz"
cd "$work"

cat >enter <<'ENTER'
#!/bin/sh
exec $SUDO bwrap --ro-bind "$ROOT/usr" /usr --ro-bind "$ROOT/bin" /bin --ro-bind "$ROOT/lib" /lib \
    --ro-bind "$ROOT/lib64" /lib64 --dev /dev --unshare-pid --proc /proc --die-with-parent \
    --perms 1777 --tmpfs /tmp --dir /var --perms 1777 --tmpfs /var/tmp --dir /home --bind "$WORK/home" "$PLAYER" \
    --perms 0777 --size 1000000 --tmpfs /small --perms 0644 --ro-bind-data 3 /xauthority --chdir "$PLAYER" \
    setpriv --reuid 65534 --regid 65534 --clear-groups --no-new-privs \
    env -i HOME="$PLAYER" PATH=/usr/bin:/bin DISPLAY="${DISPLAY:-}" XAUTHORITY=/xauthority "$@" 3<"${XAUTHORITY:-/dev/null}"
ENTER
printf '#!/bin/sh\nexec "$WORK/enter" "$PLAYER/.local/bin/vpace" "$@"\n' >vpace
chmod +x enter vpace

inside() { ./enter sh -ec "$1"; }
listing() { inside 'find .local -type f -exec sha256sum {} + -o -print | sort'; }
# refused WORDS COMMAND: the command fails, says so and changes nothing.
refused() {
    before=$(listing)
    ! inside "$2" 2>said || fail "$2 did not fail"
    grep -q "$1" said || fail "$2 said: $(cat said)"
    [ "$(listing)" = "$before" ] || fail "$2 changed something"
}

inside '[ "$(id -u)" != 0 ] && ! command -v cargo rustc cc' || fail "the container is not a player's"
inside 'mkdir -p "my downloads" .local/bin; echo mine >.local/bin/other; tar -xzf vpace.tar.gz -C "my downloads" --strip-components=1'
untouched=$(listing)
install='"my downloads/install.sh"'

inside 'echo mine >.local/bin/vpace-daemon'
refused "vpace-daemon is not vpace's" "$install"
inside 'ln -sf nowhere .local/bin/vpace-daemon'
refused "vpace-daemon is not vpace's" "$install"
inside 'rm .local/bin/vpace-daemon; echo mine >.local/lib'
refused 'cannot write to the folder' "$install"
inside 'rm .local/lib'
refused 'cannot write to /usr' "$install --prefix /usr"
refused 'cannot copy' "$install --prefix /small || { ls -A /small | grep -q . ; }"
refused 'is no option' "$install --prefixx"

# An older release, with another daemon and a file that this one lacks.
inside 'cp -R "my downloads" old; echo >>old/bin/vpace-daemon; echo old >old/bin/vpace-old; old/install.sh; rm -r old' >/dev/null
inside "$install" | tee installed
inside '[ ! -e .local/bin/vpace-old ] && [ "$(sha256sum <.local/bin/vpace-daemon)" = "$(sha256sum <"my downloads/bin/vpace-daemon")" ]' ||
    fail "the upgrade left some of the old release"
installed=$(listing)
inside "$install; rm -r 'my downloads'" >/dev/null
[ "$(listing)" = "$installed" ] || fail "a second run changed something"

"$capped" "$work/vpace" vkcube --width 128 --height 128 --c 90
"$capped" "$work/vpace" sh -c 'glxgears -geometry 64x64 &
    until [ "$(wc -l <frames.csv)" -gt 90 ]; do sleep 0.1; done; kill $!'
# Steam gives a launch option to the shell.
[ "$(grep -c '%command%' installed)" = 2 ] || fail "there are not two launch options"
sed -n 's/%command%/vkcube --width 64 --height 64 --c 3/p' installed | while read -r option; do
    timeout 60 xvfb-run -a ./enter sh -c "$option" 2>&1 </dev/null | grep 'present mode: ' || fail "$option did not load the layer"
done

inside 'echo mine >.local/bin/vpace-jitter; .local/lib/vpace/install.sh --uninstall' | grep 'Kept .*vpace-jitter'
inside 'rm .local/bin/vpace-jitter'
[ "$(listing)" = "$untouched" ] || fail "uninstalling left: $(listing)"
