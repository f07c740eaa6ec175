# Builds into $(BUILD), with every command in $(BUILD)/bin. README.md lists the targets.

VERSION := 0.8.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -ftree-vectorize -g

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wcast-qual -Wwrite-strings
PROJECT_FLAGS := -std=c11 -pthread -D_GNU_SOURCE -Icommon \
	-DHPC_FILTERS_VERSION='"$(VERSION)"'
# No fused multiply-add: results must have the same bits on every machine.
COMPILE = $(CC) $(PROJECT_FLAGS) -ffp-contract=off $(WARNINGS) $(LIBRARY_INCLUDES) $(CPPFLAGS) \
	$(CFLAGS) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) $(if $(STATIC),-static -s)

# The libraries, by their names for pkg-config. libiberty has none, and lies on the compiler's path.
PKG_CONFIG ?= pkg-config
MODULES := yajl libzstd expat libdw libelf liblzma zlib libdeflate libxxhash yaml-0.1 ncursesw
MODULES += sqlite3
ask = $(shell $(PKG_CONFIG) $(1) 2>/dev/null)
# Without libotf2 all but the reader of OTF2 builds. The static tarball must have it.
OTF2 ?= $(if $(STATIC),yes,$(call ask,--atleast-version=3.0 otf2 && echo yes))
MODULES += $(if $(OTF2),otf2)
UNBUILT := common/format/otf2/$(if $(OTF2),without_library.c,library/%)
# yajl names the folder of its headers, though they include each other as <yajl/...>.
LIBRARY_INCLUDES := $(patsubst -I%,-isystem %, \
	$(patsubst %/yajl,%,$(call ask,--cflags-only-I $(MODULES))))
# xxHash is compiled in, and yajl's archive has a name of its own.
MODULE_LIBRARIES := $(filter-out -lxxhash,$(call ask,$(if $(STATIC),--static) --libs $(MODULES)))
# The archive and --as-needed leave each tool with only the libraries that it calls.
LIBRARIES := -Wl,--as-needed $(MODULE_LIBRARIES:-lyajl=-lyajl$(if $(STATIC),_s)) -liberty -lm

# `make deps test` must install before it builds, so only a run of its own builds in parallel.
JOBS := $(shell nproc)
PARALLEL = $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS)) --no-print-directory

