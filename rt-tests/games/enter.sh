#!/bin/sh
# enter.sh COMMAND...: runs COMMAND on the /usr and /etc that are unpacked beside this script's copy, and
# the machine's other folders. Whatever it starts ends with it.
here=$(dirname "$0")
export PATH=/usr/bin:/usr/games:/usr/lib/jvm/java-21-openjdk-amd64/bin
# Debian's installer would have linked these, which mpv needs, into the usual folder.
exec /usr/bin/bwrap --dev-bind / / --ro-bind "$here/root/usr" /usr --ro-bind "$here/root/etc" /etc \
    --setenv LD_LIBRARY_PATH /usr/lib/x86_64-linux-gnu/blas:/usr/lib/x86_64-linux-gnu/lapack \
    --unshare-pid --proc /proc --die-with-parent "$@"
