# The C library, laid out as a relocatable prefix.
CAPI := target/capi
CAPI_CC := $(CC) -std=c11 -Wall -Wextra -Wpedantic -Werror
CAPI_PKG := PKG_CONFIG_PATH=$(CAPI)/lib/pkgconfig pkg-config

.PHONY: capi header test-capi
TEST_TARGETS += test-capi

capi: build ## Put libvpace, vpace.h and vpace.pc into target/capi
	install -D -m 644 -t $(CAPI)/lib target/release/libvpace.so target/release/libvpace.a
	install -D -m 644 -t $(CAPI)/include rt-daemon/capi/include/vpace.h
	mkdir -p $(CAPI)/lib/pkgconfig
	sed "s/@VERSION@/$$(cargo pkgid -p vpace-capi | sed 's/.*@//')/" \
		rt-daemon/capi/vpace.pc.in >$(CAPI)/lib/pkgconfig/vpace.pc

header: ## Generate vpace.h again
	VPACE_WRITE_HEADER=1 cargo test -p vpace-capi --test header

test-capi: capi ## Build the C hosts against both libraries, and run them
	$(NEED) gcc libc6-dev pkgconf
	set -e; for library in shared static; do \
		flags=$$($(CAPI_PKG) --cflags --libs vpace); \
		[ $$library = shared ] || \
			flags=$$($(CAPI_PKG) --cflags --libs --static vpace | sed 's/-lvpace/-l:libvpace.a/'); \
		for source in examples/host tests/misuse; do \
			$(CAPI_CC) rt-daemon/capi/$$source.c $$flags -o target/c-$${source#*/}-$$library; \
		done; \
	done
	LD_LIBRARY_PATH=$(CAPI)/lib target/c-host-shared | grep -x '59.97 Hz, limiter at 30, 30 frames in 60 vblanks'
	target/c-host-static | grep -x '59.97 Hz, limiter at 30, 30 frames in 60 vblanks'
	LD_LIBRARY_PATH=$(CAPI)/lib target/c-misuse-shared
	target/c-misuse-static
