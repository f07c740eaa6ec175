#!/usr/bin/env bats
# hpc-export, apart from what its page does in a browser

load ../lib/helpers
load ../lib/paths
load ../lib/traces

# read_as FORMAT ARGUMENT...: the export as lines of text; see tests/lib/exports.py.
read_as() {
    hpc-export -f "$@" | "$ROOT/tests/lib/exports.py" "$1"
}

sum_of_last_words() {
    awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

page_data() {
    hpc-export -f html "$@" | sed -n 's|^<script id="data"[^>]*>\(.*\)</script>$|\1|p'
}

# in_seconds < STREAM: calls the metric t a time.
in_seconds() {
    sed 's/"t"/"t (sec)"/'
}

@test "every export of the example has the stream's total" {
    hpc-load --foreign "$EXAMPLE" >run
    is_close "$(total 'CPUTIME (sec)' <run)" 9.30626
    is "$(hpc-export -f folded run | sum_of_last_words)" 9306260000
    is "$(read_as pprof run | sum_of_last_words)" 9306260000
    is_close "$(page_data run | jq '.metrics[0].total')" 9.30626
    is_close "$(hpc-export -f perfetto run | jq '.otherData.totals[]')" 9.30626
}

@test "folded stacks have frames only, summed over lines, loops, inlined copies and profiles" {
    stream_of '0.0 t main/:1 1' '0.0 t main/@2/:3/f/:9 2' '1.0 t main/:4/+f/:9 4' '1.0 t g 8' \
        '1.0 t - 16' '1.0 t main/h 0' >run
    is "$(hpc-export -f folded run)" $'<root> 16\nmain 1\nmain;f 6\ng 8'
}

@test "no name can break a folded line" {
    stream_of '0.0 t a/b/c 1' |
        jq -c 'if .kind then .name |= {a: "# x;y", b: "two\nlines, kept", c: "loop 12"}[.] else . end' >run
    is "$(hpc-export -f folded run)" '_# x:y;two?lines, kept;loop_12 1'
}

@test "folded stacks read back with the same total" {
    hpc-load --foreign "$EXAMPLE" | hpc-export -f folded -o stacks.folded
    is "$(hpc-read stacks.folded | total SAMPLES)" 9306260000
    is "$(hpc-load stacks.folded | hpc-export -f folded | sort)" "$(sort stacks.folded)"
}

@test "costs below one integer add up to the total" {
    mapfile -t lines < <(seq -f '0.0 t f%g 0.0000000004' 100)
    stream_of "${lines[@]}" | in_seconds >run
    is "$(hpc-export -f folded run | sum_of_last_words)" 40
    is "$(read_as pprof run | sum_of_last_words)" 40
}

@test "fractional counts and huge times change the unit, and say so" {
    stream_of '0.0 t f 0.25' '0.0 t g 1.5' >fractions
    is "$(hpc-export -f folded fractions 2>message)" $'f 250000000\ng 1500000000'
    contains "$(cat message)" "'t' in units of 1e-9"
    is "$(read_as pprof fractions)" $'t/x1e-9 count\nf:0 250000000\ng:0 1500000000'
    is "$(stream_of '0.0 t f 2e10' | in_seconds | read_as pprof)" $'t/microseconds\nf:0 20000000000000000'
}

@test "-m chooses the metric; the default is the first time" {
    stream_of '0.0 misses f 7' '0.0 t g 2' | in_seconds >run
    is "$(hpc-export -f folded run)" 'g 2000000000'
    is "$(hpc-export -f folded -m MISSES run)" 'f 7'
    is "$(read_as pprof run)" $'t/nanoseconds misses/count\nf:0 0 7\ng:0 2000000000 0'
    is "$(read_as pprof -m misses run)" $'misses/count\nf:0 7'
    is "$(page_data -m misses run | jq -c '[.metrics[].name]')" '["misses","t (sec)"]'
    fails_with 1 "no metric 'x'; the stream has 'misses', 't (sec)'" hpc-export -f folded -m x run
}

@test "a difference of metrics can be exported, and a ratio cannot" {
    stream_of '0.0 a f 7' '0.0 b f 2' '0.0 b g 1' |
        hpc-summarize --derive 'left=2*(a-b)' --derive 'ratio=a/b' >run
    is "$(hpc-export -f folded -m left run)" $'f 10\ng -2'
    is "$(read_as pprof run)" $'a/count b/count left/count\nf:0 7 2 10\ng:0 0 1 -2'
    is "$(page_data -m left run | jq -c '[.metrics[] | [.name, .total]]')" '[["left",8],["a",7],["b",3]]'
    fails_with 1 "'ratio' is a formula whose values do not add up" hpc-export -f folded -m ratio run
    contains "$(overlaid bytes-2020 | hpc-export -f folded -m 'Bytes Leaked')" ';worker;leak;malloc 500'
}

@test "pprof gets the line of each call and sample" {
    stream_of '0.0 t main/:1 1' '0.0 t main/@2/:3/f/:9 2' '1.0 t main/:4/+f/:9 4' '1.0 t - 8' >run
    is "$(read_as pprof run)" $'t/count\n<root>:0 8\nmain:1 1\nmain:3;f:9 2\nmain:4;f:9 4'
}

@test "Google's pprof shows the total and the top function" {
    command -v go || skip "go is not installed"
    hpc-load --foreign "$EXAMPLE" | hpc-export -f pprof -o profile.pb.gz
    top=$(go tool pprof -top -unit ms -nodecount 1 profile.pb.gz)
    contains "$top" "of 9306.26ms total"
    contains "$top" "1168.70ms 12.56%  EvalEOSForElems(Domain&"
}

@test "a Perfetto slice lasts while its frame is on the stack, from the start of the run" {
    traces write a.hpctrace 2000:11 3000:15 4000:15 5001:13 6000:21 8000:15 9000:11
    traces write b.hpctrace flags=4 1500:15 1000:11 1500:99 2000:21
    traced a.hpctrace - b.hpctrace >run
    is "$(read_as perfetto run 2>message)" "rank 0 thread 0: main thread 1+4
rank 0 thread 0: main thread;main 1+4
rank 0 thread 0: main thread;main;f 2+2.001
rank 0 thread 0: main thread 7+1
rank 0 thread 0: main thread;main 7+1
rank 0 thread 0: main thread;main;f 7+1
rank 2 thread 0: main thread 0+0.5
rank 2 thread 0: main thread;main 0+0.5
rank 2 thread 0: <unknown trace id> 0.5+0.5"
    is "$(grep -c 'not in the profile' message)" 1
    is "$(hpc-export -q -f perfetto run | jq -r .otherData.origin)" 1798761600000001000
}

@test "the Perfetto slices of real traces nest, in either unit" {
    for case in serial-2019 mpi-2020 threads-2024; do
        overlaid "$case" | read_as perfetto >slices
        contains "$(cat slices)" "thread 0: main thread;main;"
    done
    traces write a.hpctrace us 0:11 250:11
    contains "$(FORMAT='hpcrun 02.00' traced a.hpctrace | read_as perfetto)" "main 0+250"
}

@test "the page has each rank's costs, whatever the order of its threads" {
    stream_of '1.0 t f 1' '0.0 t f 2' '1.1 t f/g 4' '2.0 u f 1' >run
    is "$(page_data run | jq -c '.texts as $texts | .bins | [$texts[.members[]]], (.list[] | [$texts[.first], .own])')" \
        '["1 1 0","0 0 1"]
["rank 0",[1,0,2]]
["rank 1",[2,0,4,1,0,1]]
["rank 2",[1,1,1]]'
}

@test "a chain 100,000 deep is no trouble" {
    awk 'BEGIN { printf "0.0 t f"; for (i = 1; i < 100000; i++) printf "/f"; print " 3" }' |
        "$ROOT/tests/lib/paths_to_stream.py" | hpc-cat >run
    is "$(hpc-export -f folded run | wc -c)" 200002
    is "$(read_as pprof run | sum_of_last_words)" 3
    is "$(page_data run | jq '.stacks | (.rows | length) / 3 + .folded')" 100001
}

@test "a cut stream or a full disk is an error, and leaves an earlier file as it was" {
    hpc-load --foreign "$EXAMPLE" >run
    head -c -20 run >cut.cct
    echo earlier >out
    for format in folded pprof perfetto html; do
        fails_with 1 "cut short" hpc-export -f "$format" cut.cct
        is "$(wc -c <failed.out)" 0
        fails_with 1 "cut short" hpc-export -f "$format" -o out cut.cct
        is "$(cat out)" earlier
        fails_with 1 "No space left" hpc-export -f "$format" -o /dev/full run
    done
}

@test "what cannot be exported is refused" {
    stream_of '0.0 t f 1' >run
    fails_with 2 "-f is needed" hpc-export run
    fails_with 2 "-m does not apply" hpc-export -f perfetto -m t run
    fails_with 1 "has no traces" hpc-export -f perfetto run
    hpc-summarize --drop-profiles run >dropped
    fails_with 1 "profiles are needed" hpc-export -f folded dropped
    fails_with 2 "--vs is only for -f html" hpc-export -f folded run --vs run
    fails_with 2 "--with-source is only for -f html" hpc-export -f pprof --with-source run
    fails_with 2 "a comparison has no source" hpc-export -f html --with-source run --vs run
    hpc-read "$DATA/serial-2024" | hpc-merge >merged
    fails_with 1 "must first go through hpc-overlay" hpc-export -f folded merged
}

@test "pprof stays linear with thousands of metrics, and loses none" {
    mapfile -t lines < <(seq 2000 | sed 's/.*/0.0 m& f& &/')
    stream_of "${lines[@]}" >run
    (($(hpc-export -f pprof run | gunzip | wc -c) < 2000 * 200))
    read_as pprof run >samples
    is "$(head -n 1 samples | wc -w)" 66 # 64 types, and "other metrics"
    is "$(grep '^f2000:' samples | cut -d ' ' -f 66-)" "2000 metric=m2000 unit=count"
    is "$(awk 'NR > 1 { for (i = 2; i <= 66; i++) sum += $i } END { print sum }' samples)" 2001000
}

@test "pprof's unit is bytes however the metric spells it" {
    stream_of '0.0 a f 1' '0.0 b f 1' | sed 's/"a"/"GXCOPY:H2D (b)"/g; s/"b"/"Bytes Read"/g' >run
    is "$(read_as pprof run | sed -n 1p)" "GXCOPY:H2D (b)/bytes Bytes Read/bytes"
}
