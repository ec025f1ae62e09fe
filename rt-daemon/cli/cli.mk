TEST_PACKAGES += bubblewrap mesa-vulkan-drivers vulkan-tools weston xvfb
TEST_TARGETS += test-cargo-install

.PHONY: test-cargo-install
test-cargo-install: ## Install with `cargo install --git`, and cap vkcube with it
	$(NEED) git jq mesa-vulkan-drivers vulkan-tools xauth xvfb
	rt-daemon/cli/tests/cargo-install.sh
