#!/bin/bash
# Stands in for the NDK's TARGET26-clang, under that name, as far as rustc needs it: it hands the
# link to lld, which finds only the stub libraries, and refuses a symbol that they lack.
set -eu
name=$(basename "$0")
words=()
for word; do
    case $word in
    -Wl,*) IFS=, read -ra parts <<<"${word#-Wl,}" && words+=("${parts[@]}") ;;
    -m64 | -nodefaultlibs) ;;
    *) words+=("$word") ;;
    esac
done
exec ld.lld -z defs -z max-page-size=4096 -L "$(dirname "$0")/${name%%-*}" "${words[@]}"
