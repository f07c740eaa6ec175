#!/usr/bin/env bats
# hpc-emitdb: large inputs, limits and failures

load ../lib/helpers
load ../lib/paths
load ../lib/metadb

# many_metrics COUNT
many_metrics() {
    records "(range($1) | {type: \"metric\", name: \"m\\(.)\"})" '{type: "profile", id: 1}' \
        "{type: \"value\", profile: 1, context: 0, metric: \"m$(($1 - 1))\", value: 3}"
}

@test "many batches and ranges give the right values, and the same bytes with any number of threads" {
    python3 - <<'END' | python3 -m paths_to_stream >run
import random
random.seed(1)
stem = "/".join(f"f{depth}" for depth in range(60))
for rank in range(120):
    for _ in range(90):
        steps = "/".join(random.choices(["g", "+h", "@1", "@2", ":3", ":4"], k=random.randint(1, 7)))
        print(f"{rank}.0 {random.choice('tuv')} {stem}/{steps} {random.uniform(1, 9)}")
END
    hpc-emitdb -M stats -j 1 -d out run
    hpc-emitdb -M stats -j 5 -d parallel run
    diff -r out parallel
    db check
}

@test "a profile that outweighs the others is written apart from those before and after it" {
    awk 'BEGIN {
        print "0.0 t g 1"
        for (i = 0; i < 70000; i++) print "1.0 t f" i " 1"
        print "2.0 t f7 2\n3.0 t g 4"
    }' | python3 -m paths_to_stream | hpc-emitdb -d out
    db check
    for expected in 0:1 1:70000 2:2 3:4; do
        is "$(hpc-read out | hpc-filter --rank "${expected%:*}" | total t)" "${expected#*:}"
    done
}

@test "a chain 100,000 deep and 100,000 profiles need few descriptors and little stack" {
    records '{type: "metric", name: "t"}' \
        '(range(100000) | {type: "context", id: (. + 1), parent: ., kind: "loop", line: .})' \
        '{type: "profile", id: 0}' \
        '{type: "value", profile: 0, context: 100000, metric: "t", value: 2}' \
        '(range(1; 100000) | {type: "profile", id: ., rank: .})' >run
    (ulimit -n 16 -s 512 && hpc-emitdb -j 64 -d out run)
    is "$(db tuples | tail -n 1)" "NODE=0/0|RANK=99999|THREAD=0"
}

@test "metric ids are used up to their limit, and more are refused" {
    many_metrics 16383 | hpc-emitdb -d out
    is "$(db summary | last_fields '-|m16382|')" "3 3 3 3"
    many_metrics 16384 >run
    fails_with 1 "need 65536 ids, and meta.db has only 65535" hpc-emitdb -d more run
    many_metrics 2731 >run
    fails_with 1 "2731 metrics with these statistics" hpc-emitdb -M stats -d more run
    is "$(ls -A more)" ""
}

@test "a stream of the wrong stage is refused" {
    hpc-read "$DATA/serial-2024" | hpc-merge >merged
    fails_with 1 hpc-overlay hpc-emitdb -d out merged
    overlaid serial-2024 | hpc-summarize --drop-profiles >dropped
    fails_with 1 profiles hpc-emitdb -d out dropped
    overlaid serial-2024 | hpc-trace-rewrite -f hpctrace -d traces >traced
    fails_with 1 "use hpc-trace-rewrite -f tracedb" hpc-emitdb -d out traced
    [ ! -e out ]
}

@test "bad usage has status 2" {
    fails_with 2 "-d DIR" hpc-emitdb
    fails_with 2 "'mean' is not none, sum" hpc-emitdb -d out -M sum,mean
    fails_with 2 "'' is not none, sum" hpc-emitdb -d out -M sum,
}

@test "a cut stream leaves no files, and an earlier database as it was" {
    overlaid mpi-2024 >run
    head -c -20 run >short
    fails_with 1 short hpc-emitdb -d new short
    is "$(ls -A new)" ""
    hpc-emitdb -d out run
    cp -r out before
    fails_with 1 short hpc-emitdb -d out short
    diff -r before out
}

@test "an earlier trace.db does not stay beside a new meta.db" {
    overlaid mpi-2024 | hpc-trace-rewrite -f tracedb -d out | hpc-emitdb -d out
    [ -e out/trace.db ]
    overlaid serial-2024 | hpc-emitdb -d out
    [ ! -e out/trace.db ]
}

@test "traces that went to another directory get a warning" {
    contains "$(overlaid mpi-2024 | hpc-trace-rewrite -f tracedb -d other | hpc-emitdb -d out 2>&1)" \
        "out/trace.db is missing"
}

@test "a file size limit leaves no meta.db and no temporary file" {
    hpc-read "$EXAMPLE" | hpc-merge | hpc-overlay --foreign >run
    limited() {
        (ulimit -f "$1" && hpc-emitdb --no-source -d "out$1" run)
    }
    for limit in 1 16 64 128; do
        fails_with 1 "File too large" limited "$limit"
        is "$(find "out$limit" -name meta.db -o -name '.hpc*')" ""
    done
}

@test "a directory that cannot be made is named" {
    touch out
    stream_of '0.0 t f 1' >run
    fails_with 1 "out: File exists" hpc-emitdb -d out run
}
