# The Decky Loader plug-in. Its tools are those that run on Debian 12's Node 18.

DECKY := rt-daemon/decky
PYTHON_LINT := $(VPACE_TESTBED)/python-lint

.PHONY: decky lint-decky test-decky

$(DECKY)/node_modules/.package-lock.json: $(DECKY)/package-lock.json
	@command -v npm >/dev/null || $(NEED) nodejs npm
	cd $(DECKY) && npm ci

$(DECKY)/dist/index.js: $(DECKY)/node_modules/.package-lock.json $(wildcard $(DECKY)/src/* $(DECKY)/*.json $(DECKY)/rollup.*)
	cd $(DECKY) && npm run --silent build

decky: $(DECKY)/dist/index.js

$(PYTHON_LINT)/bin/mypy:
	@$(NEED) python3-venv
	/usr/bin/python3 -m venv $(PYTHON_LINT)
	$(@D)/pip install --quiet 'mypy==1.18.*' 'ruff==0.14.*'

lint-decky: $(DECKY)/node_modules/.package-lock.json $(PYTHON_LINT)/bin/mypy ## Check the plug-in with tsc, eslint, ruff and mypy
	cd $(DECKY) && npm run --silent lint
	cd $(DECKY) && $(PYTHON_LINT)/bin/ruff check --no-cache && $(PYTHON_LINT)/bin/ruff format --no-cache --check
	cd $(DECKY) && $(PYTHON_LINT)/bin/mypy --cache-dir /dev/null

# The plug-in goes to any session that it finds, so the test has a network namespace, and with it sessions, of its own.
test-decky: test-packages dist ## Drive the zip's panel in a browser, against its back end and a real game
	bwrap --dev-bind / / --tmpfs /tmp --bind $(CURDIR) $(CURDIR) --unshare-net --unshare-pid --proc /proc --die-with-parent \
		node $(DECKY)/tests/all.js target/dist/vpace.zip target/release/vpace-panel target/screenshots
