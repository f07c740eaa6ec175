# Bash completion, and the tarball that needs no library of the system; see hpc-install(7).

COMPLETIONS := share/bash-completion/completions
COMMANDS = $(notdir $(filter $(BUILD)/bin/%,$(PRODUCTS)))
PRODUCTS += $(BUILD)/$(COMPLETIONS)/hpc-filters

$(BUILD)/$(COMPLETIONS)/hpc-filters: tools/packaging/completion.bash tools
	@mkdir -p $(@D)
	@sed 's/@COMMANDS@/$(COMMANDS)/' $< >$@

.PHONY: install-completion dist-static

# bash-completion loads the file that has the command's name.
install-commands: install-completion
install-completion: all
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/$(COMPLETIONS)" $(BUILD)/$(COMPLETIONS)/hpc-filters
	for command in $(COMMANDS); do \
	    ln -sf hpc-filters "$(DESTDIR)$(PREFIX)/$(COMPLETIONS)/$$command" || exit; \
	done

# libhpcprobe is left out: it runs inside the user's program, and so needs that system's libraries.
STATIC_DIST = hpc-filters-$(VERSION)-$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
STATIC_STAGE = $(BUILD)/static/stage

dist-static: $(filter deps,$(MAKECMDGOALS))
	rm -rf $(STATIC_STAGE)
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/static STATIC=yes DESTDIR=$(STATIC_STAGE) \
	    PREFIX=/$(STATIC_DIST) install-commands
	install -m 644 -t $(STATIC_STAGE)/$(STATIC_DIST) README.md CHANGELOG.md
	tar -C $(STATIC_STAGE) --owner 0 --group 0 -czf $(BUILD)/static.part $(STATIC_DIST)
	@mv $(BUILD)/static.part $(BUILD)/$(STATIC_DIST).tar.gz
	@echo "The tarball: $(BUILD)/$(STATIC_DIST).tar.gz"
