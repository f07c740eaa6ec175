# The page of hpc-export -f html. A line @NAME@ in the template stands for the file of that name,
# and the whole becomes an array in the executable.

PAGE := common/export/page
PAGE_PARTS := $(notdir $(wildcard $(PAGE)/*.css $(PAGE)/*.js))

$(BUILD)/obj/export_page.c: $(wildcard $(PAGE)/*)
	@mkdir -p $(@D)
	@sed $(foreach part,$(PAGE_PARTS),-e '/^@$(part)@$$/{r $(PAGE)/$(part)' -e 'd;}') \
	    $(PAGE)/page.html >$(@:.c=.html)
	@{ echo 'const unsigned char export_page[] = {'; \
	    od -An -v -tu1 $(@:.c=.html) | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; } >$@

$(BUILD)/obj/export_page.o: $(BUILD)/obj/export_page.c
	@$(COMPILE) -c -o $@ $<

$(BUILD)/bin/hpc-export: $(BUILD)/obj/export_page.o

# The page's tests need a browser. Ubuntu has Chromium only as a snap, so there they are skipped.
PACKAGES += $(if $(shell grep -sx ID=debian /etc/os-release),chromium)
