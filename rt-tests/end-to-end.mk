TEST_PACKAGES += libgl1-mesa-dri libvulkan1 libwayland-client0 libxcb1 mesa-utils \
	mesa-vulkan-drivers vulkan-tools vulkan-validationlayers xvfb
TEST_SETUP += testbed

.PHONY: testbed
testbed: ## Unpack the newer lavapipe that the end-to-end tests need
	$(UNPACK) bookworm-backports $(VPACE_TESTBED)/lavapipe-25 mesa-vulkan-drivers
