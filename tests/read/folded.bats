#!/usr/bin/env bats
# hpc-read: folded stacks, and what holds for all text: gzip and damaged lines.

load ../lib/helpers
load ../lib/read

@test "folded stacks add up, in any order" {
    printf '%s\n' 'main;f(int, int);g 5' 'main 1' 'main;h 0.5' 'main;f(int, int);g 2' 'idle 0' ' 4' \
        'main;f(int, int) 3' >stacks
    are "$(hpc-read - <stacks | costs SAMPLES)" "?+0x0 4" "main 1" "main > f(int, int) 3" \
        "main > f(int, int) > g 7" "main > h 0.5"
    reaches_both_databases stacks SAMPLES 15.5
}

@test "each file of folded stacks is a profile, however it was saved" {
    printf '\xef\xbb\xbf# a comment\r\na;b 1\r\n\r\na\t2' >one.folded
    echo 'a;b 10' >two.folded
    are "$(hpc-read ./*.folded | costs SAMPLES)" "a 2" "a > b 11"
    is "$(hpc-read --list ./*.folded | cut -f 2 | xargs)" "folded folded"
}

@test "a stack may be 100,000 frames deep" {
    { seq -s ';' -f 'f%.0f' 100000 | tr '\n' ' ' && echo 3; } >deep.folded
    hpc-read deep.folded | hpc-merge | hpc-cat --check >counts
    contains "$(cat counts)" $'contexts\t100000'
}

@test "a stack without a count, or with two, is refused" {
    printf '%s\n' 'a;b 1' 'a;c' >a.folded
    fails_with 1 "a.folded: line 2: expected a folded stack" hpc-read a.folded
    printf '%s\n' 'a;b 1 2' 'a;c 3 4' >a.folded
    fails_with 1 "two counts" hpc-read a.folded
}

@test "--skip-damaged skips and counts bad lines, also the first, and keeps the others" {
    printf '%s\n' 'main;solve 3' 'this line has no count' 'main;setup 2' >one
    hpc-read --skip-damaged one 2>warnings >one.cct
    is "$(total SAMPLES <one.cct)" 5
    contains "$(cat warnings)" "skipped 1 line: $PWD/one: line 2: expected a folded stack"
    printf '%s\n' 'Sampling process' 'main;solve 3' 'main;lost nan' 'main;setup 2' >two
    fails_with 1 "two: line 1: expected a folded stack" hpc-read two
    is "$(hpc-read --skip-damaged two 2>warnings | total SAMPLES)" 5
    contains "$(cat warnings)" "skipped 2 lines; the first is $PWD/two: line 1"
}

@test "text may be gzipped, in a file or a pipe, and in several members" {
    echo 'main;solve 3' | gzip >a.gz
    is "$(hpc-read a.gz | total SAMPLES)" 3
    is "$(cat a.gz a.gz | hpc-read - | total SAMPLES)" 6
    gzip <"$DATA/perf/spin.perf" | hpc-read - | cmp - <(hpc-read - <"$DATA/perf/spin.perf")
    head -c -6 a.gz >cut.gz
    fails_with 1 "cut.gz: its gzipped data is cut short" hpc-read cut.gz
}
