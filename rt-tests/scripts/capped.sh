#!/bin/sh
# capped.sh VPACE GAME...: fails unless `VPACE run --cap 30` holds GAME, which draws 90 frames, to
# that rate. RUN_OPTIONS are passed to `run`. It leaves its files in the current folder.
set -eu
vpace=$1
shift
fail() {
    cat stderr.txt >&2
    echo "FAILED: $1" >&2
    exit 1
}

start_ms=$(date +%s%3N)
# shellcheck disable=SC2086 # One word for each option.
timeout 60 xvfb-run -a "$vpace" run --cap 30 --log frames.csv ${RUN_OPTIONS:-} -- "$@" 2>stderr.txt ||
    fail "$* did not run"
took_ms=$(($(date +%s%3N) - start_ms))

grep "present mode: .* cap=30 gate=${GATE:-}" stderr.txt || fail "the layer did not announce cap=30 gate=${GATE:-}"
# The clock is a witness that does not depend on vpace's own log.
[ "$took_ms" -ge 2900 ] || fail "90 frames took only $took_ms ms"
median_ms=$("$vpace" report --json frames.csv | jq -e '.series[0].p50_ms | select(. > 30 and . < 37)') ||
    fail "the median frame is not 33 ms: $("$vpace" report frames.csv)"
echo "capped: $vpace, $*: the median frame took $median_ms ms"
