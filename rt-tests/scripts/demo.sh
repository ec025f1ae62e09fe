#!/bin/bash
# Paces vkcube on the user's display, or on an Xvfb where there is none. Then shows a before and
# after on vpace's headless compositor, whose shown times are exact.
set -euo pipefail
PATH=$PWD/target/release:$PATH
results=target/demo
cube=(--width 128 --height 128)
mkdir -p "$results"
# shellcheck disable=SC2046 # One word for each job.
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
# vkcube-wayland wants one, and a container may have none.
export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$PWD/$results}

# Older vulkan-tools have one program for each window system; newer ones pick it themselves.
wayland_cube=$(command -v vkcube-wayland || echo vkcube)
program=vkcube
if [ -n "${WAYLAND_DISPLAY:-}" ]; then
    program=$wayland_cube
elif [ -z "${DISPLAY:-}" ]; then
    echo "There is no display, so this starts Xvfb at 72 Hz."
    coproc exec Xvfb -displayfd 1 -noreset -nolisten tcp -fakescreenfps 72
    read -r number <&"${COPROC[0]}"
    export DISPLAY=:$number
fi

echo "== vpace run --cap refresh/2 -- ${program##*/}"
vpace run --session "demo-$$" --cap refresh/2 -- "$program" "${cube[@]}" &
game=$!
sleep 6
status=$(vpace status --verbose --session "demo-$$")
kill "$game"
echo "$status"

# 60 drifts through a whole vblank of 120.127 Hz in 8 s, so each run sees every phase.
on_panel() {
    local log=$1
    shift
    vpace-panel --refresh 120.127 -- vpace run --cap 60 --present-mode mailbox \
        --log "$results/$log.csv" "$@" -- "$wayland_cube" "${cube[@]}" --c 480
}
echo
echo "== Before: 60 fps on the cap's own clock, on a headless 120.127 Hz display"
# Nothing feeds this source, so there is no grid.
on_panel before --source host
echo "== After: each frame aimed at its vblank"
on_panel after
echo
(cd "$results" && vpace report before.csv after.csv --svg frames.svg)
echo "The frame times are plotted in $results/frames.svg."

echo
echo "== Measured in the first run"
sed -n 's/^Grid */Refresh rate: /p; s/^  Rate *\(.*\) on swapchain.*/Frame rate:   \1/p' <<<"$status"
