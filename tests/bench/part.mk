# `make bench`; hpc-performance(7) describes it.

PACKAGES += time
TEST_PRODUCTS += $(BUILD)/bench/floor

.PHONY: bench

$(BUILD)/bench/floor: $(BUILD)/obj/tests/bench/floor.o $(COMMON_LIBRARY)
	@mkdir -p $(@D)
	@$(LINK) -o $@ $^ $(LIBRARIES) $(LDLIBS)

bench: all
	@$(MAKE) $(PARALLEL) $(BUILD)/bench/floor
	@PYTHONDONTWRITEBYTECODE=1 HPC_BUILD=$(abspath $(BUILD)) tests/bench/run $(BENCH) \
	    $(if $(MEASUREMENTS),--measurements '$(MEASUREMENTS)') $(if $(HPCPROF),--peer '$(HPCPROF)') \
	    $(if $(HPCSTRUCT),--structure-peer '$(HPCSTRUCT)')
