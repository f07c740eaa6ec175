# Analyses measurements with GNU make, redoing only what a change affects. Include it, or run
#     make -j 8 -f hpc.mk MEASUREMENTS=DIRECTORY db
# hpc.mk(7) lists the targets and variables. Names that start with hpc_ are private.

hpc_default_goal := $(.DEFAULT_GOAL)

# This part serves all runs, however often the file is included.
ifndef hpc_rules

SHARDS ?= 8

hpc_quote = '$(subst ','\'',$1)'
hpc_exists = $(shell [ -e $(call hpc_quote,$1) ] && echo yes)
hpc_hash := \#

# The tools of this file's installation or checkout, or else those on PATH. Blanks part the names
# in MAKEFILE_LIST and may also be in one, so this file's is the longest end that names a file.
hpc_bin := $(shell file=$(call hpc_quote,$(MAKEFILE_LIST)); \
    until [ -f "$$file" ] || [ "$$file" = "$${file% *}" ]; do file=$${file$(hpc_hash)* }; done; \
    here=$$(dirname "$$(readlink -f -- "$$file")"); \
    PATH=$$here/../../bin:$$here/../build/bin:$$PATH; \
    tool=$$(command -v hpc-prof) && dirname "$$(readlink -f "$$tool")")
hpc = $(call hpc_quote,$(or $(hpc_bin),$(error hpc-prof is not built, or not on PATH)))

hpc_streams := merged.cct overlaid.cct summarized.cct
hpc_databases := db db-xml db-metadb
hpc_reports := report.txt report.csv report.json
hpc_exports := flame.html stacks.folded profile.pb.gz trace.json
hpc_results := $(hpc_streams) $(hpc_databases) $(hpc_reports) $(hpc_exports) report hpc-clean

hpc_options_db-xml := -f xml
hpc_options_db-metadb := -f metadb
hpc_options_report.csv := --csv
hpc_options_report.json := --json
hpc_options_flame.html := -f html
hpc_options_stacks.folded := -f folded
hpc_options_profile.pb.gz := -f pprof
hpc_options_trace.json := -f perfetto

# One path, whatever characters it holds, or else words for the shell.
hpc_given = $(or $(hpc_measurements),$(error set MEASUREMENTS to a measurement directory))
hpc_paths = $(if $(call hpc_exists,$(hpc_given)),$(call hpc_quote,$(hpc_given)),$(hpc_given))

# All paths are parts of one run, which is named after the first.
hpc_run = $(if $(filter --run --run=%,$(hpc_read_flags)),,--run "$$(set -- $(hpc_paths); readlink -f -- "$$1")")

# A stamp records a step's options and input files, and is rewritten only when they change. That
# catches what times alone do not: a removed file, an older copy, another option. With "+" it is
# also brought up to date under make -n and -q, which then tell the truth.
hpc_stamp = $(hpc)/../share/hpc-filters/stamp $(hpc_work)/$(@F) $1 $(hpc_paths) --

.PHONY: hpc-before
HPC_STREAMS :=
hpc_directories :=

