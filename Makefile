# Each target installs or unpacks what it needs first. `make help` lists them.

NEED := rt-tests/scripts/need.sh
UNPACK := rt-tests/scripts/unpack.sh
# Drivers, kernels and toolchains that are unpacked rather than installed.
export VPACE_TESTBED ?= $(CURDIR)/target/testbed

.PHONY: build demo demo-packages help test test-cargo test-packages
.NOTPARALLEL:

build: ## Build every binary and the layer into target/release
	@command -v cc >/dev/null || $(NEED) gcc libc6-dev
	cargo build --release

demo-packages:
	@$(NEED) mesa-vulkan-drivers vulkan-tools xvfb

demo: demo-packages build ## Pace vkcube, and show a before and after
	@rt-tests/scripts/demo.sh

# Targets that belong to one part of the project live beside it. They add to TEST_PACKAGES what
# `cargo test` needs installed, to TEST_SETUP what must be made before it, and to TEST_TARGETS the
# tests that it cannot run.
include $(filter-out target/%,$(wildcard */*.mk */*/*.mk))

test: test-cargo $(TEST_TARGETS) ## Run every test

test-packages:
	@$(NEED) $(sort $(TEST_PACKAGES))

# One at a time, because the end-to-end tests time real frames.
test-cargo: test-packages $(TEST_SETUP) build ## Run the unit, simulated and end-to-end tests
	cargo test --release -- --test-threads=1

help: ## List the targets
	@grep -h '^[a-z0-9-]*:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | sort | expand -t 16
