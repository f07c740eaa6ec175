# The scripts and what they share. $(BUILD) has the layout of an installation, so that a script
# finds its files in the same way in both.

SCRIPTS := $(BUILD)/bin/hpc-load $(BUILD)/bin/hpc-prof
SHARED := $(patsubst pipelines/%,$(BUILD)/share/hpc-filters/%,$(wildcard pipelines/*.bash))
PRODUCTS += $(SCRIPTS) $(SHARED)

$(SCRIPTS): $(BUILD)/bin/%: pipelines/%
	@install -D -m 755 $< $@

$(SHARED): $(BUILD)/share/hpc-filters/%: pipelines/%
	@install -D -m 644 $< $@
