#!/usr/bin/env bats
# hpc-trace-rewrite

load ../lib/helpers
load ../lib/traces

# rewritten FILE...: writes db/*.hpctrace, and prints the stream's trace records.
rewritten() {
    traced "$@" | hpc-trace-rewrite -d db --json | jq -c 'select(.type == "trace")'
}

# trace_lines FILE...: writes db/trace.db and prints it.
trace_lines() {
    traced "$@" | hpc-trace-rewrite -f tracedb -d db >out && traces tracedb db/trace.db
}

@test "a record gets the id of its line, and the stream lists exactly the ids in use" {
    traces write a.hpctrace 1:11 2:13 3:21 4:11
    is "$(rewritten a.hpctrace | jq -c '[.ids, .contexts, .start, .end]')" \
        '[[3,8],[3,8],"1798761600000000001","1798761600000000004"]'
    is "$(traces hpctrace db/a.hpctrace)" '1:3 2:3 3:8 4:3'
}

@test "trace.db has a line for every profile, and keeps the first of a run of idle records" {
    traces write a.hpctrace 1:21 2:21 3:11 4:11 5:21 6:31 7:15
    traces write b.hpctrace
    traces write c.hpctrace 0:15
    is "$(trace_lines - a.hpctrace b.hpctrace c.hpctrace -)" $'-\n1:0 3:3 4:3 5:0 7:7\n-\n0:7\n-'
}

@test "lines keep their places among hundreds, whichever are shortened, sorted or have unknown ids" {
    traces write idle.hpctrace 1:11 2:21 3:21 4:11 5:15 6:21 7:21
    traces write stray.hpctrace 2:99 1:15
    traces write long.hpctrace {1..9000}:11
    local files=() expected=()
    for _ in {1..70}; do
        files+=(idle.hpctrace - stray.hpctrace long.hpctrace)
        expected+=('1:3 2:0 4:3 5:7 6:0' - '1:7 2:9' 9000)
    done
    trace_lines "${files[@]}" 2>/dev/null >lines
    is "$(awk '{ print (NF > 10 ? NF : $0) }' lines)" "$(printf '%s\n' "${expected[@]}")"
}

@test "trace.db stacks the ranks in order, however shards have mixed them up" {
    for shard in 2 0 1; do
        hpc-load --foreign --shard $shard/3 "$DATA/mpi-2024"
    done >mixed
    hpc-prof -o db --stream mixed
    hpc-prof --foreign -o serial "$DATA/mpi-2024"
    is "$(traces tracedb-times db/trace.db)" "$(traces tracedb-times serial/trace.db)"
}

@test "without a record there is no file" {
    traces write a.hpctrace
    is "$(rewritten a.hpctrace -)" ''
    traced a.hpctrace - | hpc-trace-rewrite -f tracedb -d db >out
    is "$(ls -A db)" ''
}

@test "records are sorted, and equal times keep their order" {
    traces write a.hpctrace 5:15 5:11 1:21 9:21 5:21 2:21 5:15 0:11
    rewritten a.hpctrace
    is "$(traces hpctrace db/a.hpctrace)" '0:3 1:8 2:8 5:7 5:3 5:8 5:7 9:8'
    is "$(trace_lines a.hpctrace)" '0:3 1:0 5:7 5:3 5:0 5:7 9:0'
}

@test "a long shuffled trace comes out as a stable sort gives it" {
    awk 'BEGIN { srand(1); for (i = 0; i < 5000; i++) print int(rand() * 700) ":" (rand() < .5 ? 11 : 15) }' >records
    xargs "$ROOT/tests/lib/traces.py" write a.hpctrace <records
    is "$(trace_lines a.hpctrace)" "$(sort -s -n -t : -k 1,1 records | sed 's/:11/:3/; s/:15/:7/' | xargs)"
}

@test "a call trace names functions" {
    traces write a.hpctrace flags=4 1:11 2:15 3:21
    rewritten a.hpctrace
    is "$(traces hpctrace db/a.hpctrace)" '1:2 2:6 3:8'
    is "$(trace_lines a.hpctrace)" '1:2 2:6 3:0'
}

@test "version 01.00 and data-centric records of 16 bytes give the same traces" {
    for layout in 01.00 flags=1 flags=0x8000000000000000 flags=2; do
        traces write a.hpctrace "$layout" 1:11 2:15 3:21
        rewritten a.hpctrace
        is "$(traces hpctrace db/a.hpctrace)" '1:3 2:7 3:8'
    done
}

