#!/bin/sh
# test-packed.sh: runs the PKGBUILD's package(), and checks that its package and those in target/dist
# have the right version, carry each shim once, and need no glibc above 2.34.
set -eu
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
work=$(mktemp -d /tmp/vpace-packed.XXXXXX)
trap '$sudo rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
fail() {
    echo "FAILED: $1" >&2
    exit 1
}
chmod 755 "$work"
mkdir "$work/tarball" "$work/deb" "$work/arch" "$work/checkout"
mkdir -m 777 "$work/makepkg"

# makepkg refuses root, and the checkout may be where nobody else can reach it.
$sudo bwrap --dev-bind / / --ro-bind "$PWD" "$work/checkout" --chdir "$work/checkout/rt-daemon/packaging" \
    setpriv --reuid nobody --regid nogroup --clear-groups env -i PATH=/usr/bin:/bin PACMAN=true PKGEXT=.pkg.tar \
    BUILDDIR="$work/makepkg" PKGDEST="$work/makepkg" SRCDEST="$work/makepkg" makepkg --repackage --nodeps
tar -xf "$work"/makepkg/vpace-*.pkg.tar -C "$work/arch"
tar -xzf target/dist/vpace-*.tar.gz -C "$work/tarball" --strip-components=1
dpkg-deb --extract target/dist/vpace_*.deb "$work/deb"
unzip -q target/dist/vpace.zip -d "$work/decky"

# Counts the ELF headers of a class, 1 for 32 bits and 2 for 64, wherever they lie in the files.
elf_headers() {
    class=$1
    shift
    cat "$@" | LC_ALL=C grep -aoP "\\x7fELF\\x0$class\\x01\\x01.\\x00{8}\\x03\\x00[\\x03\\x3e]\\x00" | wc -l
}

for prefix in "$work/tarball" "$work/deb/usr" "$work/arch/usr" "$work/decky/vpace"; do
    shims=$(cd "$prefix" && find . -name libVkLayer_vpace.so -o -name libvpace_gl.so | LC_ALL=C sort | xargs)
    [ "$shims" = "$(printf './lib/vpace/%s/libVkLayer_vpace.so ./lib/vpace/%s/libvpace_gl.so\n' 32 32 64 64 | xargs)" ] ||
        fail "$prefix has these shims: $shims"
    for place in 1:32 2:64; do
        [ "$(elf_headers "${place%:*}" "$prefix/lib/vpace/${place#*:}"/*)" = 2 ] ||
            fail "$prefix/lib/vpace/${place#*:} does not hold two libraries of that word size"
    done
    newest=$(find "$prefix" -type f \( -name '*.so' -o -path '*/bin/*' \) -exec readelf --version-info {} + |
        grep -o 'GLIBC_2[0-9.]*' | sort -V | tail -n 1)
    [ "$(printf '%s\n' "${newest:-unknown}" GLIBC_2.34 | sort -V | tail -n 1)" = GLIBC_2.34 ] || fail "$prefix needs $newest"
    for program in "$prefix"/bin/*; do
        # The one 32-bit header is that of the empty library that `vpace run` can preload.
        if [ "$(elf_headers 2 "$program")" != 1 ] || [ "$(elf_headers 1 "$program")" -gt 1 ]; then
            fail "$program has a library built in"
        fi
    done
done

for prefix in "$work/tarball" "$work/deb/usr" "$work/arch/usr"; do
    said=$(XDG_RUNTIME_DIR=$work \
        systemd-analyze --user --man=no verify "$prefix/share/systemd/user/vpace.service" 2>&1) || fail "$said"
    ! echo "$said" | grep vpace.service || fail "systemd finds fault with the unit"
done

version=$("$work/arch/usr/bin/vpace" --version)
grep -q "^pkgver = ${version#vpace }-" "$work/arch/.PKGINFO" || fail "the PKGBUILD is not for $version"
[ "vpace $(jq -r .version "$work/decky/vpace/package.json")" = "$version" ] || fail "package.json is not for $version"
echo "The four packages are $version, and each carries each shim once."
