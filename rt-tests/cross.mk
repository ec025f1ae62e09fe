# Other targets than the machine's own.

.PHONY: android clippy-android guest-32 layer-32 test-32 test-aarch64

CROSS := VPACE_EMBED_LAYER=0 rt-tests/scripts/cross.sh
ANDROID := aarch64-linux-android
ANDROID_API ?= 29
ANDROID_CRATES := -p vpace-uapi -p vpace-rt-daemon -p vpace-capi -p vpace-shim
ANDROID_CC = $(firstword $(wildcard $(ANDROID_NDK_HOME)/toolchains/llvm/prebuilt/*/bin/$(ANDROID)$(ANDROID_API)-clang))

I686 := i686-unknown-linux-gnu
AARCH64 := aarch64-unknown-linux-gnu
# Debian's unversioned multilib and cross compilers remove each other; the versioned ones do not.
GCC_VERSION = $(shell gcc -dumpversion)

GUEST_32 := target/$(I686)/debug/vpace-guest
VULKAN_32 := $(VPACE_TESTBED)/vulkan-i386
VULKAN_32_PACKAGES := libvulkan1 mesa-vulkan-drivers libatomic1 libbsd0 libdrm2 libedit2 libexpat1 \
	libffi8 libicu72 libllvm15 liblzma5 libmd0 libstdc++6 libtinfo6 libwayland-client0 libx11-xcb1 \
	libxau6 libxcb-dri3-0 libxcb-present0 libxcb-randr0 libxcb-shm0 libxcb-sync1 libxcb-xfixes0 \
	libxcb1 libxdmcp6 libxml2 libxshmfence1 libz3-4 libzstd1 zlib1g

# Unoptimised, which builds sooner and checks for overflow.
CARGO_AARCH64 = CARGO_PROFILE_DEV_DEBUG=false \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc-$(GCC_VERSION) \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu' \
	$(CROSS) $(AARCH64) cargo

TEST_TARGETS += clippy-android test-32 test-aarch64

clippy-android: ## Lint every crate that ships to Android, for Android; needs no NDK
	$(CROSS) $(ANDROID) cargo clippy --target $(ANDROID) $(ANDROID_CRATES) -- -D warnings

android: ## Build the layer and the C library for Android, with the NDK at ANDROID_NDK_HOME
	$(if $(ANDROID_CC),,$(error ANDROID_NDK_HOME is "$(ANDROID_NDK_HOME)", but must be the folder of an NDK that has $(ANDROID)$(ANDROID_API)-clang))
	CARGO_TARGET_AARCH64_LINUX_ANDROID_LINKER=$(ANDROID_CC) \
		$(CROSS) $(ANDROID) cargo build --release --target $(ANDROID) $(ANDROID_CRATES)

layer-32: ## Build the layer for 32-bit games, where target/release/vpace finds it
	$(NEED) gcc-$(GCC_VERSION)-multilib
	$(CROSS) $(I686) cargo build --release --target $(I686) -p vpace-shim

guest-32: layer-32
	CARGO_PROFILE_DEV_DEBUG=false $(CROSS) $(I686) cargo build --target $(I686) -p vpace-rt-tests --bin vpace-guest
	$(NEED) jq xauth xvfb
	$(UNPACK) bookworm $(VULKAN_32) $(VULKAN_32_PACKAGES:=:i386)
	install rt-tests/scripts/run-32.sh $(VULKAN_32)/run
	jq '.ICD.library_path = "libvulkan_lvp.so"' $(VULKAN_32)/usr/share/vulkan/icd.d/lvp_icd.i686.json >$(VULKAN_32)/lavapipe.json

test-32: build guest-32 ## Pace a 32-bit game on the 64-bit daemon's grid
	mkdir -p target/test-32
	cd target/test-32 && RUN_OPTIONS='--source virtual:60' GATE=vsync ../../rt-tests/scripts/capped.sh \
		../release/vpace $(VULKAN_32)/run ../../$(GUEST_32) --mode mailbox --frames 90

test-aarch64: ## Build for aarch64 Linux, and run the pure tests and a bench under qemu-user
	$(NEED) gcc-$(GCC_VERSION)-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	$(CARGO_AARCH64) build --target $(AARCH64) --workspace
	$(CARGO_AARCH64) test --target $(AARCH64) --lib -p vpace-uapi -p vpace-rt-daemon -p vpace-shim
	$(CARGO_AARCH64) run --target $(AARCH64) --bin vpace-bench -- --bench page_read/alone
