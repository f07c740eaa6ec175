# The tests of hpc-overlay compile Fortran and Rust too, and for the architectures of tests/code.

PACKAGES += gfortran rustc llvm
