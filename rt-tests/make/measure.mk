# Measurements and long runs, which `make test` leaves out.

.PHONY: bench bench-report compare compare-baseline compare-captures compare-d3d12 compare-docs compare-gpu compare-scripted fuzz jitter mangohud soak

mangohud:
	$(NEED) libvulkan1 libwayland-client0 libxkbcommon0 mesa-vulkan-drivers
	$(UNPACK) trixie $(VPACE_TESTBED)/mangohud \
		mangohud libc6 libfmt10 libgcc-s1 libspdlog1.15 libstdc++6

compare: build engines mangohud ## Compare vpace with other limiters on real engines; ARGS=--help lists the options
	$(NEED) procps
	$(UNPACK) forky $(VPACE_TESTBED)/mesa-anti-lag mesa-vulkan-drivers
	target/release/vpace-compare engines $(ARGS)

CAPTURES ?= game:6:1,game:9:2,game:12:3,game:13:4
ON_CAPTURES = engines --stacks scripted --rates 30,60 --vsync off --methods vpace,baseline,late,early --replay $(CAPTURES)

compare-captures: build engines mangohud ## The same on the costs in the frame logs CAPTURES, on a quiet machine and a busy one
	$(NEED) stress-ng
	target/release/vpace-compare $(ON_CAPTURES) $(ARGS)
	target/release/vpace-compare $(ON_CAPTURES) --busy $(ARGS)

compare-gpu: build mangohud ## The same on this machine's GPU, with a played display
	target/release/vpace-compare gpu $(ARGS)

compare-d3d12: build engines-d3d12 ## The same for Direct3D 12, on the vkd3d-proton whose DLLs are in the folder VKD3D_PROTON
	target/release/vpace-compare engines --out target/compare/d3d12 \
		$(if $(filter --stacks,$(ARGS)),,--stacks d3d12,d3d12-gpu) $(ARGS)
	cp target/compare/d3d12/engines.md target/compare/d3d12.md

BASELINE ?= 806a0c4
BASELINE_COMMIT = $(or $(shell git rev-parse --verify --quiet '$(BASELINE)^{commit}'),$(error no commit is called "$(BASELINE)"))

compare-baseline: build engines ## Compare this build with the commit BASELINE alone, in every cell, briefly
	rt-tests/scripts/released.sh $(BASELINE_COMMIT) $(VPACE_TESTBED)/baselines/$(BASELINE_COMMIT) --release
	target/release/vpace-compare engines --baseline $(VPACE_TESTBED)/baselines/$(BASELINE_COMMIT) \
		--methods vpace,baseline --seconds 6 --out target/compare-baseline $(ARGS)

compare-scripted: build mangohud ## The same on a scripted game, at more rates and loads
	target/release/vpace-compare $(ARGS)

compare-docs: ## Put the last comparisons and benchmarks into docs/figures.md and docs/compare.svg
	cp target/compare/engines.svg docs/compare.svg
	set -e; for table in engines captures captures-busy gpu targets; do \
		test -s target/compare/$$table.md || continue; \
		sed -i -e "/<!-- $$table -->/,/<!-- end -->/{//!d}" -e "/<!-- $$table -->/r target/compare/$$table.md" docs/figures.md; \
	done

JITTER_SECONDS ?= 30
GAME_PACKAGES := libvulkan1 libwayland-client0 libxcb1 mesa-vulkan-drivers

bench: build mangohud ## Run the criterion benches, then each speed and memory target beside its peer
	$(NEED) $(GAME_PACKAGES) fonts-dejavu-core libegl1 libgl1 libgl1-mesa-dri mangohud rt-tests xvfb
	target/release/vpace-bench
	mkdir -p target/compare
	target/release/vpace-targets --table target/compare/targets.md

jitter: build ## Measure wake-up errors beside cyclictest, idle and under load
	$(NEED) rt-tests
	target/release/vpace-jitter --cyclictest --duration $(JITTER_SECONDS)
	@echo
	target/release/vpace-jitter --cyclictest --duration $(JITTER_SECONDS) --load

soak: build testbed ## Change a game's cap, display, work and swapchain at random for 10 minutes
	$(NEED) $(GAME_PACKAGES)
	target/release/vpace-soak

bench-report: ## Time `vpace report` on a ten-hour log against the csv crate
	cargo bench -p vpace --bench report

FUZZ_TARGETS ?= message page config log
FUZZ_SECONDS ?= 300
CARGO_FUZZ := $(VPACE_TESTBED)/cargo-fuzz/bin/cargo-fuzz

$(CARGO_FUZZ):
	cargo install cargo-fuzz --locked --debug --root $(VPACE_TESTBED)/cargo-fuzz

# No sanitizer, as those need a nightly compiler and these readers hold no unsafe code.
fuzz: $(CARGO_FUZZ) ## Fuzz each reader in FUZZ_TARGETS for FUZZ_SECONDS
	$(NEED) g++
	set -e; cd rt-tests/fuzz; cp ../../Cargo.lock .; for target in $(FUZZ_TARGETS); do \
		mkdir -p corpus/$$target; \
		[ ! -d seeds/$$target ] || cp seeds/$$target/* corpus/$$target; \
		VPACE_EMBED_LAYER=0 $(CARGO_FUZZ) run --fuzz-dir . --sanitizer none --codegen-units 16 $$target -- \
			-max_total_time=$(FUZZ_SECONDS) -timeout=10 -max_len=4096 -len_control=0 -print_final_stats=1; \
	done
