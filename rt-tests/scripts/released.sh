#!/bin/sh
# released.sh COMMIT FOLDER [--release]: builds that commit's layer, daemon and command into FOLDER,
# from this repository's history. With --release they are built as they ship, and the OpenGL library too.
# Does nothing if FOLDER exists; it appears only once it is whole.
set -eu
commit=$1 folder=$(realpath -m "$2")
[ ! -d "$folder" ] || exit 0

# A shallow clone lacks it.
git cat-file -e "$commit" 2>/dev/null || git fetch --no-tags origin "$commit"
echo "Building vpace at $commit into $folder" >&2
# Not under the checkout, whose workspace would claim it.
work=$(mktemp -d /var/tmp/vpace-released.XXXXXX)
trap 'rm -rf "$work" "$folder.partial"' EXIT
git archive "$commit" | tar -x --no-same-owner -C "$work"
if [ "${3-}" = --release ]; then
    set -- --release -p vpace-shim-gl
    profile=release libraries='libVkLayer_vpace.so libvpace_gl.so'
else
    # Unoptimised, which builds sooner.
    set --
    profile=debug libraries=libVkLayer_vpace.so
fi
CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false VPACE_EMBED_LAYER=0 cargo build --quiet --locked \
    --manifest-path "$work/Cargo.toml" --target-dir "$work/target" -p vpace -p vpace-shim "$@"
cd "$work/target/$profile"
# shellcheck disable=SC2086 # One word for each library.
install -D -t "$folder.partial" vpace vpace-daemon $libraries
mv "$folder.partial" "$folder"
