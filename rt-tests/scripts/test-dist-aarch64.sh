#!/bin/sh
# test-dist-aarch64.sh LIBRARIES GUEST: under qemu-user, installs the ARM tarball and has it cap GUEST
# on its daemon's grid. LIBRARIES has ARM's lavapipe.
#
# ARM programs must start one another, which takes binfmt_misc. This uses that of a user namespace of
# its own, which needs Linux 6.7, and changes nothing for the machine.
set -eu
[ "${VPACE_TEST_INSIDE:-}" ] || VPACE_TEST_INSIDE=1 exec unshare --user --map-root-user --mount "$0" "$@"
libraries=$(realpath "$1") guest=$(realpath "$2") checkout=$PWD
work=$(mktemp -d /var/tmp/vpace-aarch64.XXXXXX)
trap 'umount "$work/formats"; rm -rf "$work"' EXIT
cd "$work"
mkdir formats unpacked
mount -t binfmt_misc none formats
printf '%s' ":arm:M:18:\\xb7\\x00::$(command -v qemu-aarch64):" >formats/register

export HOME="$work" QEMU_LD_PREFIX=/usr/aarch64-linux-gnu VK_ICD_FILENAMES="$work/lavapipe.json"
export QEMU_SET_ENV="LD_LIBRARY_PATH=$libraries/usr/lib/aarch64-linux-gnu:$libraries/lib/aarch64-linux-gnu"
unset SUDO_USER XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME
jq '.ICD.library_path = "libvulkan_lvp.so"' "$libraries"/usr/share/vulkan/icd.d/lvp_icd.*.json >lavapipe.json
tar -xzf "$checkout"/target/dist-aarch64/vpace-*-aarch64-linux.tar.gz -C unpacked --strip-components=1
unpacked/install.sh
for file in .local/bin/* .local/lib/vpace/*/*.so; do
    readelf --file-header "$file" | grep -q 'Machine:.*AArch64'
done
# The emulator, which is no ARM program, says that it cannot preload the OpenGL library.
RUN_OPTIONS='--source virtual:60' GATE=vsync "$checkout/rt-tests/scripts/capped.sh" \
    .local/bin/vpace "$guest" --mode mailbox --size 1 --frames 90
