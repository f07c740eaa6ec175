# The tests of hpc-overlay compile Fortran too, and for the architectures of tests/code.

PACKAGES += gfortran
