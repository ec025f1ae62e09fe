.PHONY: dist test-dist

TEST_TARGETS += test-dist

dist: build capi layer-32 ## Build a .deb and a relocatable tarball into target/dist
	$(NEED) binutils dpkg-dev
	cargo build --release --example share
	rt-tests/scripts/dist.sh

test-dist: dist guest-32 ## Cap games from the tarball and from the .deb, which is installed meanwhile
	$(NEED) libcap2-bin mesa-vulkan-drivers vulkan-tools
	rt-tests/scripts/test-dist.sh $(GUEST_32) $(VULKAN_32)
