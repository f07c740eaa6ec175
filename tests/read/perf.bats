#!/usr/bin/env bats
# hpc-read: the output of perf script.

load ../lib/helpers
load ../lib/read

# What `perf script` printed for tests/data/perf/spin.c, and the totals of `perf report`.
STORED=$DATA/perf/spin.perf
CLOCK='cpu-clock (nsec)'

# reported FILE: "EVENT TOTAL" for each event in the output of perf report.
reported() {
    awk '/^# Samples:/ { event = $NF; gsub("'\''", "", event) }
        /^# Event count/ { print event, $NF }' "$1"
}

# totals < STREAM: the same of ours.
totals() {
    hpc-cat --check | awk -F '\t' '$1 == "total" { sub(/ \(nsec\)/, "", $2); print $2, $3 }'
}

@test "the totals of a stored run equal those of perf report, by event and by function" {
    is "$(hpc-read "$STORED" | totals | sort)" "$(reported "$DATA/perf/spin.report" | sort)"
    is "$(hpc-read "$STORED" | costs "$CLOCK" | awk '$(NF - 1) == "spin" { n += $NF } END { print n }')" \
        "$(awk '$NF == "spin" { print $1; exit }' "$DATA/perf/spin.report")"
}

@test "the totals of a new run equal those of perf report" {
    cc -O0 -g -pthread "$DATA/perf/spin.c" -o spin
    perf record -q -N -g -e cpu-clock:u -o perf.data ./spin || skip "perf cannot record here"
    perf report -i perf.data --stdio >report.txt
    [[ $(reported report.txt) == *[0-9] ]] || skip "perf takes no samples here"
    perf script -i perf.data | hpc-read - >run.cct
    is "$(totals <run.cct)" "$(reported report.txt)"
    contains "$(costs 'cpu-clock:u (nsec)' <run.cct)" "worker > heavy > spin"
}

@test "each thread is a profile, named as its command" {
    are "$(hpc-read --list "$STORED" | cut -f 2,7)" $'perf script\tspin' $'perf script\tpool worker 1'
    is "$(hpc-read --exe 'pool worker 1' "$STORED" | costs "$CLOCK" | cut -d ' ' -f 1-7 | uniq)" \
        "start_thread > worker > heavy > spin"
}

@test "a sample's period is its cost, and its frames are functions in modules" {
    cat >script <<'EOF'
# hostname : node7
a b 2 10/12 [003] U     1.500000:        300 cycles:u:
	            11a4 f<int (*)(int)>(int) const+0xe (/tmp/my (1) app (deleted))
  f.cc:7
	            11d1 g+0x2a (inlined)
	               0 [unknown] ([unknown])

sh 10/11 [000]     1.600000: PERF_RECORD_COMM exec: a:10/11
sh 10/11 [000] K   1.700000:         20 cycles:u:

a 10/11 [000] K    1.800000:          5 cycles:u:
	ffffffff8100013e schedule+0x76 ([kernel.kallsyms])
EOF
    are "$(hpc-read script | costs cycles:u)" "?+0x0 20" \
        "[unknown] > g > f<int (*)(int)>(int) const 300" "schedule 5"
    are "$(hpc-read script | records context '.module // empty')" "[kernel.kallsyms]" \
        "[unknown]" "/tmp/my (1) app (deleted)"
    are "$(hpc-read script | records profile '[.host, .pid, .thread, .program, .sampling[0].samples]')" \
        '["node7",10,11,"a",2]' '["node7",10,12,"a b 2",1]'
}

@test "samples without stacks, periods or times are read" {
    printf '%s\n' '     app 7 [000]  2.5:     250 cpu-clock:  401136 add+0x1 (/app)' \
        '     app 7 [000]  2.6:       1 page-faults:  7f001000  401136 add+0x1 (/app)' \
        '     app 7 [000]  2.7: sched:sched_switch: prev_comm=app prev_pid=7' \
        '     app 7 2.8: cpu-clock:  401136 add (/app)' >script
    is "$(hpc-read script | costs "$CLOCK")" "add 250"
    is "$(hpc-read - <<<'     app 7 50 cpu-clock:  401136 add (/app)' | costs "$CLOCK")" "add 50"
    is "$(hpc-read script | costs page-faults)" "add 1"
    is "$(hpc-read script | costs 'cpu-clock (samples)')" "add 1"
    is "$(hpc-read script | total 'sched:sched_switch (samples)')" 1
}

