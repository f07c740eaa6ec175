# libhpcprobe: static and shared, with its header and pkg-config file.

OBJCOPY ?= objcopy
PACKAGES += clang strace
LINT_FLAGS += -Itools/probe

PROBE_SONAME := libhpcprobe.so.0
PROBE_LIBRARIES := -ldw -lelf -ldl -pthread
PROBE_SOURCES := $(filter-out tools/probe/exit_%.c,$(wildcard tools/probe/*.c))
PROBE_OBJECTS := $(PROBE_SOURCES:%.c=$(BUILD)/obj/%.o)

PRODUCTS += $(addprefix $(BUILD)/lib/,libhpcprobe.a libhpcprobe.so pkgconfig/hpcprobe.pc)
PRODUCTS += $(BUILD)/include/hpcprobe.h

# Whatever CFLAGS say, the library must not call its own hooks, and must be able to unwind itself.
PROBE_COMPILE = $(filter-out -finstrument-functions% -flto%,$(COMPILE)) -fPIC -fvisibility=hidden \
	-fasynchronous-unwind-tables

$(BUILD)/obj/tools/probe/%.o: tools/probe/%.c
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(PROBE_COMPILE) -c -o $@ $<

# One object with the demangler inside and every other name made local, so that nothing can clash
# with a name of the program's.
$(BUILD)/lib/libhpcprobe.a: $(PROBE_OBJECTS) $(BUILD)/obj/tools/probe/exit_static.o
	@mkdir -p $(@D)
	@$(CC) -r -nostdlib -o $(BUILD)/obj/hpcprobe.o $^ $(filter -L%,$(LDFLAGS)) -liberty
	@$(OBJCOPY) --wildcard -G 'hpcprobe_*' -G '__cyg_profile_func_*' -G dlclose \
	    $(BUILD)/obj/hpcprobe.o
	@rm -f $@
	@$(AR) qcs $@ $(BUILD)/obj/hpcprobe.o

# Bound at once, since hooks run in signal handlers; never unloaded, since it has exit handlers.
$(BUILD)/lib/$(PROBE_SONAME): $(PROBE_OBJECTS) $(BUILD)/obj/tools/probe/exit_shared.o \
		tools/probe/exports.map
	@mkdir -p $(@D)
	@$(LINK) -shared -Wl,-soname,$(PROBE_SONAME),--version-script,tools/probe/exports.map \
	    -Wl,-z,now,-z,nodelete -o $@ $(filter %.o,$^) -liberty $(PROBE_LIBRARIES)

$(BUILD)/lib/libhpcprobe.so: $(BUILD)/lib/$(PROBE_SONAME)
	@ln -sf $(PROBE_SONAME) $@

$(BUILD)/include/hpcprobe.h: tools/probe/hpcprobe.h
	@install -D -m 644 $< $@

$(BUILD)/lib/pkgconfig/hpcprobe.pc: tools/probe/hpcprobe.pc.in Makefile
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/' $< >$@

.PHONY: install-probe
install: install-probe
install-probe: all
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" $(BUILD)/include/hpcprobe.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/pkgconfig" $(BUILD)/lib/pkgconfig/hpcprobe.pc
	install -m 644 -t "$(DESTDIR)$(PREFIX)/lib" $(BUILD)/lib/libhpcprobe.a
	install -m 755 -t "$(DESTDIR)$(PREFIX)/lib" $(BUILD)/lib/$(PROBE_SONAME)
	ln -sf $(PROBE_SONAME) "$(DESTDIR)$(PREFIX)/lib/libhpcprobe.so"