COMMON_SOURCES := $(filter-out $(UNBUILT),$(sort $(shell find common -name '*.c')))
COMMON_LIBRARY := $(BUILD)/libcommon.a
TOOLS := $(patsubst tools/%.c,$(BUILD)/bin/%,$(wildcard tools/hpc-*.c))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))
MANUAL := $(wildcard man/*.[1-8])

# Each part adds what it builds to PRODUCTS, and what only tests need to TEST_PRODUCTS.
PRODUCTS := $(TOOLS)
TEST_PRODUCTS := $(UNIT_TESTS)

.PHONY: all libraries products test-products deps test lint format install install-commands clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(filter deps,$(MAKECMDGOALS))
	@$(MAKE) --no-print-directory libraries
	@$(MAKE) $(PARALLEL) $(if $(STATIC),$(filter $(BUILD)/bin/% $(BUILD)/share/%,$(PRODUCTS)),products)

include $(wildcard tools/*/part.mk pipelines/part.mk tests/*/part.mk)

products: $(PRODUCTS)
	@:

libraries:
	@missing() { echo "make: $$1 is missing; man/hpc-install.7 names its package" >&2; exit 1; }; \
	command -v $(PKG_CONFIG) >/dev/null || missing pkg-config; \
	for module in $(MODULES); do \
	    $(PKG_CONFIG) --exists $$module || missing "the library $$module"; \
	done; \
	$(CC) -shared $(LDFLAGS) -o /dev/null -liberty 2>/dev/null || missing "the library libiberty"

test-products: $(TEST_PRODUCTS)
	@:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(COMPILE) -c -o $@ $<

$(BUILD)/obj/common/base/options.o: Makefile # for the version

$(COMMON_LIBRARY): $(COMMON_SOURCES:%.c=$(BUILD)/obj/%.o)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/tools/%.o $(COMMON_LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBRARIES) $(LDLIBS)

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(COMMON_LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBRARIES) $(LDLIBS)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

# Debian and Ubuntu packages: to build, to test, and to lint.
BUILD_PACKAGES += gcc make pkg-config libc6-dev libyajl-dev libzstd-dev libexpat1-dev libdw-dev
BUILD_PACKAGES += libelf-dev libiberty-dev liblzma-dev libbz2-dev zlib1g-dev libxxhash-dev
BUILD_PACKAGES += libdeflate-dev libsqlite3-dev
BUILD_PACKAGES += libyaml-dev libncurses-dev
# The releases named here have an OTF2 before 3.0.
BUILD_PACKAGES += $(if $(shell grep -sxE 'VERSION_CODENAME=(bullseye|focal|jammy)' /etc/os-release),, \
	libopen-trace-format2-dev)
PACKAGES += bats git jq zstd xz-utils python3 python3-yaml g++ binutils dwz libxml2-utils
PACKAGES += $(if $(shell grep -sx ID=debian /etc/os-release),linux-perf)
LINT_PACKAGES += clang-format clang-tidy shellcheck mandoc

# What the other goals on the command line need, or everything if there is none.
GOALS := $(or $(filter-out deps,$(MAKECMDGOALS)),test lint)
WANTED_PACKAGES = $(BUILD_PACKAGES) $(if $(filter lint format,$(GOALS)),$(LINT_PACKAGES)) \
	$(if $(filter test sanitize% fuzz bench,$(GOALS)),$(PACKAGES))

deps:
	@missing=$$(for package in $(WANTED_PACKAGES); do \
	    dpkg-query -W -f '$${Status}' "$$package" 2>/dev/null | grep -q 'ok installed' || \
	        echo "$$package"; \
	done); \
	if [ -n "$$missing" ]; then \
	    [ "$$(id -u)" = 0 ] && sudo= || sudo=sudo; \
	    $$sudo apt-get update && $$sudo env DEBIAN_FRONTEND=noninteractive \
	        apt-get install -y --no-install-recommends $$missing; \
	fi

TESTS ?= tests

test: all
	@$(MAKE) $(PARALLEL) test-products
	HPC_BUILD=$(abspath $(BUILD)) tests/run $(TESTS)

C_FILES = $(shell find tools common tests -name '*.[ch]' -o -name '*.cpp') pipelines/tutorial/heat.c
SHELL_FILES = $(shell find .ci pipelines tests tools -type f \( -name '*.bash' -o -name '*.bats' \) -print \
	-o -type f -perm -u+x -exec sh -c 'head -n 1 "$$1" | grep -q "sh$$"' - {} \; -print)

# clang's analyzer takes five times as long as all other checks. So it gets the files that changed
# since the commit SINCE, or whose header did; with SINCE=all, or outside a checkout, every file.
# By default that is where this branch left its upstream, and at least the last commit.
SINCE ?= $(or $(shell git merge-base HEAD^ @{upstream} 2>/dev/null),HEAD^)
CHANGED = $(patsubst %.h,%.c,$(shell { git diff --name-only $(SINCE) -- && \
	git ls-files --others --exclude-standard; } 2>/dev/null || echo %))
TIDY_ARGUMENTS = $(foreach file,$(filter %.c,$(C_FILES)), \
	'$(if $(filter $(CHANGED),$(file)),,--checks=-clang-analyzer-* )$(file)')

lint: export TIDY_FLAGS = $(subst ',,$(PROJECT_FLAGS)) $(LIBRARY_INCLUDES) $(LINT_FLAGS)
lint: $(filter deps,$(MAKECMDGOALS))
	@echo clang-format
	@clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(SHELL_FILES)
	mandoc -Tlint -Wwarning $(MANUAL)
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/strict CFLAGS='$(CFLAGS) -g0 -Werror' products test-products
	printf '%s\n' $(TIDY_ARGUMENTS) | xargs -P $(JOBS) -L 1 sh -c \
	    'clang-tidy --quiet "$$@" -- $$TIDY_FLAGS' clang-tidy

format:
	@clang-format -i $(C_FILES)

install: install-commands

install-commands: all
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/bin" $(filter $(BUILD)/bin/%,$(PRODUCTS))
	for page in $(MANUAL); do \
	    install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man$${page##*.}" "$$page" || exit; \
	done

clean:
	rm -rf $(BUILD)