@test "microseconds stay in *.hpctrace, and become nanoseconds in trace.db" {
    traces write a.hpctrace us 1:11 2:15
    is "$(FORMAT='hpcrun 02.10' rewritten a.hpctrace | jq -r .end)" 1798761600000002
    is "$(traces hpctrace db/a.hpctrace us)" '1:3 2:7'
    is "$(FORMAT='hpcrun 02.10' trace_lines a.hpctrace)" '1000:3 2000:7'
}

@test "a profile of version 03.00 or later has nanoseconds, even from a clock that was never set" {
    traces write a.hpctrace raw 1:11 2:15
    traced a.hpctrace | hpc-trace-rewrite -f tracedb -d db >out
    is "$(traces tracedb db/trace.db raw)" '1:3 2:7'
}

@test "all *.hpctrace take the unit of the first record" {
    traces write empty.hpctrace
    traces write old.hpctrace us 1:11
    traces write new.hpctrace 2000:15 3001:11
    FORMAT='hpcrun 02.00' rewritten empty.hpctrace new.hpctrace old.hpctrace
    is "$(traces hpctrace db/old.hpctrace)" 1000:3
    FORMAT='hpcrun 02.00' fails_with 1 "new.hpctrace: its nanoseconds would be cut" \
        rewritten empty.hpctrace old.hpctrace new.hpctrace
    traces write new.hpctrace 2000:15 3000:11
    FORMAT='hpcrun 02.00' rewritten empty.hpctrace old.hpctrace new.hpctrace
    is "$(traces hpctrace db/new.hpctrace us)" '2:7 3:3'
}

@test "a record with an unknown id is kept under a context that says so" {
    traces write a.hpctrace 1:11 2:99 3:0 4:15
    traced a.hpctrace a.hpctrace | hpc-trace-rewrite -d db --json >out 2>message
    contains "$(cat message)" "a.hpctrace: 2 of 4 records have an id that is not in the profile"
    is "$(traces hpctrace db/a.hpctrace)" '1:3 2:9 3:9 4:7'
    is "$(jq -r 'select(.type == "context" and .id >= 9).name' out)" '<unknown trace id>'
    is "$(trace_lines a.hpctrace)" '1:3 2:9 3:9 4:7'
    hpc-emitdb -d db out
    traced a.hpctrace | hpc-summarize | hpc-trace-rewrite -d xml | hpc-emitxml -d xml
    is "$(grep -o ' it="[0-9]*"' xml/experiment.xml | tr -dc '0-9\n' | sort | xargs)" '3 7 9'
}

@test "in *.hpctrace, which has no id for the root, the root is idle time" {
    traces write a.hpctrace 1:11 2:31
    is "$(rewritten a.hpctrace | jq -c .ids)" '[3,8]'
    is "$(traces hpctrace db/a.hpctrace)" '1:3 2:8'
}

@test "a trace cut at any byte keeps its whole records, with a warning" {
    local -x LAST_TIME=1798761600000000002
    traces write whole 1:11 2:15
    for size in 0 10 24 31 32 33 43 44 45 55; do
        head -c "$size" whole >a.hpctrace
        rewritten a.hpctrace 2>message
        contains "$(cat message)" "a.hpctrace: cut short; keeping its $((size >= 44)) whole records"
        ((size < 44)) || is "$(traces hpctrace db/a.hpctrace)" 1:3
    done
}

@test "a trace that is missing or damaged is an error that leaves nothing" {
    traces write good.hpctrace 1:11
    echo 'these bytes are something else' >text.hpctrace
    sed s/01.01/02.00/ good.hpctrace >future.hpctrace
    traces write late.hpctrace raw 18446744073709551615:11
    mkfifo pipe.hpctrace
    for case in 'gone:No such file' 'text:not a trace' 'future:a trace of a version other' \
        'late:damaged' 'pipe:not a regular file'; do
        traced good.hpctrace "${case%:*}.hpctrace" >run
        for format in hpctrace tracedb; do
            fails_with 1 "${case/:/.hpctrace: }" hpc-trace-rewrite -f "$format" -d db run
            is "$(ls -A db)" ''
            run ! hpc-cat --check failed.out
        done
    done
}

