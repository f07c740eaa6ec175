# All that building needs, for a user without root; see hpc-install(7).
name: hpc-filters
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - make
  - pkg-config
  - elfutils
  - expat
  - libdeflate
  - liblzma-devel
  - ncurses
  - sqlite
  - xxhash
  - yajl
  - yaml
  - zlib
  - zstd