# The rules of one run, from hpc_measurements and hpc_directory. They are evaluated as they stand.
define hpc_rules
ifneq ($(words $(hpc_directory)) $(words $(subst :, ,$(subst ', ,$(subst ", ,x$(hpc_directory)x)))),1 1)
$(error make cannot have blanks, colons or quotes in RESULTS; run it in that directory instead)
endif
hpc_numbers := $(shell [ $(call hpc_quote,$(SHARDS)) -le 1000 ] 2>/dev/null && seq 0 $$(($(SHARDS) - 1)))
ifeq ($(hpc_numbers),)
$(error SHARDS takes 1 to 1000, not '$(SHARDS)')
endif
ifneq ($(and $(hpc_directories),$(filter $(abspath $(hpc_directory)),$(CURDIR) $(hpc_directories))$(filter $(CURDIR),$(hpc_directories))),)
$(error with several runs, each needs a RESULTS of its own that is not the working directory)
endif
hpc_directories += $(abspath $(hpc_directory))

hpc_out := $(filter-out ./,$(hpc_directory:/=)/)
hpc_work := $(hpc_out).hpc-work
hpc_shards := $(hpc_numbers:%=$(hpc_work)/%-of-$(SHARDS).cct)
hpc_summarized := $(hpc_out)summarized.cct
HPC_STREAMS += $(hpc_summarized)

# Recipes are expanded after the last run has been read, so each target keeps its run's settings.
hpc_stamps := $(patsubst %,$(hpc_work)/%.stamp,sources merged overlaid summarized database report export)
hpc_own := $(hpc_results:%=$(hpc_out)%) $(hpc_shards) $(hpc_shards:.cct=.stamp) $(hpc_stamps)
$(hpc_own): hpc_measurements := $(hpc_measurements)
$(hpc_own): hpc_out := $(hpc_out)
$(hpc_own): hpc_work := $(hpc_work)
$(hpc_own): hpc_read_flags := $(READ_FLAGS)
$(hpc_own): hpc_overlay_flags := $(OVERLAY_FLAGS)
$(hpc_own): hpc_summarize_flags := $(SUMMARIZE_FLAGS)
$(hpc_own): hpc_database_flags := $(if $(filter --foreign,$(OVERLAY_FLAGS)),--no-source) $(DB_FLAGS)
$(hpc_own): hpc_report_flags := $(REPORT_FLAGS)
$(hpc_own): hpc_export_flags := $(EXPORT_FLAGS)
$(hpc_work)/merged.stamp: hpc_count := $(SHARDS)

$(hpc_stamps) $(hpc_shards:.cct=.stamp): hpc-before
$(filter-out %/sources.stamp,$(hpc_stamps)) $(hpc_shards:.cct=.stamp): | $(hpc_work)/sources.stamp

$(hpc_work)/sources.stamp:
	+@$(call hpc_stamp,sources) $(hpc_read_flags)

$(hpc_shards:.cct=.stamp): $(hpc_work)/%.stamp:
	+@$(call hpc_stamp,$(subst -of-,/,$*)) $(hpc_read_flags)

$(hpc_work)/merged.stamp:
	+@$(call hpc_stamp,words) $(hpc_count)

$(hpc_work)/overlaid.stamp:
	+@$(call hpc_stamp,overlay) $(hpc_overlay_flags)

$(hpc_work)/summarized.stamp:
	+@$(call hpc_stamp,words) $(hpc_summarize_flags)

# A viewer that writes into a database makes it look new, so the stream is part of the stamp.
$(hpc_work)/database.stamp: $(hpc_summarized)
	+@$(call hpc_stamp,words) $(hpc_out)summarized.cct $(hpc_database_flags)

$(hpc_work)/report.stamp:
	+@$(call hpc_stamp,words) $(hpc_report_flags)

$(hpc_work)/export.stamp:
	+@$(call hpc_stamp,words) $(hpc_export_flags)

# Each tool gives its output the final name only once it is whole.

$(hpc_shards): $(hpc_work)/%.cct: $(hpc_work)/%.stamp $(hpc_work)/sources.stamp
	$(hpc)/hpc-read $(hpc_run) --block $(subst -of-,/,$*) $(hpc_read_flags) -- $(hpc_paths) | $(hpc)/hpc-merge -o $@

$(hpc_out)merged.cct: $(hpc_shards) $(hpc_work)/merged.stamp
	$(hpc)/hpc-merge -o $@ -- $(filter %.cct,$^)

$(hpc_out)overlaid.cct: $(hpc_out)merged.cct $(hpc_work)/overlaid.stamp
	$(hpc)/hpc-overlay $(hpc_overlay_flags) -o $@ -- $<
	@$(call hpc_stamp,named) $@

$(hpc_summarized): $(hpc_out)overlaid.cct $(hpc_work)/summarized.stamp
	$(hpc)/hpc-summarize $(hpc_summarize_flags) -o $@ -- $<

$(hpc_databases:%=$(hpc_out)%): $(hpc_summarized) $(hpc_work)/database.stamp
	$(hpc)/hpc-prof --stream $< $(hpc_options_$(@F)) $(hpc_database_flags) --force -o $@

$(hpc_reports:%=$(hpc_out)%): $(hpc_summarized) $(hpc_work)/report.stamp
	$(hpc)/hpc-report $(hpc_options_$(@F)) $(hpc_report_flags) -o $@ -- $<

$(hpc_exports:%=$(hpc_out)%): $(hpc_summarized) $(hpc_work)/export.stamp
	$(hpc)/hpc-export $(hpc_options_$(@F)) $(hpc_export_flags) -o $@ -- $<

.PHONY: $(hpc_out)report $(hpc_out)hpc-clean

$(hpc_out)report: $(hpc_summarized)
	@$(hpc)/hpc-report $(hpc_report_flags) -- $<

# The databases, reports and exports are what people keep.
$(hpc_out)hpc-clean:
	rm -rf -- $(hpc_work) $(hpc_streams:%=$(hpc_out)%)

ifneq ($(hpc_out),)
.PHONY: $(hpc_results)
$(hpc_results): %: $(hpc_out)%
endif
endef

define hpc_add_run
$(eval hpc_measurements := $$1)
$(eval hpc_directory := $$2)
$(eval $(value hpc_rules))
endef

endif

ifneq ($(if $(MEASUREMENTS),,$(RUNS)),)
$(foreach hpc_each,$(RUNS),$(strip \
    $(call hpc_add_run,$(hpc_each),$(or $(RESULTS:/=),results)/$(subst ..,__,$(patsubst /%,%,$(hpc_each:/=))))))
else
$(strip $(call hpc_add_run,$(MEASUREMENTS),$(or $(RESULTS),.)))
endif

# A Makefile that includes this file keeps its own default goal.
.DEFAULT_GOAL := $(if $(call hpc_exists,$(strip $(MAKEFILE_LIST))),db,$(hpc_default_goal))
