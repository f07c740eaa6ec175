#!/usr/bin/env bats
# hpc-overlay gives calling contexts to the PC samples of GPU kernels.

load ../lib/helpers
load ../lib/overlay

# graph 'NAME ENTRY [ADDRESS=TARGET]...'...: the structure file "s" of the module "k".
graph() {
    local words
    for words in "$@"; do
        # shellcheck disable=SC2086 # the words are the arguments
        procedure $words
    done | structure k | sed 's/<LM /<LM has-calls="1" /' >s
}

# shared METRIC LINE...: the paths below the launch.
shared() {
    merged "${@:2}" | sed 's/<k>/<gpu kernel>/' | hpc-overlay --foreign -S s --json 2>warnings |
        call_paths "$1" | sed 's/^<gpu kernel> > //'
}

LAUNCH='<k> > k+0x100 = GKER:COUNT 1'

@test "a sample is shared among calls by the instructions sampled at them" {
    graph 'kernel 0x100 0x110=0x200 0x120=0x200' 'f 0x200'
    input=("$LAUNCH" '<k> > ~k+0x110 = GINS 1' '<k> > ~k+0x120 = GINS 3'
        '<k> > ~k+0x200 = GINS 8, stalls 40')
    is "$(shared GINS "${input[@]}")" "$(lines 'kernel > :2 = 1' 'kernel > :2 > f > :1 = 2' \
        'kernel > :3 = 3' 'kernel > :3 > f > :1 = 6')"
    is "$(shared stalls "${input[@]}")" \
        "$(lines 'kernel > :2 > f > :1 = 10' 'kernel > :3 > f > :1 = 30')"
    is "$(shared GKER:COUNT "${input[@]}")" 'kernel = 1'
    is "$(cat warnings)" ""
}

@test "GCYCLES, which took the place of GINS in 2025, shares in the same way" {
    graph 'kernel 0x100 0x110=0x200 0x120=0x200' 'f 0x200'
    is "$(shared GCYCLES "$LAUNCH" '<k> > ~k+0x110 = GCYCLES 1' '<k> > ~k+0x120 = GCYCLES 9' \
        '<k> > ~k+0x200 = GCYCLES 1000')" "$(lines 'kernel > :2 = 1' 'kernel > :2 > f > :1 = 100' \
        'kernel > :3 = 9' 'kernel > :3 > f > :1 = 900')"
}

@test "calls without samples share equally, level by level" {
    graph 'kernel 0x100 0x110=0x200 0x120=0x200 0x130=0x300' 'f 0x200 0x210=0x300' 'g 0x300'
    is "$(shared GINS "$LAUNCH" '<k> > ~k+0x300 = GINS 8')" \
        "$(lines 'kernel > :2 > f > :2 > g > :1 = 2' 'kernel > :3 > f > :2 > g > :1 = 2' \
            'kernel > :4 > g > :1 = 4')"
}

@test "each profile and each launch site has shares of its own" {
    graph 'kernel 0x100 0x110=0x200 0x120=0x200' 'f 0x200'
    is "$(shared t "$LAUNCH" '<k> > ~k+0x110 = GINS 9' "a() > $LAUNCH" \
        'a() > <k> > ~k+0x200 = t 2' '<k> > ~k+0x200 = t 10' '' \
        "$LAUNCH" '<k> > ~k+0x120 = GINS 1' '<k> > ~k+0x200 = t 100')" \
        "$(lines 'kernel > :2 > f > :1 = 10' 'kernel > :3 > f > :1 = 100' \
            'a > <gpu kernel> > kernel > :2 > f > :1 = 1' 'a > <gpu kernel> > kernel > :3 > f > :1 = 1')"
}

@test "a kernel that was not launched there gets nothing" {
    graph 'kernel 0x100 0x110=0x300' 'other 0x200 0x210=0x300' 'f 0x300'
    is "$(shared GINS "$LAUNCH" '<k> > ~k+0x300 = GINS 8')" 'kernel > :2 > f > :1 = 8'
}

@test "samples of some launches are scaled to all" {
    graph 'kernel 0x100 0x110=0x200' 'f 0x200'
    is "$(shared GINS '<k> > k+0x100 = GKER:COUNT 6, GKER:SAMPLED_COUNT 2' \
        '<k> > ~k+0x200 = GINS 5')" 'kernel > :2 > f > :1 = 15'
}

