# The page of hpc-export -f html. A line @NAME@ in the template stands for the file of that name,
# and the whole becomes an array in the executable. The scripts are modules, so that each can be
# checked by itself. In the page they are one, without their imports, in the template's order.

PAGE := common/export/page
PAGE_PARTS := $(notdir $(wildcard $(PAGE)/*.css $(PAGE)/*.js))

$(BUILD)/obj/export_page.c: $(wildcard $(PAGE)/*)
	@mkdir -p $(@D)
	@sed $(foreach part,$(PAGE_PARTS),-e '/^@$(part)@$$/{r $(PAGE)/$(part)' -e 'd;}') \
	    $(PAGE)/page.html | \
	    sed -e '/^import .*;$$/d' -e '/^import /,/;$$/d' -e 's/^export //' >$(@:.c=.html)
	@{ echo 'const unsigned char export_page[] = {'; \
	    od -An -v -tu1 $(@:.c=.html) | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; } >$@

$(BUILD)/obj/export_page.o: $(BUILD)/obj/export_page.c
	@$(COMPILE) -c -o $@ $<

$(BUILD)/bin/hpc-export: $(BUILD)/obj/export_page.o

# NODE_PATH lets a Node.js from elsewhere find the modules of Debian's ESLint.
.PHONY: lint-page
lint: lint-page
lint-page: $(filter deps,$(MAKECMDGOALS))
	NODE_PATH=/usr/share/nodejs eslint --no-eslintrc --format unix \
	    --config $(PAGE)/eslintrc.json $(PAGE)
	tsc --project $(PAGE)

LINT_PACKAGES += eslint node-typescript

# The page's tests need browsers. Ubuntu has them only as snaps, so there they are skipped.
PACKAGES += $(if $(shell grep -sx ID=debian /etc/os-release),chromium chromium-driver firefox-esr)
