# What is built besides the programs: the C library, other processors' builds, and the packages.

.PHONY: android capi clippy-android dist dist-aarch64 dist-build guest-32 header install layer-32 share uninstall

# The C library, laid out as a relocatable prefix.
CAPI := target/capi

capi: build ## Put libvpace, vpace.h and vpace.pc into target/capi
	rt-daemon/packaging/stage-capi.sh target/release $(CAPI)

header: ## Generate vpace.h again
	VPACE_WRITE_HEADER=1 cargo test -p vpace-capi --test header

CROSS := VPACE_EMBED_LAYER=0 rt-tests/scripts/cross.sh
ANDROID := aarch64-linux-android
ANDROID_CRATES := -p vpace-uapi -p vpace-rt-daemon -p vpace-capi -p vpace-jni -p vpace-shim

I686 := i686-unknown-linux-gnu
AARCH64 := aarch64-unknown-linux-gnu
# Debian's unversioned multilib and cross compilers remove each other; the versioned ones do not.
GCC_VERSION = $(shell gcc -dumpversion)

GUEST_32 := target/$(I686)/debug/vpace-guest
VULKAN_32 := $(VPACE_TESTBED)/mesa-i386
LAVAPIPE_PACKAGES := libvulkan1 mesa-vulkan-drivers libatomic1 libbsd0 libdrm2 libedit2 libexpat1 \
	libffi8 libicu72 libllvm15 liblzma5 libmd0 libstdc++6 libtinfo6 libwayland-client0 libx11-xcb1 \
	libxau6 libxcb-dri3-0 libxcb-present0 libxcb-randr0 libxcb-shm0 libxcb-sync1 libxcb-xfixes0 \
	libxcb1 libxdmcp6 libxml2 libxshmfence1 libz3-4 libzstd1 zlib1g
VULKAN_32_PACKAGES := $(LAVAPIPE_PACKAGES) \
	libgl1 libgl1-mesa-dri libdrm-amdgpu1 libdrm-intel1 libdrm-nouveau2 libdrm-radeon1 libelf1 libglapi-mesa \
	libglvnd0 libglx-mesa0 libglx0 libpciaccess0 libsensors5 libx11-6 libxcb-dri2-0 libxcb-glx0 libxext6 \
	libxfixes3 libxxf86vm1

# Unoptimised, which builds sooner and checks for overflow.
CARGO_AARCH64 = CARGO_PROFILE_DEV_DEBUG=false \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc-$(GCC_VERSION) \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu' \
	$(CROSS) $(AARCH64) cargo

# Android's `thread_local!` expands in a way that makes clippy 1.96 ask for a `const` that is there.
clippy-android: ## Lint every crate that ships to Android, for Android; needs no NDK
	$(CROSS) $(ANDROID) cargo clippy --target $(ANDROID) $(ANDROID_CRATES) -- -D warnings \
		-A clippy::missing_const_for_thread_local

android: ## Build the kit for Android apps into target/android, with the NDK at ANDROID_NDK_HOME
	rt-daemon/android/kit.sh "$(ANDROID_NDK_HOME)" release target/android

layer-32: ## Build both shims for 32-bit games, where target/release/vpace finds them
	$(NEED) gcc-$(GCC_VERSION)-multilib
	$(CROSS) $(I686) cargo build --release --target $(I686) -p vpace-shim -p vpace-shim-gl

guest-32: layer-32
	CARGO_PROFILE_DEV_DEBUG=false $(CROSS) $(I686) cargo build --target $(I686) -p vpace-rt-tests --bin vpace-guest
	$(NEED) jq xauth xvfb
	$(UNPACK) bookworm $(VULKAN_32) $(VULKAN_32_PACKAGES:=:i386)
	install rt-tests/scripts/run-32.sh $(VULKAN_32)/run
	jq '.ICD.library_path = "libvulkan_lvp.so"' $(VULKAN_32)/usr/share/vulkan/icd.d/lvp_icd.i686.json >$(VULKAN_32)/lavapipe.json

# It needs the tests' dependencies, so it is built as they are.
share: compiler
	$(TEST_CARGO) build $(TEST_BUILD) --example share

dist-build: build layer-32 share

dist: dist-build decky ## Build a tarball, a .deb and the Decky plug-in's zip into target/dist
	$(NEED) binutils dpkg-dev zip
	rt-tests/scripts/dist.sh

AARCH64_PROFILE := release

dist-aarch64: share ## Build the tarball for ARM Linux into target/dist-aarch64
	$(NEED) gcc-$(GCC_VERSION)-aarch64-linux-gnu libc6-dev-arm64-cross
	$(CARGO_AARCH64) build --target $(AARCH64) --workspace --profile $(AARCH64_PROFILE)
	rt-daemon/packaging/tarball.sh aarch64 target/$(AARCH64)/$(AARCH64_PROFILE:dev=debug) target/dist-aarch64

INSTALL_FOLDER = $(if $(PREFIX),--prefix '$(PREFIX)')

install: build share ## Install into ~/.local, or into the folder PREFIX
	@[ "$$(uname -m)" != x86_64 ] || $(MAKE) layer-32 || \
		echo "32-bit games will not be paced: that needs your distribution's 32-bit C library and Rust's $(I686)." >&2
	rt-daemon/packaging/tarball.sh "$$(uname -m)" target/release target/install
	target/install/stage/*/install.sh $(INSTALL_FOLDER)

uninstall: ## Remove that again, and keep your settings
	rt-daemon/packaging/install.sh --uninstall $(INSTALL_FOLDER)
