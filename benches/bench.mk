.PHONY: bench jitter soak

JITTER_SECONDS ?= 30
GAME_PACKAGES := libvulkan1 libwayland-client0 libxcb1 mesa-vulkan-drivers

bench: build mangohud ## Run the criterion benches, then each speed and memory target beside its peer
	$(NEED) $(GAME_PACKAGES) rt-tests xvfb
	target/release/vpace-bench
	target/release/vpace-targets

jitter: build ## Measure wake-up errors beside cyclictest, idle and under load
	$(NEED) rt-tests
	target/release/vpace-jitter --cyclictest --duration $(JITTER_SECONDS)
	@echo
	target/release/vpace-jitter --cyclictest --duration $(JITTER_SECONDS) --load

soak: build testbed ## Change a game's cap, display, work and swapchain at random for 10 minutes
	$(NEED) $(GAME_PACKAGES)
	target/release/vpace-soak
