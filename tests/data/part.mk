# What the linter needs to read the MPI programs of the recorded runs and of the tutorial.

LINT_PACKAGES += libopenmpi-dev
LINT_FLAGS += -DLATE=1 -DSERIAL=1 $(patsubst -I%,-isystem %,$(call ask,--cflags-only-I ompi-c))