@test "samples of a clock that come without periods are no time" {
    printf '%s\n' 'app 7 2.8: cpu-clock: 401136 add (/app)' 'app 7 2.9: cpu-clock: 401136 add (/app)' >script
    contains "$(hpc-load script | hpc-report)" "Total 2 cpu-clock (samples) in 1 thread"
}

@test "perf script output survives CRLF, a byte order mark and expanded tabs" {
    hpc-read - <"$STORED" >clean.cct
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$STORED"; } | hpc-read - | cmp - clean.cct
    for width in 2 4 8; do
        expand -t "$width" "$STORED" | hpc-read - | cmp - clean.cct
    done
}

@test "perf script output that is cut in a line, or mixed with other text, is refused" {
    head -c -10 "$STORED" >cut-short
    fails_with 1 "cut short" hpc-read cut-short
    sed '3i Segmentation fault' "$STORED" >mixed
    fails_with 1 "mixed: line 3: expected a sample of perf script" hpc-read mixed
}

@test "perf script output reaches both databases" {
    reaches_both_databases "$STORED" "$CLOCK" "$(hpc-read "$STORED" | total "$CLOCK")"
}

# sample COMMAND_AND_TASK FRAME...: of 250 ns, with frames from the innermost.
sample() {
    printf '%s    10.000100:        250 cpu-clock: \n' "$1"
    printf '\t          %s\n' "${@:2}"
    echo
}

SOLVE='401130 solve+0x10 (/opt/demo/app)'
MAIN='401200 main+0x20 (/opt/demo/app)'

folded() {
    hpc-load "$@" | hpc-export -f folded | sort
}

@test "a thread's name is never taken for a field" {
    for name in 'shard 3 io:' '1 2.5: 3 x:' 'worker 1' '# 7' '12/13 [001] a:' 'Warning:'; do
        { sample "$name   100" "$SOLVE" "$MAIN" && sample 'app   101' "$SOLVE" "$MAIN"; } >script
        is "$(folded script 2>&1)" "main;solve 500"
        are "$(hpc-read --list script | cut -f 4,7)" $'100\t'"$name" $'101\tapp'
    done
}

@test "the whole file decides whether a number is a task or a period" {
    printf '%s cycles: \n\t          401130 solve (/app)\n\n' 'pool 123456  3268' 'app  3267' >script
    are "$(hpc-read --list script | cut -f 4,7)" $'3267\tapp' $'3268\tpool 123456'
    is "$(hpc-read script | total 'cycles (samples)')" 2
    printf '%s cycles: \n\t          401130 solve (/app)\n\n' 'worker 1  3268' >script
    is "$(hpc-read --list script | cut -f 4,7)" $'3268\tworker 1'
}

@test "fields before and after the frame are no part of its name" {
    local start='             app   100    10.000100:          1 page-faults: '
    printf "$start%s\n" \
        '    7f0000001000 [unknown] (//anon)           401130 solve+0x10 (/opt/demo/app)' \
        '          404040 table+0x8 (/opt/demo/app)           401134 solve+0x14 (/opt/demo/app)' \
        '          401130 solve+0x10 (/opt/demo/app) insn: 39 c7' \
        '          401130 solve+0x10 (/opt/demo/app) 0x401130(/a)/0x401100(/a)/P/-/-/0 ' \
        '          401130 solve+0x10 (/opt/demo/app)       1a2b3c000 4K 2M' >script
    is "$(folded script)" "solve 5"
}

@test "inlined frames lie in the module of their function" {
    sample 'app   100' '7210 inner+0x10 (inlined)' '7210 outer+0x10 (/opt/demo/libwork.so)' "$MAIN" >script
    is "$(folded script)" "main;outer;inner 250"
    is "$(hpc-load script | records context 'select(.name == "inner") | [.relation, .module]')" \
        '["inlined","/opt/demo/libwork.so"]'
    lacks "$(hpc-load script | hpc-report --by module)" inner
}

@test "generated code merges across processes, and Java's inlined methods are frames" {
    { sample 'app   100' '7f1003 work+0x3 (/tmp/perf-100.map)' &&
        sample 'app   200' '7f5003 work+0x3 (/tmp/perf-200.map)' &&
        sample 'app   300' '7f5003 work+0x3 (/home/me/.debug/jit/jitted-300-12.so)' &&
        sample 'app   300' '7f6000 A::outer->B::inner+0x0 (/tmp/perf-300.map)'; } >script
    are "$(folded script)" "A::outer;B::inner 250" "work 750"
}

