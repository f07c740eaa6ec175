# `make verdicts`; hpc-performance(7) describes it.

LINT_PACKAGES += libeztrace-dev
BUILD_PACKAGES += $(if $(filter verdicts,$(MAKECMDGOALS)),eztrace libeztrace-dev)

.PHONY: verdicts

verdicts: all
	@for table in cases held-out-cases; do \
	    echo "$$table:"; \
	    PATH="$(abspath $(BUILD))/bin:$$PATH" tests/verdicts/judge $(BUILD)/verdicts \
	        --table tests/verdicts/$$table $(VERDICTS) || exit; \
	done
