#!/bin/sh
# enter.sh COMMAND...: runs COMMAND on the /usr that is unpacked beside this script's copy, and the
# machine's other folders. Whatever it starts ends with it, Wine's server included.
here=$(dirname "$0")
export WINEDLLOVERRIDES='d3d9,d3d11,d3d12,d3d12core,dxgi=n;mscoree,mshtml,winemenubuilder.exe='
export PATH=/usr/bin:/usr/lib/wine
exec /usr/bin/bwrap --dev-bind / / --ro-bind "$here/root/usr" /usr --unshare-pid --proc /proc --die-with-parent "$@"
