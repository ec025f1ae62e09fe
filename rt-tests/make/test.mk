# `make test` first does all that is busy, side by side, and then all that times real frames, with
# nothing beside it.

# What the end-to-end tests need installed.
TEST_PACKAGES += bubblewrap libgl1-mesa-dri libvulkan1 libwayland-client0 libxcb1 mangohud \
	mesa-utils mesa-vulkan-drivers sway vulkan-tools vulkan-validationlayers weston xauth xvfb xwayland
TEST_PACKAGES += libc6-i386 libegl1 libgl1 libgles2 libwayland-egl1
TEST_PACKAGES += libegl-dev libgl-dev libvulkan-dev libx11-dev
TEST_PACKAGES += dbus-daemon dbus-session-bus-common dunst libglib2.0-bin openbox xdotool
TEST_PACKAGES += binutils dpkg-dev jq libarchive-tools libcap2-bin makepkg python3 systemd unzip zip
TEST_PACKAGES += chromium default-jdk-headless flatpak fonts-dejavu-core lld x11-utils
# Downloads, builds, and tests that no clock judges. None of these may depend on `build`.
TEST_SETUP += test-packages testbed engines games kwin lint-godot kernel test-build \
	test-loom clippy-android test-android-kit guest-32 test-aarch64 lavapipe-aarch64
TEST_SETUP += container decky lint-decky
# Timed tests, in order. Those that depend on `build` come last, as it replaces the test build.
TEST_TARGETS += test-end-to-end test-games test-android test-drm test-capi test-32 test-dist
TEST_TARGETS += test-dist-aarch64 test-decky test-demo

.PHONY: container kernel lavapipe-aarch64 test test-32 test-aarch64 test-android test-android-kit test-build \
	test-capi test-cargo test-cargo-install test-demo test-dist test-dist-aarch64 \
	test-drm test-end-to-end test-loom test-packages test-released testbed

test: test-unit ## Run every test but the long ones
	$(MAKE) --jobs=3 --output-sync SIDE_BY_SIDE=1 $(TEST_SETUP)
	$(MAKE) $(addprefix --assume-old=,$(TEST_SETUP) $(TEST_SKIP)) $(TEST_TARGETS)

test-cargo: test-unit test-end-to-end ## Run the unit, simulated and end-to-end tests

test-end-to-end: test-packages testbed engines kwin guest-32 test-build nextest ## Run the tests that start real programs; ARGS filters them
	$(TEST_CARGO) nextest run $(TEST_BUILD) --profile end-to-end --tests $(ARGS)

test-released: test-packages test-build nextest ## Run those of them that keep the promises to 0.1.0
	$(TEST_CARGO) nextest run $(TEST_BUILD) --profile end-to-end --test released

test-build: compiler
	$(TEST_CARGO) build $(TEST_BUILD) --lib --bins --tests

test-packages:
	@$(NEED) $(sort $(TEST_PACKAGES))

testbed: ## Unpack the newer lavapipe and Vulkan loader that the end-to-end tests need
	$(UNPACK) forky $(VPACE_TESTBED)/newest-loader libvulkan1 libc6
	$(UNPACK) bookworm-backports $(VPACE_TESTBED)/lavapipe-25 mesa-vulkan-drivers

test-loom: ## Check the page with loom, and that loom fails without each fence
	uapi/tests/loom.sh

# Debian 12's own kernel has no virtual card with vblanks. The image package names the current one.
kernel:
	@$(NEED) qemu-system-x86
	@$(UNPACK) trixie $(VPACE_TESTBED)/busybox busybox-static
	@$(UNPACK) trixie-backports $(VPACE_TESTBED)/kernel-name linux-image-amd64
	@version=$$(readlink $(VPACE_TESTBED)/kernel-name/usr/share/bug/linux-image-amd64) && \
	    version=$$(echo "$$version" | sed 's/^[^0-9]*//') && \
	    $(UNPACK) trixie-backports $(VPACE_TESTBED)/kernel linux-binary-$$version linux-modules-$$version

# With no -p, which would build the dependencies again with other features.
test-drm: compiler kernel ## Test the drm source and real-time priority under QEMU, on a real kernel
	tests=$$($(TEST_CARGO) test $(TEST_BUILD) --test vm --no-run --message-format=json-render-diagnostics | \
	    sed -n 's/.*"executable":"\([^"]*\)".*/\1/p') && test -n "$$tests" && \
	    rt-daemon/tests/vm/boot.sh $(VPACE_TESTBED)/kernel $(VPACE_TESTBED)/busybox/usr/bin/busybox "$$tests"

