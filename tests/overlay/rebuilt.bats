#!/usr/bin/env bats
# A binary or a structure file of another build than the measured one gives no names.

load ../lib/helpers
load ../lib/overlay
load ../code/helpers

SOURCES=$BATS_TEST_DIRNAME/programs
REFUSAL='is not the binary that was measured'

# build ARCHITECTURE [SED_SCRIPT]: makes the program "app" of nests.c, after that edit.
build() {
    sed "${2-}" "$SOURCES/nests.c" >nests.c
    compile "$1" gcc -O1 -g -I "$SOURCES" nests.c "$SOURCES/marks.c" -o app
}

# measure ARCHITECTURE: lines for merged(), in which nest() calls its marks.
measure() {
    local mark
    for mark in in_inner_loop in_outer_loop in_inlined_loop in_inlined_call; do
        echo "$PWD/app+$(calls_of "$1" app $mark) > $PWD/app+$(address_of app $mark) = 1"
    done
}

# profile FILE LAYOUT ADDRESS...: a measurement's file with samples at those addresses of "app".
profile() {
    PYTHONPATH=$ROOT/tests/lib python3 -B - "$@" <<'END'
import os, sys
from hpcrun_files import *
path, layout, *addresses = sys.argv[1:]
app, addresses = os.path.abspath("app"), [int(address, 0) for address in addresses]
if layout == "flat":
    flat(path, (app, 0, [("T", 1, dict.fromkeys(addresses, 1))]))
else:
    nodes = [Node(4 + 2 * i, 2, 1, address, [1]) for i, address in enumerate(addresses)]
    dense(path, Epoch([ROOT, *nodes], modules=[app]), layout=layout, rank=int(path[-8]))
END
}

# structure_of_nest: what hpcstruct would write for nest(), with a statement for each instruction.
structure_of_nest() {
    local entry address previous=
    entry=$(address_of app nest)
    {
        printf '<F n="a.c"><P n="from_file" l="1" v="{[%#x-%#x)}">\n' "$entry" $((entry + 1))
        for address in $(instructions app '<nest>') $(address_of app dispatch); do
            [[ -z $previous ]] || echo "<S l=\"1\" v=\"{[$previous-$address)}\"/>"
            previous=$address
        done
        echo '</P></F>'
    } | structure "$PWD/app"
}

setup() {
    prepare_test
    build x86_64
    mapfile -t NEST < <(instructions app '<nest>')
    samples "$PWD/app" "${NEST[@]}" >in
}

# An edit that moves all of nest() by one byte.
rebuild() {
    build x86_64 's/^void nest/__asm__(".text; nop");&/'
}

@test "a rebuilt binary gives no names, and its cost stays by address" {
    for architecture in "${ARCHITECTURES[@]}"; do
        build "$architecture"
        merged "$(measure "$architecture")" >in
        contains "$(overlay in)" 'nest > @13 > @15 > nests.c:16 > in_inner_loop'
        is "$(cat warnings)" ''
        build "$architecture" 's/before_loops();/& srand((unsigned)more() * 7);/'
        is "$(overlay in | grep -cx '0x[0-9a-f]* > 0x[0-9a-f]* = 1')" 4
        contains "$(cat warnings)" "$PWD/app $REFUSAL"
        contains "$(cat warnings)" 'Measure again, or give -R OLD=NEW'
    done
}

@test "a binary that was copied, touched or rebuilt alike is used without a word" {
    expected=$(overlay in)
    build x86_64 's/Loops at known lines/Another comment/'
    mkdir elsewhere && mv app elsewhere
    is "$(overlay -R "$PWD=$PWD/elsewhere" in)" "$expected"
    is "$(cat warnings)" ''
}

@test "an address outside all code refutes a binary" {
    is "$(samples "$PWD/app" 0x7000000 | overlay)" '0x7000000 = 1'
    contains "$(cat warnings)" '1 of 1 sampled addresses do not fit'
}

@test "a misfit in the last profile takes the names from the first" {
    merged "$PWD/app+${NEST[0]} = 1" '' "$PWD/app+$(printf %#x $((NEST[0] + 1))) = 1" >in
    lacks "$(overlay in)" nest
    contains "$(cat warnings)" "$REFUSAL"
}

# twins ARCHITECTURE FIRST SECOND: a program with two functions of one shape, in that order.
twins() {
    local name
    for name in "${@:2}"; do
        echo "void $name(long n) { for (long i = 0; i < n; i++) sink += ${#name} + ${name:1:1}; }"
    done | cat <(echo 'volatile long sink; enum { e = 1, o = 2 };') - >twins.c
    echo 'int main(int n, char **v) { setup(n); solve(2 * n); return 0; }' >>twins.c
    compile "$1" gcc -O1 -fno-inline -fno-ipa-icf -g twins.c -o app
}

@test "two functions of one shape that have changed places are a rebuild" {
    for architecture in "${ARCHITECTURES[@]}"; do
        twins "$architecture" solve setup
        merged "$PWD/app+$(calls_of "$architecture" app solve) > $PWD/app+$(address_of app solve) = 9" >in
        contains "$(overlay in)" 'main > twins.c:4 > solve > '
        is "$(cat warnings)" ''
        twins "$architecture" setup solve
        lacks "$(overlay in)" setup
        contains "$(cat warnings)" "$REFUSAL"
    done
}

