#!/bin/sh
# test-kit.sh FOLDER: builds the kit with a stub NDK in FOLDER, and checks what its libraries import
# and export, and how they are aligned. Run it in the checkout's root.
set -eu
ndk=$(realpath -m "$1")/ndk kit=$1/kit
tools=$ndk/toolchains/llvm/prebuilt/stub/bin
fail() {
    echo "FAILED: $1" >&2
    exit 1
}

for machine in aarch64 x86_64; do
    install -C -D rt-tests/android/stub-clang.sh "$tools/$machine-linux-android26-clang"
    mkdir -p "$tools/$machine"
    for library in libc.so libdl.so libm.so liblog.so libunwind.so; do
        sed -n "s/^$library //p" rt-tests/android/api-26.txt | xargs -rn1 printf 'char %s;\n' |
            "$machine-linux-gnu-gcc-$(gcc -dumpversion)" -xc - -w -shared -nostdlib -fno-builtin \
                -Wl,-soname,$library -o "$tools/$machine/$library"
    done
done
rt-daemon/android/kit.sh "$ndk" dev "$kit"

exports() { readelf --wide --dyn-syms "$1" | awk '$1 ~ /^[0-9]+:/ && $7 != "UND" { print $8 }' | sort; }
for pair in arm64-v8a:AArch64 x86_64:X86-64; do
    (
        cd "$kit/jniLibs/${pair%:*}"
        for library in libVkLayer_vpace.so libvpace.so libvpace_jni.so; do
            readelf --file-header $library | grep -q "Machine:.*${pair#*:}" || fail "$library is not for $pair"
            aligned=$(readelf --wide --segments $library | awk '$1 == "LOAD" { print $NF }' | sort -u)
            [ "$aligned" = 0x4000 ] || fail "$library for $pair is aligned to $aligned, not to 16 KB"
        done
        [ "$(exports libvpace.so)" = "$(sed -n 's/^[a-z].*[ *]\(vpace_[a-z_]*\)(.*/\1/p' ../../include/vpace.h | sort)" ] ||
            fail "libvpace.so does not export what vpace.h declares"
        [ "$(exports libvpace_jni.so)" = "$(sed -n 's/.* native [^ ]* \([a-zA-Z]*\)(.*/Java_vpace_Vpace_\1/p' ../../java/vpace/Vpace.java | sort)" ] ||
            fail "libvpace_jni.so does not export what Vpace.java declares"
        for name in vkNegotiateLoaderLayerInterfaceVersion vkGetInstanceProcAddr vkGetDeviceProcAddr \
            vkEnumerateInstanceLayerProperties vkEnumerateInstanceExtensionProperties; do
            exports libVkLayer_vpace.so | grep -qx $name || fail "the layer does not export $name"
        done
    )
done
echo "Both kits link against API 26, export what they declare, and are aligned for 16 KB pages."
