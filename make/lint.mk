# make lint               every linter on every file, then a build with -Werror
# make lint FILES='a b/'  only those files and directories, and no build
# make format [FILES=...] rewrites C and PHP in the project's style
.PHONY: lint lint-files lint-werror lint-format lint-tidy lint-shell lint-php lint-includes format

lint:
	@scripts/need build test lint
	@$(MAKE) --no-print-directory -k -j$(JOBS) --output-sync=target lint-files $(if $(FILES),,lint-werror)
	$(if $(FILES),,@$(MAKE) --no-print-directory lint-viewer)

lint-werror:
	@$(MAKE) -s BUILD=$(BUILD)/lint/werror WERROR=1 all

# Always whole trees, since a cycle lies in no one file.
lint-includes:
	@scripts/check-includes ext cli

# Listing the files and asking php-config would slow every other goal down.
ifneq ($(filter lint-files lint-format lint-tidy lint-shell lint-php format,$(MAKECMDGOALS)),)
LINT_FILES := $(wildcard $(shell git ls-files --cached --others --exclude-standard -- $(FILES)))
ifeq ($(LINT_FILES),)
$(error No files to lint: linting needs a Git checkout, and FILES must name something in it)
endif
LINT_C := $(filter-out %_arginfo.h,$(filter %.c %.h,$(LINT_FILES)))
LINT_PHP := $(filter %.php,$(LINT_FILES))
LINT_SHELL := $(sort $(filter %.sh %.bash,$(LINT_FILES)) \
	$(shell awk '/^.!.*[\/ ](ba)?sh( |$$)/ { print FILENAME } { nextfile }' $(LINT_FILES)))
LINT_STAMPS := $(patsubst %.c,$(BUILD)/lint/%.tidy,$(filter %.c,$(LINT_C)))
LINT_FLAGS := $(CLI_FLAGS) -Wno-missing-field-initializers -I$(BUILD) \
	$(patsubst -I%,-isystem %,$(shell $(PHP_CONFIG) --includes))

lint-files: lint-includes lint-format lint-shell lint-php lint-tidy

lint-format:
	@$(if $(LINT_C),clang-format --dry-run --Werror $(LINT_C))

lint-shell:
	@$(if $(LINT_SHELL),shellcheck --external-sources $(LINT_SHELL))

lint-php:
	@$(if $(LINT_PHP),phpcs -q -s --report=emacs $(LINT_PHP))

lint-tidy: $(LINT_STAMPS)

# clang-tidy writes no dependency file, so the compiler does.
$(BUILD)/lint/%.tidy: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(LINT_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(LINT_FLAGS) -fno-caret-diagnostics
	@touch $@

-include $(LINT_STAMPS:=.d)

# phpcbf exits with 1 when it has mended everything.
format:
	@scripts/need lint
	@$(if $(LINT_C),clang-format -i $(LINT_C))
	@$(if $(LINT_PHP),phpcbf -q $(LINT_PHP) || [ $$? = 1 ])
endif
