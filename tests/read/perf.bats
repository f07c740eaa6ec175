#!/usr/bin/env bats
# hpc-read: the output of perf script, and folded stacks.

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
        "/tmp/my (1) app (deleted)"
    are "$(hpc-read script | records profile '[.host, .pid, .thread, .program, .sampling[0].samples]')" \
        '["node7",10,11,"a",2]' '["node7",10,12,"a b 2",1]'
}

@test "samples without stacks, periods or times are read" {
    printf '%s\n' '     app 7 [000]  2.5:     250 cpu-clock:  401136 add+0x1 (/app)' \
        '     app 7 [000]  2.6:       1 page-faults:  7f001000  401136 add+0x1 (/app)' \
        '     app 7 [000]  2.7: sched:sched_switch: prev_comm=app prev_pid=7' \
        '     app 7 2.8: cpu-clock:  401136 add (/app)' \
        '     app 7 50 cpu-clock:  401136 add (/app)' >script
    is "$(hpc-read script | costs "$CLOCK")" "add 300"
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
