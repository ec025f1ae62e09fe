# Each target installs or unpacks what it needs first. `make help` lists them.

NEED := rt-tests/scripts/need.sh
UNPACK := rt-tests/scripts/unpack.sh
# Drivers, kernels, toolchains and tools that are unpacked rather than installed.
export VPACE_TESTBED ?= $(CURDIR)/target/testbed
export PATH := $(PATH):$(VPACE_TESTBED)/tools/bin

# Tests find the layer beside them, so it is not built a second time to be embedded.
TEST_BUILD := --release --config .config/test-build.toml
TEST_CARGO := VPACE_EMBED_LAYER=0 cargo

.PHONY: build check compiler demo demo-packages help lint nextest reference test-unit

# Targets share target/release, and timed ones need the machine to themselves.
ifndef SIDE_BY_SIDE
.NOTPARALLEL:
endif

# Here and in the packages the shims lie beside `vpace`, so it carries no second copy.
build: compiler ## Build every binary and the layer into target/release
	VPACE_EMBED_LAYER=0 cargo build --release

demo: demo-packages build ## Show vkcube on MangoHud's limiter, and then on vpace
	@rt-tests/scripts/demo.sh

check: lint test-unit ## Check the format, lint, and run the unit and simulated tests

lint: compiler
	cargo fmt --check
	@$(NEED) shellcheck
	find . \( -name target -o -name node_modules \) -prune -o \
		\( -name '*.sh' -o -name PKGBUILD -o -name '*.install' \) -exec shellcheck .ci/run {} +
	cargo clippy --all-targets -- -D warnings

test-unit: compiler nextest
	$(TEST_CARGO) nextest run $(TEST_BUILD) --lib --test sim
	$(TEST_CARGO) test $(TEST_BUILD) --doc

reference: compiler ## Write docs/reference/commands.md from the code
	VPACE_TEST_WRITE=1 $(TEST_CARGO) test $(TEST_BUILD) --test cli reference::

include rt-tests/make/test.mk # `make test`, and all that it runs
include rt-tests/make/engines.mk # real engines
include rt-tests/make/games.mk # real games
include rt-tests/make/ship.mk # the C library, other processors, packages
include rt-tests/make/decky.mk # the Steam Deck's plug-in
include rt-tests/make/measure.mk # comparisons, benchmarks, soaking and fuzzing

# Debian 12's own Rust is too old, and the one that it has for browsers is current.
compiler:
	@command -v cc >/dev/null || $(NEED) gcc libc6-dev
	@command -v cargo >/dev/null || $(NEED) ca-certificates cargo-web rust-web-clippy rustfmt-web

demo-packages:
	@$(NEED) mangohud mesa-vulkan-drivers vulkan-tools xvfb

# A release that the oldest supported Rust can build.
nextest: compiler
	@command -v cargo-nextest >/dev/null || \
		cargo install cargo-nextest --version 0.9.100 --locked --debug --root $(VPACE_TESTBED)/tools

help: ## List the targets
	@grep -h '^[a-z0-9-]*:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | sort | expand -t 20
