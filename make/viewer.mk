# The HTML report's viewer. Its bundle is committed and embedded in the command, so only these targets need Node.
VIEWER_TOOLS := viewer/node_modules/.bin
VIEWER_INSTALLED := viewer/node_modules/.package-lock.json
VIEWER_CODE := viewer/src viewer/eslint.config.js tests/viewer
VIEWER_BROWSERS ?= chromium firefox

define bundle_viewer
	$(VIEWER_TOOLS)/esbuild viewer=viewer/src/main.ts viewer=viewer/src/styles/main.css --bundle --minify \
		--target=es2022 --line-limit=200 --log-level=warning --outdir=$(1)
endef

TEST_ALL_TARGETS += test-viewer

.PHONY: viewer lint-viewer test-viewer

$(BUILD)/cli/output/page/page.o: viewer/dist/viewer.js viewer/dist/viewer.css

$(VIEWER_INSTALLED): viewer/package-lock.json
	@command -v npm >/dev/null || scripts/need viewer
	cd viewer && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

# Formats the viewer's code and renews the bundle.
viewer: $(VIEWER_INSTALLED)
	$(VIEWER_TOOLS)/prettier --config viewer/package.json --log-level warn --write $(VIEWER_CODE)
	$(call bundle_viewer,viewer/dist)

lint-viewer: $(VIEWER_INSTALLED)
	$(VIEWER_TOOLS)/tsc -p viewer
	$(VIEWER_TOOLS)/eslint -c viewer/eslint.config.js --max-warnings 0 $(VIEWER_CODE)
	$(VIEWER_TOOLS)/prettier --config viewer/package.json --log-level warn --check $(VIEWER_CODE)
	$(call bundle_viewer,$(BUILD)/viewer)
	@diff -rq $(BUILD)/viewer viewer/dist || { echo "The bundle is out of date: run make viewer." >&2; exit 1; }

test-viewer: $(VIEWER_INSTALLED)
	@scripts/need build demo viewer
	@$(MAKE) --no-print-directory -j$(JOBS) all $(BUILD)/make_spool
	@config=$$(scripts/get-php 8.4-zts) && $(MAKE) --no-print-directory -j$(JOBS) PHP_CONFIG=$$config \
		BUILD=$(BUILD)/viewer-zts $(addprefix $(BUILD)/viewer-zts/,sonde.so tests/host.so)
	@status=0; for browser in $(VIEWER_BROWSERS); do \
		echo "The viewer in $$browser"; \
		VIEWER_BROWSER=$$browser BUILD=$(BUILD) node --test --test-reporter=spec tests/viewer/all.mjs || status=1; \
	done; exit $$status
