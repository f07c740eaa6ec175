# hpc.mk, the jq recipes, the demonstration, and the tarball. $(BUILD) has the layout of
# an installation, so that hpc.mk finds the commands in the same way in both.

SHARE := share/hpc-filters
SHARED := $(patsubst pipelines/%,$(BUILD)/$(SHARE)/%, \
	$(wildcard pipelines/jq/*.jq) pipelines/hpc.mk pipelines/stamp)
PRODUCTS += $(SHARED)
PACKAGES += openmpi-bin parallel procps
PACKAGES += slurmctld slurmd slurm-client munge iproute2

.PHONY: demo dist install-pipelines

$(SHARED): $(BUILD)/$(SHARE)/%: pipelines/%
	@install -D -m $(if $(suffix $<),644,755) $< $@

DEMO := $(BUILD)/demo

demo: all
	$(BUILD)/bin/hpc-prof --foreign --force -o $(DEMO)/database pipelines/example
	$(BUILD)/bin/hpc-load --foreign -o $(DEMO)/lulesh.cct pipelines/example
	$(BUILD)/bin/hpc-export -f html -o $(DEMO)/flame.html $(DEMO)/lulesh.cct
	$(BUILD)/bin/hpc-report $(DEMO)/lulesh.cct
	@echo
	@echo "The database for hpcviewer: $(DEMO)/database"
	@echo "The flame graph for a browser: $(DEMO)/flame.html"

install-commands: install-pipelines

install-pipelines: all
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/$(SHARE)" pipelines/hpc.mk
	install -m 755 -t "$(DESTDIR)$(PREFIX)/$(SHARE)" pipelines/stamp
	cp -R --no-preserve=mode pipelines/jq pipelines/example pipelines/tutorial "$(DESTDIR)$(PREFIX)/$(SHARE)"
	chmod -R a+rX "$(DESTDIR)$(PREFIX)/$(SHARE)"

# In a checkout the tarball holds the files that git tracks; in an unpacked tarball, those it had.
DIST := hpc-filters-$(VERSION)
DIST_ROOTS = $(wildcard Makefile README.md CHANGELOG.md .ci .clang-format .clang-tidy .gitignore) \
	common man pipelines tests tools

dist:
	@mkdir -p $(BUILD)
	if [ -e .git ]; then git ls-files -z; else find $(DIST_ROOTS) ! -type d -print0 | sort -z; fi \
	    >$(BUILD)/dist.list
	tar --null -T $(BUILD)/dist.list --transform 's,^,$(DIST)/,S' --owner 0 --group 0 \
	    -czf $(BUILD)/dist.part
	@mv $(BUILD)/dist.part $(BUILD)/$(DIST).tar.gz
	@echo "The tarball: $(BUILD)/$(DIST).tar.gz"
