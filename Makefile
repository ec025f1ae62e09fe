# Each target installs or unpacks what it needs first. `make help` lists them.

NEED := rt-tests/scripts/need.sh
UNPACK := rt-tests/scripts/unpack.sh
# Drivers, kernels and toolchains that are unpacked rather than installed.
export VPACE_TESTBED ?= $(CURDIR)/target/testbed

.PHONY: build help test
.NOTPARALLEL:

build: ## Build every binary and the layer into target/release
	cargo build --release

help: ## List the targets
	@grep -h '^[a-z0-9-]*:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | sort | expand -t 16

# Targets that belong to one part of the project live beside it.
include $(wildcard */*.mk */*/*.mk)
