#!/bin/sh
# Checks the page's ring with loom, then shows that the check can fail: with any one ordering
# weakened, it must find a torn record. It works on a copy, in a crate that needs only loom.
set -eu

crate=target/loom
page=uapi/src/page
mkdir -p $crate/src
cp Cargo.lock $crate/
cp $page/model.rs $page/slots.rs $page/sync.rs $crate/src/
printf '#![allow(unused, unexpected_cfgs)]\nmod model;\nmod slots;\nmod sync;\n' >$crate/src/lib.rs
cat >$crate/Cargo.toml <<END
[package]
name = "page-model"
edition = "2024"
[dependencies]
loom = "0.7"
[profile.dev]
debug = false
opt-level = 1
[workspace]
END

model() {
    RUSTFLAGS='--cfg loom' cargo test --quiet --lib --manifest-path $crate/Cargo.toml \
        --target-dir $crate/target -- "$@"
}

must_fail() {
    sed "$2" $page/slots.rs >$crate/src/slots.rs
    if cmp -s $page/slots.rs $crate/src/slots.rs; then
        echo "loom: '$2' no longer changes $page/slots.rs" >&2
        exit 1
    fi
    if model --nocapture two_slots >$crate/log 2>&1 || ! grep -q 'torn record' $crate/log; then
        cat $crate/log
        echo "loom: no torn record found $1" >&2
        exit 1
    fi
    echo "loom: finds a torn record $1"
}

model
must_fail "without the writer's fence" '/fence(Release);/d'
must_fail "with a relaxed store of the head" 's/store(count, Release)/store(count, Relaxed)/'
must_fail "without the reader's first fence" "/fence(Acquire);.*store of the head/d"
must_fail "without the reader's second fence" "/fence(Acquire);.*writer's fence/d"
must_fail "when the head may move one slot more" 's/advance <= Self::SAFE_ADVANCE/& + 1/'
