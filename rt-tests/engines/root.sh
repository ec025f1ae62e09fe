#!/bin/sh
# root.sh FOLDER SUITE:PACKAGE...: unpacks Debian packages and what they depend on into FOLDER, from
# the machine's own mirror, and installs nothing. A later suite replaces only what it must. A
# package written with a final ! comes without its dependencies.
# Does nothing if FOLDER was made from the same list; it appears only once it is whole.
set -eu
folder=$(realpath -m "$1")
shift
mkdir -p "$(dirname "$folder")"
exec 9>"$folder.lock"
flock 9
[ "$(cat "$folder/wanted" 2>/dev/null)" != "$*" ] || exit 0

if ! grep -qs '^ID=debian$' /etc/os-release; then
    echo "This needs Debian, to unpack these packages into $folder: $*" >&2
    exit 1
fi
echo "Unpacking into $folder: $*" >&2

# shellcheck disable=SC2016,SC1091 # These are apt's fields, not the shell's.
mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
    sed -n "s/^$(. /etc/os-release && echo "$VERSION_CODENAME") //p" | head -n 1)
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir "$work/root"
touch "$work/status"
suites=$(printf '%s\n' "$@" | cut -d: -f1 | uniq)

apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/$suite/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$work/$suite/lists" -o Dir::State::Status="$work/status" \
        -o Dir::Cache="$work/$suite" -o Dir::Cache::pkgcache=cache.bin -o Debug::NoLocking=true \
        -o APT::Architectures=amd64 -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "$@"
}

for suite in $suites; do
    mkdir -p "$work/$suite/lists/partial" "$work/$suite/archives/partial"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main contrib" \
        >"$work/$suite/sources.list"
    apt update &
done
wait

for suite in $suites; do
    cd "$work/$suite/archives"
    printf '%s\n' "$@" | sed -n "s/^$suite://p" >wanted
    # shellcheck disable=SC2046 # One word for each package.
    apt --download-only --no-install-recommends install $(grep -v '!$' wanted)
    # So that apt takes these as installed when it comes to the next suite.
    find . -name '*.deb' -exec dpkg-deb --field {} \; -printf 'Status: install ok installed\n\n' >>"$work/status"
    # shellcheck disable=SC2046
    ! grep -q '!$' wanted || apt download $(sed -n 's/!$//p' wanted)
    # The largest first, so that the cores finish together.
    find . -name '*.deb' -printf '%s %p\n' | sort -rn | cut -d' ' -f2 |
        xargs -P "$(nproc)" -I{} dpkg-deb --extract {} "$work/root"
    # shellcheck disable=SC2016 # These are dpkg's fields.
    tr -d '!' <wanted | while read -r package; do
        dpkg-deb --show --showformat '${Package} ${Version}\n' "$package"_*.deb
    done >>"$work/root/versions"
done
echo "$*" >"$work/root/wanted"
rm -rf "$folder"
mv "$work/root" "$folder"
