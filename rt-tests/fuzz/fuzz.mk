.PHONY: fuzz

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