@test "a frame that a tail call or a missing frame pointer has left out is no rebuild" {
    lines 'volatile int x;' 'void leaf(void) { x++; }' 'void tail(void) { x++; leaf(); }' \
        'void middle(void) { tail(); x++; }' 'int main(void) { middle(); return x; }' >skips.c
    compile x86_64 gcc -O2 -fno-inline -g skips.c -o app
    is "$(merged "$PWD/app+$(calls_of x86_64 app middle) > $PWD/app+$(address_of app leaf) = 1" | overlay)" \
        'main > skips.c:5 > leaf > skips.c:2 = 1'
    is "$(cat warnings)" ''
}

@test "one stray address among many is no rebuild, but two in one small function are" {
    gcc -O2 -static -o large "$SOURCES"/{nests,marks}.c
    mapfile -t many < <(instructions large '<(__vfprintf|_int_malloc|_int_free)')
    entry=$(address_of large more)
    contains "$(samples "$PWD/large" "${many[@]}" "$(address_of large more 1)" | overlay)" _int_malloc
    lacks "$(samples "$PWD/large" "${many[@]}" "$entry" "$(address_of large more 1)" \
        "$(address_of large more 2)" | overlay)" _int_malloc
}

@test "a return address, as the fallback unwinder stores it, fits a call" {
    after=$(printf %#x $(($(calls_of x86_64 app in_case) + 1)))
    contains "$(merged "$PWD/app+$after > $PWD/app+${NEST[0]} = 1" | overlay)" dispatch
}

@test "an instruction that the kernel or a signal interrupted need be no call" {
    contains "$(merged "$PWD/app+${NEST[1]} > <vmlinux.1>+0x10 = 1" | overlay)" 'nest > '
    assemble x86_64 <<<'.cfi_startproc; .cfi_signal_frame; nop; ret; .cfi_endproc'
    contains "$(merged "$PWD/app+${NEST[1]} > $PWD/code+0x10000 = 1" | overlay)" 'nest > '
    assemble x86_64 <<<'.cfi_startproc; nop; ret; .cfi_endproc'
    lacks "$(merged "$PWD/app+${NEST[1]} > $PWD/code+0x10000 = 1" | overlay)" nest
}

@test "a sample after a prefix that a branch skips is no misfit" {
    assemble x86_64 <<<'je 1f; lock; 1: cmpxchg %ecx, (%rdi); ret'
    is "$(samples "$PWD/code" 0x10003 | overlay)" 'f = 1'
}

@test "the buckets of a flat profile need not start instructions" {
    profile m/a-0.hpcrun flat $((NEST[0] + 1)) $((NEST[0] + 2))
    contains "$(hpc-load --json m/a-0.hpcrun | call_paths '')" 'nest > '
}

@test "a misfit in one shard takes the names from all" {
    for rank in {0..6}; do
        profile "m/a-$rank.hpcrun" C "${NEST[0]}"
    done
    contains "$(hpc-load --json --launcher 'xargs -n 1' --shards 2 m | call_paths '')" 'nest > '
    profile m/a-7.hpcrun C $((NEST[0] + 1))
    hpc-load --json --launcher 'xargs -n 1' --shards 2 m 2>warnings | call_paths '' >sharded
    is "$(cat sharded)" "$(hpc-load -q --json m | call_paths '')"
    lacks "$(cat sharded)" nest
    hpc-prof -q -f metadb -o serial m
    hpc-prof -q -f metadb -o spread --launcher 'xargs -n 1' --shards 2 m
    diff -r serial spread
    for shard in 0 1; do
        hpc-load -q --shard $shard/2 -o $shard.cct m
    done
    fails_with 1 'merge the shards before hpc-overlay' hpc-merge 0.cct 1.cct
}

@test "a structure file from before the rebuild keeps its names" {
    structure_of_nest >file
    rebuild
    is "$(overlay -S file in)" "from_file > a.c:1 = ${#NEST[@]}"
    is "$(cat warnings)" ''
}

@test "a structure file from after the rebuild gives none" {
    rebuild
    structure_of_nest >file
    lacks "$(overlay -S file in)" '>'
    contains "$(cat warnings)" 'file is not of the build that was measured'
}

@test "but rare misfits among the values of many profiles do not overrule it" {
    structure_of_nest >file
    for _ in {1..9}; do
        lines "$PWD/app+${NEST[0]} = 1" ''
    done >profiles
    merged "$(cat profiles)" '' "$PWD/app+$(printf %#x $((NEST[0] + 1))) = 1" >in
    is "$(overlay -S file in)" 'from_file > a.c:1 = 10'
}

@test "a structure file of an earlier build yields to the measured binary" {
    structure_of_nest >file
    rebuild
    mapfile -t addresses < <(instructions app .)
    samples "$PWD/app" "${addresses[@]}" >in
    expected=$(overlay in)
    is "$(overlay -S file in)" "$expected"
    contains "$(cat warnings)" "file is of another build than $PWD/app"
}

@test "without the binary, a structure file must cover most addresses" {
    structure_of_nest >file
    mapfile -t addresses < <(instructions app '<(nest|dispatch|tangle)>')
    samples "$PWD/app" "${addresses[@]}" >in
    lacks "$(overlay --foreign -S file in)" from_file
    contains "$(cat warnings)" 'file is not of the build that was measured'
}

@test "and where it lists the calls, they must be the profile's" {
    procedure f 0x100 0x1{1..9}0=0 | structure /app 4.7 >file
    contains "$(merged /app+0x1{1..9}f' > /app+0x100 = 1' | overlay -S file)" 'f > '
    lacks "$(merged /app+0x10{1..9}' > /app+0x100 = 1' | overlay -S file)" 'f > '
}
