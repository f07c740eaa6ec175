#!/usr/bin/env bats
# The loops that hpc-overlay finds by itself: their nesting, their functions and their lines.

load ../lib/helpers
load ../lib/overlay
load ../code/helpers

SOURCES=$BATS_TEST_DIRNAME/programs

# build ARCHITECTURE COMPILER OPTION...: makes the program "nests".
build() {
    echo "$*"
    architecture=$1
    compile "$1" "$2" -O1 -c "$SOURCES/marks.c"
    compile "$@" "$SOURCES/nests.c" marks.o -o nests
}

# around NAME [OPTION...]: the scopes around the calls of that function.
around() {
    mapfile -t addresses < <(calls_of "$architecture" nests "$1")
    samples "$PWD/${BINARY-nests}" "${addresses[@]}" | overlay "${@:2}" | sed 's/ = .*//'
}

has_known_nest() {
    build "$@"
    is "$(around before_loops)" 'nest > nests.c:12'
    is "$(around in_inner_loop)" 'nest > @13 > @15 > nests.c:16'
    is "$(around in_outer_loop)" 'nest > @13 > nests.c:14'
    is "$(around in_inlined_loop)" 'nest > @13 > nests.c:17 > +sweep > @7 > nests.c:8'
    is "$(around in_inlined_call)" 'nest > @13 > nests.c:18 > +step > nests.h:9'
    is "$(cat warnings)" ''
}

@test "gcc's loops lie in the right functions, at the right lines" {
    for architecture in "${ARCHITECTURES[@]}"; do
        has_known_nest "$architecture" gcc -g -O0
        has_known_nest "$architecture" gcc -g -O2 -fno-inline
    done
}

@test "so do clang's" {
    for architecture in "${ARCHITECTURES[@]}"; do
        has_known_nest "$architecture" clang -g -O0
        has_known_nest "$architecture" clang -g -O2 -fno-inline-functions
    done
}

@test "and those of link-time optimization, of DWARF 4 and of split DWARF" {
    has_known_nest x86_64 gcc -g -O2 -fno-inline -flto
    has_known_nest x86_64 gcc -gdwarf-4 -O2 -fno-inline -no-pie
    has_known_nest x86_64 gcc -g -gsplit-dwarf -O2 -fno-inline
}

@test "the cases of a switch are in its loop, but for one that never comes back" {
    for architecture in "${ARCHITECTURES[@]}"; do
        build "$architecture" gcc -g -O1
        is "$(around in_case)" 'dispatch > @24 > nests.c:27'
        is "$(around in_other_case)" 'dispatch > @24 > nests.c:33'
        is "$(around before_abort)" 'dispatch > nests.c:36'
    done
}

@test "a cold part is a function of its own" {
    build x86_64 gcc -g -O2 -fno-inline
    is "$(around before_abort)" 'dispatch.cold > nests.c:36'
}

@test "a loop with two entries is one loop" {
    for architecture in "${ARCHITECTURES[@]}"; do
        build "$architecture" gcc -g -O0
        is "$(around in_first_entry)" 'tangle > @53 > nests.c:52'
        is "$(around in_second_entry)" 'tangle > @53 > nests.c:56'
    done
}

@test "a stripped program has its loops, by address" {
    for architecture in "${ARCHITECTURES[@]}"; do
        build "$architecture" gcc -O1
        "$architecture-linux-gnu-strip" -o stripped nests
        is "$(BINARY=stripped around in_inner_loop)" \
            "<unknown procedure> $(address_of nests nest) [stripped] > @0 > @0"
    done
    samples "$PWD/stripped" "$(calls_of "$architecture" nests in_inner_loop)" | hpc-overlay --json >out
    is "$(jq -r 'select(.kind == "loop").address' out | sort -u | wc -l)" 2
}

@test "--no-loops leaves functions, inlined calls and lines" {
    build x86_64 gcc -g -O1
    is "$(around in_inlined_loop --no-loops)" 'nest > nests.c:17 > +sweep > nests.c:8'
}

@test "a structure file wins" {
    build x86_64 gcc -g -O1
    procedure named "$(address_of nests nest)" | structure "$PWD/nests" >file
    is "$(around in_inner_loop -S file)" 'named > :1'
}

@test "Fortran's loops lie in procedures that are named by their modules" {
    gfortran -g -O1 -fPIC -shared "$SOURCES/solver.f90" -o nests
    architecture=$(gcc -dumpmachine | cut -d - -f 1)
    is "$(around in_inner_loop_)" 'solver::relax > @4 > @5 > solver.f90:6'
}

@test "the loops reach both kinds of database" {
    build x86_64 gcc -g -O1
    strip -o stripped nests
    address=$(calls_of x86_64 nests in_inner_loop)
    merged "$PWD/nests+$address = 1" "$PWD/stripped+$address = 2" | hpc-overlay | hpc-summarize >in
    for format in xml metadb; do
        "hpc-emit${format#meta}" -d $format in
        is "$(hpc-report --by loop --json $format |
            jq -cs '[.. | objects | select(has("inclusive")) | [.line // 0, .inclusive]] | sort')" \
            '[[0,2],[0,2],[13,1],[15,1]]'
    done
}

@test "the number of threads changes no byte" {
    build x86_64 gcc -g -O2
    for copy in {1..5}; do
        cp nests "copy$copy"
        instructions nests . | sed "s,.*,$PWD/copy$copy+& = 1,"
    done | "$ROOT/tests/lib/instructions_to_stream.py" >in
    hpc-overlay -j 1 in >serial
    hpc-overlay -j 7 in | cmp - serial
}

@test "a loop of Rust lies in the function that wrote it, not in its iterator" {
    rustc -O -g --crate-type cdylib -o loops.so "$SOURCES/loops.rs"
    for place in over_range:7 over_slice:16 over_chain:24; do
        mapfile -t addresses < <(instructions loops.so "<${place%:*}>")
        samples "$PWD/loops.so" "${addresses[@]}" | hpc-overlay | hpc-report --by loop --json >rows
        is "$(jq -r '.rows[] | "\(.name) \(.file | split("/") | last):\(.line)"' rows)" \
            "${place%:*} loops.rs:${place#*:}"
    done
}
