TEST_PACKAGES += sway weston

.PHONY: compare compare-docs mangohud

mangohud:
	$(NEED) libvulkan1 libwayland-client0 libxkbcommon0 mesa-vulkan-drivers
	$(UNPACK) trixie $(VPACE_TESTBED)/mangohud \
		mangohud libc6 libfmt10 libgcc-s1 libspdlog1.15 libstdc++6

compare: build mangohud ## Compare vpace with MangoHud on a headless display; ARGS=--help lists the options
	target/release/vpace-compare $(ARGS)

compare-docs: ## Put the last idle and loaded comparisons into docs/compare.md and docs/compare.svg
	cp target/compare/idle.svg docs/compare.svg
	set -e; for table in idle loaded; do \
		test -s target/compare/$$table.md || continue; \
		sed -i -e "/<!-- $$table -->/,/<!-- end -->/{//!d}" \
			-e "/<!-- $$table -->/r target/compare/$$table.md" docs/compare.md; \
	done