@test "a cut stream or a file size limit leaves an earlier result as it was" {
    hpc-load --foreign "$EXAMPLE" >run
    head -c -20 run >cut.cct
    for format in hpctrace tracedb; do
        hpc-trace-rewrite -f "$format" -d "$format" run >out
        cp -r "$format" before
        fails_with 1 "cut short" hpc-trace-rewrite -f "$format" -d "$format" cut.cct
        fails_with 1 "too large" bash -c "ulimit -f 2; hpc-trace-rewrite -f $format -d $format run >/dev/null"
        diff -r before "$format"
        rm -r before
    done
}

@test "equal names stay apart, with rank and thread where hpcviewer looks for them" {
    name=app-000001-002-7f-9-0.hpctrace
    traces write "x/$name" 1:11
    traces write "y/$name" 2:11
    traces write "z/2.$name" 3:11
    is "$(rewritten "x/$name" "z/2.$name" "y/$name" | jq -r '.path | sub(".*/"; "")' | xargs)" \
        "$name 2.$name 3.$name"
    is "$(traces hpctrace "db/3.$name")" 2:3
}

@test "a second run replaces the traces of the first, and follows no link" {
    traces write a.hpctrace 1:11
    mkdir db
    touch db/stale.hpctrace db/experiment.mt db/notes
    echo mine >other
    ln -s ../other db/a.hpctrace
    rewritten a.hpctrace
    is "$(echo db/*) $(cat other)" 'db/a.hpctrace db/notes mine'
}

@test "measurements are never overwritten" {
    cp -r "$DATA/serial-2024" m
    hpc-load --foreign m >run
    fails_with 1 "m: would be written into the measurement" hpc-trace-rewrite -d m run
    mkdir copies
    cp m/*.hpcrun copies
    fails_with 1 "copies: holds measurements" hpc-trace-rewrite -d copies run
    diff -r "$DATA/serial-2024" m
    traces write db/a.hpctrace 1:11
    traced db/a.hpctrace >run
    fails_with 1 "lies in the output directory" hpc-trace-rewrite -d db run
    is "$(traces hpctrace db/a.hpctrace)" 1:11
}

@test "a stream at the wrong stage is refused" {
    hpc-read "$DATA/serial-2024" | hpc-merge >merged
    fails_with 1 "must first go through hpc-overlay" hpc-trace-rewrite -d db merged
    hpc-overlay --foreign merged | hpc-summarize --drop-profiles >dropped
    fails_with 1 "profiles are needed" hpc-trace-rewrite -d db dropped
    hpc-overlay --foreign merged | hpc-trace-rewrite -d db >once
    fails_with 1 "already been through hpc-trace-rewrite" hpc-trace-rewrite -d db once
    fails_with 2 "-d DIR" hpc-trace-rewrite merged
}

@test "values and summaries pass unchanged" {
    hpc-load --foreign "$DATA/mpi-2020" >run
    rest='select(.type != "stream" and .type != "trace")'
    is "$(hpc-trace-rewrite -d "-new dir/db" --json run | jq -c "$rest" | sort)" \
        "$(hpc-cat --json run | jq -c "$rest" | sort)"
}

@test "no id dangles in a profile with several epochs" {
    overlaid epochs-2020 | hpc-summarize | hpc-trace-rewrite -d db | hpc-emitxml -d db
    is "$(cat db/*.hpctrace | wc -c)" "$(cat "$DATA"/epochs-2020/*.hpctrace | wc -c)"
    is "$(traces hpctrace db/*.hpctrace | tr ' ' '\n' | cut -d : -f 2 | sort -u)" \
        "$(grep -o ' it="[0-9]*"' db/experiment.xml | tr -dc '0-9\n' | sort)"
}

@test "many traces need few descriptors, and -j changes no byte" {
    traces write a.hpctrace 2:11 1:15 3:99
    mapfile -t files < <(printf 'a.hpctrace\n%.0s' {1..200})
    traced "${files[@]}" >run
    ulimit -n 64
    for format in hpctrace tracedb; do
        for jobs in 1 100; do
            hpc-trace-rewrite -q -j "$jobs" -f "$format" -d db run >out
            mv out db
            mv db "$format-$jobs"
        done
        diff -r "$format-1" "$format-100"
    done
    is "$(find hpctrace-1 -name '*.hpctrace' | wc -l)" 200
}
