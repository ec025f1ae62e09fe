#!/bin/sh
# dist.sh: packs what `make dist` has built into target/dist, as a tarball, a Decky plug-in and a .deb.
set -eu
umask 022
version=$(cargo pkgid -p vpace | sed 's/.*@//')
name=vpace-$version-$(uname -m)-linux
dist=$PWD/target/dist
prefix=$dist/stage/$name

rt-daemon/packaging/tarball.sh "$(uname -m)" target/release "$dist"
rm "$prefix/install.sh"

plugin=$dist/stage/vpace
install -D -m 644 -t "$plugin" LICENSE rt-daemon/decky/main.py rt-daemon/decky/package.json rt-daemon/decky/plugin.json
install -D -m 644 -t "$plugin/dist" rt-daemon/decky/dist/index.js
install -D -t "$plugin/bin" "$prefix/bin/vpace" "$prefix/bin/vpace-daemon"
mkdir "$plugin/lib"
cp -R "$prefix/lib/vpace" "$plugin/lib"

cd "$dist/stage"
# Decky takes the plug-in's name from the file's.
zip -qrX "$dist/vpace.zip" vpace
mkdir -p root/DEBIAN debian
mv "$name" root/usr
# The 32-bit layer is left out here: a 32-bit game brings the libraries that it needs.
touch debian/control
depends=$(dpkg-shlibdeps -O root/usr/bin/* root/usr/lib/*.so root/usr/lib/vpace/64/*.so)
cat >root/DEBIAN/control <<CONTROL
Package: vpace
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The vpace project
Installed-Size: $(du -sk root/usr | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: libcap2-bin, libvulkan1
Section: games
Priority: optional
Description: frame pacing for Vulkan and OpenGL games
 Holds a game to a frame-rate cap on the display's real vblank grid. Has the
 layers for 64- and 32-bit games, and the C library for compositors.
CONTROL
cat >root/DEBIAN/postinst <<'POSTINST'
#!/bin/sh
set -e
if [ "$1" = configure ] && ! setcap cap_sys_nice+ep /usr/bin/vpace-daemon; then
    echo "vpace-daemon will run without real-time priority; 'vpace doctor' says how to grant it." >&2
fi
POSTINST
chmod 755 root/DEBIAN/postinst
echo 'activate-noawait ldconfig' >root/DEBIAN/triggers
(cd root && find usr -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums)
dpkg-deb --root-owner-group -z3 --build root "$dist" >/dev/null
cd "$dist"
rm -r stage
ls "$dist"/*
