#!/bin/sh
# unpack.sh SUITE FOLDER PACKAGE...: unpacks packages of another Debian suite or architecture
# (name:i386) into FOLDER, from the machine's own mirror, and installs nothing. A PACKAGE may be
# an apt pattern. Does nothing if FOLDER exists; it appears only once it is whole.
set -eu
suite=$1 folder=$(realpath -m "$2")
shift 2
[ ! -d "$folder" ] || exit 0

if ! grep -qs '^ID=debian$' /etc/os-release; then
    echo "This needs these packages of Debian $suite, unpacked into $folder: $*" >&2
    exit 1
fi
echo "Unpacking from Debian $suite into $folder: $*" >&2

# shellcheck disable=SC2016,SC1091 # These are apt's fields, and the file is the system's.
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
    awk -v suite="$suite" -v release="$(. /etc/os-release && echo "$VERSION_CODENAME")" \
        '{ uri[$2] = $1 } END { print (suite in uri) ? uri[suite] : uri[release] }')
mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/root"
architectures=$(printf '%s\n' "$@" ":$(dpkg --print-architecture)" | sed -n 's/.*:\([a-z0-9]*\)$/\1/p' | sort -u | paste -sd,)
echo "deb [arch=$architectures signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$work/sources.list"

apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$work/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$work" \
        -o APT::Architectures="$architectures" -o APT::Sandbox::User="$(id -un)" "$@"
}
cd "$work"
apt update
apt download "$@"
for deb in ./*.deb; do dpkg -x "$deb" root; done
mv root "$folder"
