TEST_TARGETS += test-loom

.PHONY: test-loom
test-loom: ## Check the page with loom, and that loom fails without each fence
	uapi/tests/loom.sh
