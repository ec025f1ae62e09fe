#!/bin/sh
# kit.sh NDK PROFILE FOLDER: builds the kit for Android apps into FOLDER. Run it in the checkout's root.
set -eu
ndk=$1 profile=$2 kit=$3
api=26
built=$profile
[ "$profile" != dev ] || built=debug
rm -rf "$kit"

for pair in aarch64:arm64-v8a x86_64:x86_64; do
    target=${pair%:*}-linux-android
    set -- "$ndk"/toolchains/llvm/prebuilt/*/bin/"$target$api-clang"
    if [ ! -x "$1" ]; then
        echo "ANDROID_NDK_HOME is \"$ndk\", but must be the folder of an NDK that has $target$api-clang" >&2
        exit 1
    fi
    # Newer devices have pages of 16 KB, and load no library that is aligned for less.
    rt-tests/scripts/cross.sh "$target" cargo build --profile "$profile" --target "$target" \
        --config "target.$target.linker='$1'" \
        --config "target.$target.rustflags=['-Clink-arg=-Wl,-z,max-page-size=16384']" \
        -p vpace-capi -p vpace-jni -p vpace-shim
    for library in libVkLayer_vpace.so libvpace.so libvpace_jni.so; do
        install -D -m 644 -t "$kit/jniLibs/${pair#*:}" "target/$target/$built/$library"
    done
done

cp -R rt-daemon/android/java rt-daemon/capi/include LICENSE "$kit"
install -D -m 644 -t "$kit/vulkan/implicit_layer.d" rt-daemon/android/vpace_64.json
echo "The kit is in $kit."
