# Other targets than the machine's own.

.PHONY: android clippy-android

CROSS := VPACE_EMBED_LAYER=0 rt-tests/scripts/cross.sh
ANDROID := aarch64-linux-android
ANDROID_API ?= 29
ANDROID_CRATES := -p vpace-uapi -p vpace-rt-daemon -p vpace-capi -p vpace-shim
ANDROID_CC = $(firstword $(wildcard $(ANDROID_NDK_HOME)/toolchains/llvm/prebuilt/*/bin/$(ANDROID)$(ANDROID_API)-clang))

TEST_TARGETS += clippy-android

clippy-android: ## Lint every crate that ships to Android, for Android; needs no NDK
	$(CROSS) $(ANDROID) cargo clippy --target $(ANDROID) $(ANDROID_CRATES) -- -D warnings

android: ## Build the layer and the C library for Android, with the NDK at ANDROID_NDK_HOME
	$(if $(ANDROID_CC),,$(error ANDROID_NDK_HOME is "$(ANDROID_NDK_HOME)", but must be the folder of an NDK that has $(ANDROID)$(ANDROID_API)-clang))
	CARGO_TARGET_AARCH64_LINUX_ANDROID_LINKER=$(ANDROID_CC) \
		$(CROSS) $(ANDROID) cargo build --release --target $(ANDROID) $(ANDROID_CRATES)
