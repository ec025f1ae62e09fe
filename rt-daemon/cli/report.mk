.PHONY: bench-report

TEST_PACKAGES += mangohud mesa-vulkan-drivers vulkan-tools xauth xvfb

bench-report: ## Time `vpace report` on a ten-hour log against the csv crate
	cargo bench -p vpace --bench report
