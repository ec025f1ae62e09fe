#!/bin/sh
# need.sh PACKAGE...: installs those of these Debian packages that are missing, saying so first.
# Elsewhere it names them and carries on, since they may be there under other names.
set -eu

if ! grep -qs '^ID=debian$' /etc/os-release; then
    echo "This needs your distribution's equivalents of these Debian packages: $*" >&2
    exit 0
fi

# One at a time: make runs targets side by side, and `apt-get update` does not wait for its lock.
exec 9<"$0"
flock 9

missing=
for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing with apt-get:$missing" >&2
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get -qq update >&2
# shellcheck disable=SC2086 # One word for each package.
$sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=600 install --no-install-recommends $missing >&2
