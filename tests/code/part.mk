# The tests of common/structure/code/, which compile and disassemble for three architectures.

HOST_ARCHITECTURE := $(subst x86_64,x86-64,$(subst ppc64le,powerpc64le,$(shell uname -m)))
PACKAGES += clang lld
PACKAGES += $(patsubst %,g++-%-linux-gnu,$(filter-out $(HOST_ARCHITECTURE),x86-64 aarch64 powerpc64le))
TEST_PRODUCTS += $(BUILD)/code/list-code

$(BUILD)/code/list-code: $(BUILD)/obj/tests/code/list-code.o $(COMMON_LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBRARIES) $(LDLIBS)
