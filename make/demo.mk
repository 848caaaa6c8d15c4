# Profiles a small shop on SQLite and Twig, says where its time and memory went, and leaves files to explore.
DEMO := $(BUILD)/demo

.PHONY: demo

# A sub-make, because the packages must be there before make asks php-config and pkg-config anything.
demo:
	@scripts/need build demo
	@echo "Building Sonde"
	@$(MAKE) -s -j$(JOBS) all
	@rm -rf $(DEMO) && mkdir -p $(DEMO)
	@$$($(PHP_CONFIG) --php-binary) demo/seed.php $(DEMO)
	$(BUILD)/sonde run --hz 1000 -o $(DEMO)/shop.sonde -- \
		$$($(PHP_CONFIG) --php-binary) -d include_path=/usr/share/php demo/shop.php $(DEMO)
	@echo
	$(BUILD)/sonde report --rows 5 $(DEMO)/shop.sonde
	@echo
	$(BUILD)/sonde export -f pprof -o $(DEMO)/shop.pprof $(DEMO)/shop.sonde
	$(BUILD)/sonde report --html $(DEMO)/shop.html --source $(DEMO)/shop.sonde
	@echo
	@echo "The recording:      $(DEMO)/shop.sonde"
	@echo "For go tool pprof:  $(DEMO)/shop.pprof"
	@echo "Open in a browser:  file://$(abspath $(DEMO))/shop.html"
