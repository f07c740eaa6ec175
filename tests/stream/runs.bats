#!/usr/bin/env bats
# What version 2 of the stream adds: runs, units, trace slices and a stable spread.

load ../lib/helpers

# ranks < STREAM: how many ranks hpc-report counts.
ranks() {
    hpc-report --by rank -n 0 --csv | tail -n +2 | wc -l
}

# one_value METRIC VALUE...: a stream with a profile for each value.
one_value() {
    jq -nc --arg metric "$1" '{type: "stream", version: 2, stages: ["read", "merge", "overlay"]},
        {type: "metric", name: $metric},
        {type: "context", id: 1, parent: 0, kind: "function", name: "f"},
        ($ARGS.positional | to_entries[] | {type: "profile", id: .key, rank: .key},
            {type: "value", profile: .key, context: 1, metric: $metric, value: (.value | tonumber)}),
        {type: "end"}' --args "${@:2}"
}

@test "two runs of 4 ranks are 8 ranks, however they come together" {
    cp -r "$DATA/mpi-2024" a && cp -r a b
    hpc-load --foreign a -o a.cct && hpc-load --foreign b -o b.cct
    is "$(hpc-load --foreign a b | ranks)" 8
    is "$(hpc-merge a.cct b.cct | ranks)" 8
    is "$(cat a.cct a.cct a.cct | ranks)" 12
    is "$(hpc-merge a.cct a.cct | hpc-merge - a.cct | ranks)" 12
}

@test "shards, single files and the directories of several nodes are parts of one run" {
    mkdir a b && cp "$DATA"/mpi-2024/ring-*-000-*.hpcrun a && cp "$DATA"/mpi-2024/ring-*-00[12]-*.hpcrun b
    runs() { hpc-merge --json | jq -r 'select(.type == "profile").run' | sort -u; }
    is "$(hpc-read a b | runs)" "$PWD/a"
    is "$(for i in 0 1 2; do hpc-read --shard $i/3 a b; done | runs)" "$PWD/a"
    is "$(for file in b/*; do hpc-read "$file"; done | runs)" "$PWD/b"
    cp -r a c
    is "$(hpc-read --run job a c | runs)" job
}

@test "a metric says what it measures, and in which unit" {
    while IFS='|' read -r name expected; do
        is "$(one_value "$name" 1 | hpc-cat --json | jq -r 'select(.type == "metric") | "\(.measures) \(.unit)"')" \
            "$expected"
    done <<'END'
REALTIME (sec)|wall-time s
TIME (usec)|wall-time us
CPUTIME (s)|cpu-time s
cpu-clock|cpu-time ns
GKER (sec)|time s
GXCOPY:H2D (b)|bytes B
IO Bytes Read|bytes B
RETCNT|calls null
cycles|count null
END
}

@test "two spellings of a unit are one metric" {
    is "$({ one_value 'CPUTIME (s)' 1 && one_value 'CPUTIME (sec)' 3; } | hpc-merge | total 'CPUTIME (s)')" 4
    is "$({ one_value 'COPY (B)' 1 && one_value 'COPY (b)' 3; } | hpc-merge | total 'COPY (B)')" 4
}

@test "a small spread among large values survives, also when summaries are merged" {
    stddev() { jq 'select(.type == "summary" and .context == 0).inclusive.stddev'; }
    mapfile -t low < <(printf '999999999368\n%.0s' {1..500})
    mapfile -t high < <(printf '1000000000632\n%.0s' {1..500})
    is_close "$(one_value n "${low[@]}" "${high[@]}" | hpc-summarize --json | stddev)" 632 1e-6
    one_value n "${low[@]}" "${high[0]}" | hpc-summarize --drop-profiles --json >a
    one_value n "${high[@]:1}" | hpc-summarize --drop-profiles >b
    is_close "$(hpc-merge --json a b | stddev)" 632 1e-6
}

@test "a trace may be a slice of a file, and must lie within it" {
    overlaid serial-2024 | hpc-cat --json >whole
    trace=$(jq -r 'select(.type == "trace").path' whole)
    { echo 1234 && cat "$trace" && echo rest; } >joined
    sliced() {
        jq -c --arg path "$PWD/joined" --argjson length "$1" \
            'if .type == "trace" then . + {$path, offset: 5, $length} else . end' whole | hpc-cat
    }
    hpc-trace-rewrite -f tracedb -d expected whole >/dev/null
    sliced "$(stat -c %s "$trace")" | hpc-trace-rewrite -f tracedb -d actual >/dev/null
    cmp expected/trace.db actual/trace.db
    sliced 99999999 >long
    fails_with 1 "joined: cut short" hpc-trace-rewrite -f tracedb -d long.db long
}