CAPI_CC := $(CC) -std=c11 -Wall -Wextra -Wpedantic -Werror
CAPI_PKG = PKG_CONFIG_PATH=$(CAPI)/lib/pkgconfig pkg-config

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

test-32: build guest-32 ## Pace a 32-bit game on the 64-bit daemon's grid
	mkdir -p target/test-32
	cd target/test-32 && RUN_OPTIONS='--source virtual:60' GATE=vsync ../../rt-tests/scripts/capped.sh \
		../release/vpace $(VULKAN_32)/run ../../$(GUEST_32) --mode mailbox --frames 90
	cd target/test-32 && RUN_OPTIONS='--source virtual:60' GATE=vsync ../../rt-tests/scripts/capped.sh \
		../release/vpace $(VULKAN_32)/run ../../$(GUEST_32) --opengl glx --lookup next --frames 90

# Crates whose tests start other programs, read long logs, or test nothing that ships.
NOT_EMULATED := vpace vpace-report vpace-capi vpace-jni vpace-benches vpace-counted-shim vpace-rt-tests vpace-test-layers
# Emulated and unoptimised, a test takes hundreds of times as long, so the longest are cut short.
# It also cannot start a copy of itself.
EMULATED_CASES := 16

test-aarch64: ## Build for aarch64 Linux, and run the pure tests and a bench under qemu-user
	$(NEED) gcc-$(GCC_VERSION)-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	$(CARGO_AARCH64) build --target $(AARCH64) --workspace
	PROPTEST_CASES=$(EMULATED_CASES) $(CARGO_AARCH64) test --target $(AARCH64) --lib --workspace \
		$(addprefix --exclude ,$(NOT_EMULATED)) -- --skip fit::tests::lies --skip lead::tests::settles \
		--skip saves_from_six_processes
	$(CARGO_AARCH64) run --target $(AARCH64) --bin vpace-bench -- --bench page_read/alone --quick --nresamples 1001

lavapipe-aarch64:
	$(UNPACK) bookworm $(VPACE_TESTBED)/mesa-arm64 $(addsuffix :arm64,$(filter-out libatomic1,$(LAVAPIPE_PACKAGES)))

test-dist-aarch64: AARCH64_PROFILE := dev
test-dist-aarch64: test-packages lavapipe-aarch64 dist-aarch64 ## Install the ARM tarball under qemu-user, and cap a game with it
	$(NEED) qemu-user
	rt-tests/scripts/test-dist-aarch64.sh $(VPACE_TESTBED)/mesa-arm64 target/$(AARCH64)/$(AARCH64_PROFILE:dev=debug)/vpace-guest

test-android-kit: compiler
	$(NEED) binutils gcc-$(GCC_VERSION)-aarch64-linux-gnu lld
	CARGO_PROFILE_DEV_DEBUG=false rt-tests/android/test-kit.sh target/test-android

test-android: test-packages test-android-kit test-build nextest ## Link the Android kit against stubs, and run an app's part on the desktop
	$(TEST_CARGO) nextest run $(TEST_BUILD) --profile games --test android

# A player's Debian 12: drivers and two games, and no compiler.
CONTAINER := $(VPACE_TESTBED)/container

container:
	@rt-tests/engines/root.sh $(CONTAINER) $(addprefix bookworm:,coreutils dash findutils grep gzip \
		libgl1-mesa-dri mesa-utils mesa-vulkan-drivers sed tar util-linux vulkan-tools)

test-dist: test-packages container dist guest-32 ## Check each package, and cap games from them; the .deb is installed meanwhile
	rt-tests/scripts/test-packed.sh
	rt-tests/scripts/test-install.sh $(CONTAINER)
	rt-tests/scripts/test-checkout-install.sh
	rt-tests/scripts/test-dist.sh $(GUEST_32) $(VULKAN_32)

test-cargo-install: ## Install with `cargo install --git`, and cap vkcube with it
	$(NEED) git jq libgl1-mesa-dri mesa-utils mesa-vulkan-drivers vulkan-tools xauth xvfb
	rt-daemon/cli/tests/cargo-install.sh

test-demo: demo-packages build ## Check that the demo's two limiters hold their cap, and that it draws its plot
	rm -f target/demo/frames.svg
	target/release/vpace-compare demo
	test -s target/demo/frames.svg
