#!/bin/sh
# Copies the vpace that is unpacked around this script into a folder of the user's, or removes it again.
#
# A file counts as vpace's only while its checksum is in the receipt, or in this release.
set -eu
umask 022

usage='usage: install.sh [--prefix FOLDER] [--uninstall]
Installs or upgrades vpace in FOLDER, which is ~/.local by default. It needs no root.'
receipt=lib/vpace/installed.sha256
folders_made=lib/vpace/installed-folders

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit "${2:-1}"
}

exists() { [ -e "$1" ] || [ -L "$1" ]; }

# is_listed FILE LIST...: whether a list has the checksum that this plain file has now.
is_listed() {
    listed=$1
    shift
    [ -f "$listed" ] && [ ! -L "$listed" ] && grep -qsxF "$(sha256sum "$listed")" "$@"
}

# Removes the receipt's files, but for those named on standard input.
remove_all_but() {
    staying=$(cat)
    cut -d' ' -f3 "$receipt" | sort -u | grep -vxF "$staying" | while read -r file; do
        if is_listed "$file" "$receipt"; then
            rm "$file"
        elif exists "$file"; then
            printf 'Kept %s, which vpace did not write\n' "$prefix/$file"
        fi
    done
}

make_folder() {
    [ ! -d "$1" ] || return 0
    make_folder "$(dirname "$1")"
    mkdir "$1"
    echo "$1" >>"$stage/folders"
}

# Everything is copied and checked beside its place first, so that a failure changes nothing.
stage_release() {
    stage=$(mktemp -d "$prefix/.vpace.XXXXXX") || fail "cannot write to $prefix"
    trap 'rm -rf "$stage"' EXIT
    trap 'exit 1' HUP INT TERM
    mkdir -p "$stage/new/lib"
    (cd "$here" && cp -R bin share "$stage/new" && cp -R lib/vpace "$stage/new/lib" &&
        cp install.sh "$stage/new/lib/vpace") || fail "cannot copy vpace into $prefix; nothing was changed"
    # `vpace install` writes the manifests, where this user's loader looks.
    rm -r "$stage/new/share/vulkan"
    chmod 755 "$stage/new/bin"/* "$stage/new/lib/vpace/install.sh"
    version=$("$stage/new/bin/vpace" --version) || fail "this vpace does not run here; nothing was changed"
    (cd "$stage/new" && find bin lib share -type f -exec sha256sum {} +) >"$stage/sums"
    cut -d' ' -f3 "$stage/sums" >"$stage/files"
    touch "$stage/folders"
}

check_places() {
    while read -r file; do
        ! exists "$file" || is_listed "$file" "$receipt" "$stage/sums" ||
            fail "$prefix/$file is not vpace's, or was changed: move it away; nothing was changed"
        folder=$(dirname "$file")
        while ! exists "$folder"; do folder=$(dirname "$folder"); done
        if [ ! -d "$folder" ] || [ ! -w "$folder" ]; then
            fail "cannot write to the folder $prefix/$folder; nothing was changed"
        fi
    done <"$stage/files"
}

install_release() {
    [ -f "$here/bin/vpace" ] || fail "there is no vpace around this script: use the one in the unpacked tarball"
    mkdir -p "$prefix" || fail "cannot make $prefix"
    cd "$prefix"
    [ "$(pwd -P)" != "$here" ] || fail "the tarball is unpacked in $prefix: give another --prefix"
    stage_release
    check_places

    while read -r file; do make_folder "$(dirname "$file")"; done <"$stage/files"
    cat "$stage/folders" >>"$folders_made"
    # Both releases are vpace's until the end, so that an interrupted upgrade can be run again.
    cat "$stage/sums" >>"$receipt"
    while read -r file; do
        # A rename spares a running game. An unchanged daemon keeps its capability.
        is_listed "$file" "$stage/sums" || mv -f "$stage/new/$file" "$file"
    done <"$stage/files"
    remove_all_but <"$stage/files"
    mv -f "$stage/sums" "$receipt"

    printf 'Installed %s in %s. To remove it, run lib/vpace/install.sh --uninstall there.\n' "$version" "$prefix"
    case :$PATH: in
    *:"$prefix/bin":*) ;;
    *) printf 'To use it in a terminal, add %s to PATH.\n' "$prefix/bin" ;;
    esac
    bin/vpace install
}

uninstall_release() {
    if [ ! -f "$prefix/$receipt" ]; then
        printf 'Nothing is installed in %s.\n' "$prefix"
        return
    fi
    cd "$prefix"
    if is_listed bin/vpace "$receipt"; then bin/vpace uninstall; fi
    remove_all_but </dev/null
    folders=$(sort -ru "$folders_made")
    rm -f "$receipt" "$folders_made"
    for folder in $folders; do rmdir "$folder" 2>/dev/null || true; done
    printf 'Removed vpace from %s, and kept your settings. Take it out of your launch options too.\n' "$prefix"
}

here=$(dirname "$(realpath "$0")")
prefix=
[ ! -f "$here/../../$receipt" ] || prefix=$here/../..
action=install_release
while [ $# -gt 0 ]; do
    case $1 in
    --prefix)
        [ -n "${2:-}" ] || fail "--prefix needs a folder" 2
        prefix=$2
        shift
        ;;
    --uninstall) action=uninstall_release ;;
    -h | --help) echo "$usage" && exit ;;
    *) fail "'$1' is no option: give --prefix FOLDER or --uninstall" 2 ;;
    esac
    shift
done
if [ -z "$prefix" ]; then
    [ -n "${HOME:-}" ] || fail "HOME is not set: give --prefix"
    [ -z "${SUDO_USER:-}" ] || [ "$(id -u)" != 0 ] || fail "run it without sudo, as the user who plays"
    prefix=$HOME/.local
fi
prefix=$(realpath -ms -- "$prefix")
$action