@test "code without a symbol is named after its module" {
    { sample 'app   100' '1000 [unknown] (/opt/demo/liba.so)' "$MAIN" &&
        sample 'app   100' '2000 [unknown] (/opt/demo/libb.so)' "$MAIN"; } >script
    are "$(folded script)" "main;[liba.so] 250" "main;[libb.so] 250"
}

@test "perf's headers and remarks are passed over, and lost samples get a warning" {
    { printf '%s\n' 'Failed to open /tmp/perf-100.map, continuing without symbols' '# ========' \
        '# cmdline : /usr/bin/perf record -g -- sh -c cd run' './app 1 2.5: x: ' '# ========' '#' &&
        sample 'app   100' "$SOLVE" "$MAIN" &&
        printf '%s\n' 'Warning:' 'Processed 9 events and lost 2 chunks!' 'Check IO/CPU overload!'; } >script
    is "$(folded script 2>warnings)" "main;solve 250"
    contains "$(cat warnings)" "perf lost samples"
    printf '%s\n' '# ========' '# cmdline : /usr/bin/perf record -g true ' '# ========' '#' >script
    fails_with 1 "it holds no samples" hpc-read script
}

@test "frames need no indentation" {
    printf '%s\n' 'app 100 cycles:' '401130 solve (/opt/demo/app)' '401200 main (/opt/demo/app)' >script
    is "$(folded script)" "main;solve 1"
}

@test "a damaged heading costs its own sample and no other" {
    { sample 'app   100' "$SOLVE" "$MAIN" && printf 'app   1?0  \n\t          %s\n\n' "$MAIN" &&
        sample 'app   100' "$SOLVE" "$MAIN"; } >script
    fails_with 1 "script: line 5: expected a sample" hpc-read script
    is "$(folded --skip-damaged script 2>warnings)" "main;solve 500"
    contains "$(cat warnings)" "skipped 1 line"
}

@test "stacks without an event or a time are refused with the remedy" {
    printf '\n\t          401130 solve\n\t          401200 main\n' >script
    fails_with 1 "perf script -F needs event or time" hpc-read script
}

ranks() {
    hpc-read --list "$@" | cut -f 3,4 | tr '\t' : | xargs
}

WAIT='5000 PMPI_Wait+0x10 (/usr/lib/libmpi.so.40)'

@test "processes get numbers but no ranks, and their launchers come last" {
    { sample 'mpirun    90/90 ' "$MAIN" && sample 'app   102/102 ' "$SOLVE" &&
        sample 'app   101/101 ' "$SOLVE" && sample 'omp   102/105 ' "$SOLVE"; } >script
    is "$(ranks script)" "0:101 1:102 1:105 2:90"
    is "$(hpc-read script | records profile '[.ranked, .role] | join(":")' | xargs)" \
        "false:main false:main false:worker false:launcher"
    { sample 'bash    95/95 ' "$MAIN" && sample 'app   101/101 ' "$WAIT"; } >>script
    is "$(ranks script)" "0:101 1:102 1:105 2:90 3:95"
}

@test "without process ids, MPI ranks are known by their main threads, or else there is a warning" {
    { sample 'app   102' "$WAIT" "$MAIN" && sample 'app   101' "$WAIT" "$MAIN"; } >script
    is "$(ranks script 2>&1)" "0:101 1:102"
    sample 'app   103' "$SOLVE" >>script
    is "$(ranks script 2>warnings)" "0:101 0:102 0:103"
    contains "$(cat warnings)" "perf script -F +pid"
}

@test "files are ranks by the numbers in their names, or else by their order, in any shard" {
    for rank in 2 4 10; do sample "app   1$rank" "$SOLVE" >"perf.$rank.txt"; done
    is "$(ranks perf.*.txt perf.2.txt)" "2:12 4:14 10:110"
    is "$(for i in 0 1; do hpc-read --list --shard $i/2 perf.*.txt; done | cut -f 3 | sort -n | xargs)" "2 4 10"
    is "$(ranks perf.4.txt)" "0:14"
    cp perf.2.txt node-a && cp perf.4.txt node-b
    is "$(ranks node-b node-a)" "0:12 1:14"
}

@test "files that each hold several ranks do not share them" {
    { sample 'app   101/101 ' "$SOLVE" && sample 'app   102/102 ' "$SOLVE"; } | tee node1 >node2
    is "$(hpc-read node1 node2 | records profile '[.run, .rank]' | sort -u | wc -l)" 4
}
