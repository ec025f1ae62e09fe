#!/bin/bash
# Paces vkcube on the user's display, or on an Xvfb where there is none. Then compares MangoHud's
# limiter with vpace on vpace's headless compositor, whose shown times are exact.
set -euo pipefail
PATH=$PWD/target/release:$PATH
results=target/demo
mkdir -p "$results"
# shellcheck disable=SC2046 # One word for each job.
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
# vkcube-wayland wants one, and a container may have none.
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$PWD/$results}

# Older vulkan-tools have one program for each window system; newer ones pick it themselves.
program=vkcube
if [ -n "${WAYLAND_DISPLAY:-}" ]; then
    program=$(command -v vkcube-wayland || echo vkcube)
elif [ -z "${DISPLAY:-}" ]; then
    echo "There is no display, so this starts Xvfb at 72 Hz."
    coproc exec Xvfb -displayfd 1 -noreset -nolisten tcp -fakescreenfps 72
    read -r number <&"${COPROC[0]}"
    export DISPLAY=:$number
fi

echo "== vpace run --cap refresh/2 -- ${program##*/}"
vpace run --session "demo-$$" --cap refresh/2 -- "$program" --width 128 --height 128 &
game=$!
sleep 6
status=$(vpace status --verbose --session "demo-$$")
kill "$game"
echo "$status"
echo
sed -n 's/^Grid */Refresh rate: /p; s/^  Rate *\(.*\) on swapchain.*/Frame rate:   \1/p' <<<"$status"

echo
echo "== A plain limiter, and then vpace"
vpace-compare demo --out "$results"
