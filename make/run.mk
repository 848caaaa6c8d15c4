# The loader of `sonde run`, which the command embeds. It goes into any PHP, so it never has a sanitizer.
LOADER_FLAGS = -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -Icli -O2 -fPIC -fvisibility=hidden
LOADER_LIBS := -ldl

$(BUILD)/sonde: $(BUILD)/cli/run/loader/embed.o

$(BUILD)/cli/run/loader/loader.so: cli/run/loader/loader.c cli/run/layout.h $(BUILD)/cli/flags
	@mkdir -p $(@D)
	$(CC) $(LOADER_FLAGS) -shared -s -o $@ $< $(LOADER_LIBS)

$(BUILD)/cli/run/loader/embed.o: cli/run/loader/embed.S $(BUILD)/cli/run/loader/loader.so
	$(CC) -DLOADER='"$(word 2,$^)"' -c -o $@ $<
