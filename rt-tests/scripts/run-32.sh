#!/bin/sh
# Runs a 32-bit program on the loader, lavapipe and llvmpipe that are unpacked around this script's copy.
here=$(dirname "$(realpath "$0")")
export LD_LIBRARY_PATH="$here/usr/lib/i386-linux-gnu:$here/lib/i386-linux-gnu"
export VK_ICD_FILENAMES="$here/lavapipe.json"
export LIBGL_DRIVERS_PATH="$here/usr/lib/i386-linux-gnu/dri"
exec "$@"
