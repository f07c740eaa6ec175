# `make fuzz` and `make sanitize`; hpc-filters(7) describes them.

# The releases named here ship libFuzzer with clang itself.
PACKAGES += clang locales
PACKAGES += $(if $(shell grep -sxE 'VERSION_CODENAME=(bullseye|focal|jammy)' /etc/os-release),,libclang-rt-dev)

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_TARGETS ?= $(FUZZ_SOURCES:tests/fuzz/%.c=%)
FUZZ_SECONDS ?= 60
SANITIZE_FLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all
MEMORY_SANITIZERS := -fsanitize=address,undefined,float-cast-overflow

# Any compiler can tell that the targets still fit the library.
TEST_PRODUCTS += $(FUZZ_SOURCES:%.c=$(BUILD)/obj/%.o)

.PHONY: fuzz sanitize sanitize-address sanitize-thread

$(BUILD)/targets/%: $(BUILD)/obj/tests/fuzz/%.o $(COMMON_LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES) $(LDLIBS)

fuzz: all
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/fuzz CC=clang \
	    CFLAGS='$(SANITIZE_FLAGS) $(MEMORY_SANITIZERS) -fsanitize=fuzzer-no-link' \
	    $(FUZZ_TARGETS:%=$(BUILD)/fuzz/targets/%)
	@HPC_BUILD=$(abspath $(BUILD)) tests/fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

sanitize: sanitize-address sanitize-thread

# A sanitizer's report must not pass for the status 1 of bad input.
sanitize-address:
	ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
	    $(MAKE) BUILD=$(BUILD)/address CFLAGS='$(SANITIZE_FLAGS) $(MEMORY_SANITIZERS)' test

# TSan would wait a second whenever a tool refuses its input with threads still running.
sanitize-thread:
	TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0 \
	    $(MAKE) BUILD=$(BUILD)/thread CFLAGS='$(SANITIZE_FLAGS) -fsanitize=thread' test
