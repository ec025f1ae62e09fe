#!/bin/sh
# tarball.sh MACHINE BUILT FOLDER: packs the build in BUILT into an emptied FOLDER, and leaves the
# tarball's contents in FOLDER/stage. Run it in the checkout's root.
set -eu
umask 022
name=vpace-$(cargo pkgid -p vpace | sed 's/.*@//')-$1-linux
rm -rf "$3"
rt-daemon/packaging/stage.sh "$3/stage/$name" "$1" "$2"
install rt-daemon/packaging/install.sh "$3/stage/$name"
tar -czf "$3/$name.tar.gz" -C "$3/stage" --owner=0 --group=0 --numeric-owner --sort=name "$name"
