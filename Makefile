# make [PHP_CONFIG=...] [BUILD=build] gives $(BUILD)/sonde and $(BUILD)/sonde.so.
PHP_CONFIG ?= php-config
BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)

WARNINGS := -Wall -Wextra -Wshadow -Wno-unused-parameter $(if $(WERROR),-Werror)
COMMON_FLAGS := -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-omit-frame-pointer)

# V=1 shows whole commands.
$(V).SILENT:
SAY := $(if $(V)$(findstring s,$(firstword -$(MAKEFLAGS))),@:,@echo)

.PHONY: all clean FORCE
all:

# Objects depend on a file that holds their flags, so that another PHP or option rebuilds them.
define remember
	@mkdir -p $(@D)
	@echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@
endef

include $(sort $(wildcard make/*.mk))

clean:
	rm -rf $(BUILD)
