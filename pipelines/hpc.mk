# Analyses measurements with GNU make, redoing only what a change affects. Include it, or run
#     make -j 8 -f hpc.mk MEASUREMENTS=DIRECTORY db
# hpc.mk(7) lists the targets and variables. Names that start with hpc_ are private.

SHARDS ?= 8
RESULTS ?= .

hpc_quote = '$(subst ','\'',$1)'
hpc_exists = $(shell [ -e $(call hpc_quote,$1) ] && echo yes)
hpc_hash := \#
hpc_default_goal := $(.DEFAULT_GOAL)

# The tools of this file's installation or checkout, or else those on PATH. Blanks part the names
# in MAKEFILE_LIST and may also be in one, so this file's is the longest end that names a file.
hpc_bin := $(shell file=$(call hpc_quote,$(MAKEFILE_LIST)); \
    until [ -f "$$file" ] || [ "$$file" = "$${file% *}" ]; do file=$${file$(hpc_hash)* }; done; \
    here=$$(dirname "$$(readlink -f -- "$$file")"); \
    PATH=$$here/../../bin:$$here/../build/bin:$$PATH; \
    tool=$$(command -v hpc-prof) && dirname "$$(readlink -f "$$tool")")
hpc = $(call hpc_quote,$(or $(hpc_bin),$(error hpc-prof is not built, or not on PATH)))

# One path, whatever characters it holds, or else words for the shell.
hpc_given = $(or $(MEASUREMENTS),$(error set MEASUREMENTS to a measurement directory))
hpc_paths = $(if $(call hpc_exists,$(hpc_given)),$(call hpc_quote,$(hpc_given)),$(hpc_given))

ifneq ($(words $(RESULTS)) $(words $(subst :, ,$(subst ', ,$(subst ", ,x$(RESULTS)x)))),1 1)
$(error make cannot have blanks, colons or quotes in RESULTS; run it in that directory instead)
endif
hpc_numbers := $(shell [ $(call hpc_quote,$(SHARDS)) -le 1000 ] 2>/dev/null && \
    seq 0 $$(($(SHARDS) - 1)))
ifeq ($(hpc_numbers),)
$(error SHARDS takes 1 to 1000, not '$(SHARDS)')
endif

hpc_out := $(filter-out ./,$(RESULTS:/=)/)
hpc_work := $(hpc_out).hpc-work
hpc_shards := $(hpc_numbers:%=$(hpc_work)/%-of-$(SHARDS).cct)
hpc_streams := merged.cct overlaid.cct summarized.cct
hpc_databases := db db-xml db-metadb
hpc_reports := report.txt report.csv report.json
hpc_exports := flame.html stacks.folded profile.pb.gz trace.json
hpc_results := $(hpc_streams) $(hpc_databases) $(hpc_reports) $(hpc_exports)
hpc_summarized := $(hpc_out)summarized.cct

.PHONY: report hpc-before hpc-clean

# A stamp records a step's options and input files, and is rewritten only when they change. That
# catches what times alone do not: a removed file, an older copy, another option. With "+" it is
# also brought up to date under make -n and -q, which then tell the truth.
hpc_stamp = $(hpc)/../share/hpc-filters/stamp $@ $1 $(hpc_paths) --

$(hpc_shards:.cct=.stamp): $(hpc_work)/%.stamp: hpc-before | $(hpc_work)/merged.stamp
	+@$(call hpc_stamp,$(subst -of-,/,$*)) $(READ_FLAGS)

$(hpc_work)/merged.stamp: hpc-before
	+@$(call hpc_stamp,$(SHARDS)) $(READ_FLAGS)

$(hpc_work)/overlaid.stamp: hpc-before | $(hpc_work)/merged.stamp
	+@$(call hpc_stamp,subdirectories) $(OVERLAY_FLAGS)

$(hpc_work)/summarized.stamp: hpc-before
	+@$(call hpc_stamp,words) $(SUMMARIZE_FLAGS)

# A viewer that writes into a database makes it look new, so the stream is part of the stamp.
$(hpc_work)/database.stamp: hpc-before $(hpc_summarized)
	+@$(call hpc_stamp,words) $(hpc_summarized) $(hpc_database_flags)

$(hpc_work)/report.stamp: hpc-before
	+@$(call hpc_stamp,words) $(REPORT_FLAGS)

$(hpc_work)/export.stamp: hpc-before
	+@$(call hpc_stamp,words) $(EXPORT_FLAGS)

# Each tool gives its output the final name only once it is whole.

$(hpc_shards): $(hpc_work)/%.cct: $(hpc_work)/%.stamp
	$(hpc)/hpc-read --run measurements --shard $(subst -of-,/,$*) $(READ_FLAGS) -- $(hpc_paths) | $(hpc)/hpc-merge -o $@

$(hpc_out)merged.cct: $(hpc_shards) $(hpc_work)/merged.stamp
	$(hpc)/hpc-merge -o $@ -- $(hpc_shards)

$(hpc_out)overlaid.cct: $(hpc_out)merged.cct $(hpc_work)/overlaid.stamp
	$(hpc)/hpc-overlay $(OVERLAY_FLAGS) -o $@ -- $<

$(hpc_summarized): $(hpc_out)overlaid.cct $(hpc_work)/summarized.stamp
	$(hpc)/hpc-summarize $(SUMMARIZE_FLAGS) -o $@ -- $<

hpc_database_flags = $(if $(filter --foreign,$(OVERLAY_FLAGS)),--no-source) $(DB_FLAGS)
hpc_options_db-xml := -f xml
hpc_options_db-metadb := -f metadb
hpc_options_report.csv := --csv
hpc_options_report.json := --json
hpc_options_flame.html := -f html
hpc_options_stacks.folded := -f folded
hpc_options_profile.pb.gz := -f pprof
hpc_options_trace.json := -f perfetto

$(hpc_databases:%=$(hpc_out)%): $(hpc_summarized) $(hpc_work)/database.stamp
	$(hpc)/hpc-prof --stream $< $(hpc_options_$(@F)) $(hpc_database_flags) --force -o $@

$(hpc_reports:%=$(hpc_out)%): $(hpc_summarized) $(hpc_work)/report.stamp
	$(hpc)/hpc-report $(hpc_options_$(@F)) $(REPORT_FLAGS) -o $@ -- $<

$(hpc_exports:%=$(hpc_out)%): $(hpc_summarized) $(hpc_work)/export.stamp
	$(hpc)/hpc-export $(hpc_options_$(@F)) $(EXPORT_FLAGS) -o $@ -- $<

report: $(hpc_summarized)
	@$(hpc)/hpc-report $(REPORT_FLAGS) -- $<

# The databases, reports and exports are what people keep.
hpc-clean:
	rm -rf -- $(hpc_work) $(hpc_streams:%=$(hpc_out)%)

ifneq ($(hpc_out),)
.PHONY: $(hpc_results)
$(hpc_results): %: $(hpc_out)%
endif

# A Makefile that includes this file keeps its own default goal.
.DEFAULT_GOAL := $(if $(call hpc_exists,$(strip $(MAKEFILE_LIST))),db,$(hpc_default_goal))