@test "the members of a recursion stand side by side below the call into it" {
    graph 'kernel 0x100 0x110=0x200' 'even 0x200 0x210=0x300 0x220=0x200' 'odd 0x300 0x310=0x200'
    is "$(shared GINS "$LAUNCH" '<k> > ~k+0x200 = GINS 1' '<k> > ~k+0x300 = GINS 2')" \
        "$(lines 'kernel > :2 > even > :1 = 1' 'kernel > :2 > odd > :1 = 2')"
}

@test "a recursion that is entered at a later member keeps its cost" {
    graph 'even 0x200 0x210=0x300' 'odd 0x300 0x310=0x200' 'kernel 0x100 0x110=0x300'
    is "$(shared GINS "$LAUNCH" '<k> > ~k+0x200 = GINS 1' '<k> > ~k+0x300 = GINS 2')" \
        "$(lines 'kernel > :2 > even > :1 = 1' 'kernel > :2 > odd > :1 = 2')"
}

@test "a sample that no launched kernel reaches, or outside every function, stays below unknown" {
    graph 'kernel 0x100' 'indirect 0x200'
    is "$(shared GINS "$LAUNCH" '<k> > ~k+0x200 = GINS 1' '<k> > ~k+0x900 = GINS 2')" \
        "$(lines 'unknown > 0x900 = 2' 'unknown > indirect > :1 = 1')"
}

@test "a trace that names a sample leads below unknown" {
    graph 'kernel 0x100'
    merged "$LAUNCH" '<k> > ~k+0x110 = GINS 3' |
        jq -c 'if .type == "profile"
            then ., {type: "trace", profile: 1, path: "t", ids: [7], contexts: [3]} else . end' |
        hpc-overlay -S s --json >out
    is "$(jq -rs '(map(select(.type == "context")) | INDEX(.id)) as $all
        | $all[.[] | select(.type == "trace").contexts[0] | tostring]
        | [recurse($all["\(.parent)"] | values).kind] | join(" ")' out)" \
        'instruction line function unknown placeholder'
}

@test "without a call graph samples lie below unknown, and a warning names the remedy" {
    procedure kernel 0x100 | structure k >s
    is "$(shared GINS "$LAUNCH" '<k> > ~k+0x110 = GINS 3')" 'unknown > kernel > :1 = 3'
    contains "$(cat warnings)" "s has no call graph, so the calls within its kernels are unknown; they need the measurement's gpubins"
}

@test "a call whose target is no procedure voids the graph" {
    graph 'kernel 0x100 0x110=0x777'
    is "$(shared GINS "$LAUNCH" '<k> > ~k+0x100 = GINS 3')" 'unknown > kernel > :1 = 3'
    contains "$(cat warnings)" 's: no procedure starts at 0x777'
}

@test "2 to the 40th call paths are cut to the heaviest, and the total is kept" {
    for ((at = 256; at <= 40 * 256; at += 256)); do
        levels+=("f$at $at $((at + 16))=$((at + 256)) $((at + 32))=$((at + 256))")
    done
    graph "${levels[@]}" 'leaf 0x2900'
    merged "$LAUNCH" '<k> > ~k+0x2900 = GINS 64' | hpc-overlay -S s >out 2>warnings
    is_close "$(total GINS <out)" 64
    contains "$(cat warnings)" 'more than 1000 call paths lead to a function'
    is "$(hpc-cat --check out | grep ^values)" $'values\t1002'
}

@test "a call graph 100,000 deep is followed" {
    awk 'BEGIN { for (at = 256; at <= 25600000; at += 256)
        printf "<P n=\"f\" v=\"{[0x%x-0x%x)}\"><C v=\"{[0x%x-0x%x)}\" t=\"0x%x\"/></P>\n", at, at + 1,
            at, at + 16, at + 256 }' | cat - <(procedure leaf 25600256) | structure k >s
    merged "$LAUNCH" '<k> > ~k+0x186a100 = GINS 5' | hpc-overlay -S s | hpc-cat --check >counts
    contains "$(cat counts)" $'total\tGINS\t5'
    contains "$(cat counts)" $'contexts\t300005'
}
