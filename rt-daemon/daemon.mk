TEST_PACKAGES += xvfb xwayland weston
TEST_TARGETS += test-drm

.PHONY: test-drm

# Debian 12's own kernel has no virtual card with vblanks. The image package names the current one.
test-drm: ## Test the drm source and real-time priority under QEMU, on a real kernel
	@$(NEED) qemu-system-x86
	@$(UNPACK) trixie $(VPACE_TESTBED)/busybox busybox-static
	@$(UNPACK) trixie-backports $(VPACE_TESTBED)/kernel-name linux-image-amd64
	@version=$$(readlink $(VPACE_TESTBED)/kernel-name/usr/share/bug/linux-image-amd64) && \
	    version=$$(echo "$$version" | sed 's/^[^0-9]*//') && \
	    $(UNPACK) trixie-backports $(VPACE_TESTBED)/kernel linux-binary-$$version linux-modules-$$version
	tests=$$(cargo test --release -p vpace-rt-daemon --test vm --no-run --message-format=json-render-diagnostics | \
	    sed -n 's/.*"executable":"\([^"]*\)".*/\1/p') && test -n "$$tests" && \
	    rt-daemon/tests/vm/boot.sh $(VPACE_TESTBED)/kernel $(VPACE_TESTBED)/busybox/usr/bin/busybox "$$tests"
