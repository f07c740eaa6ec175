#!/usr/bin/env bats
# hpc-merge

load ../lib/helpers
load ../lib/paths

@test "equal paths join, and metrics match by name" {
    stream_of '0.0 t main/f 1' '0.0 u main/g 2' >a
    stream_of '1.0 u main/g 10' '1.0 t main/f 20' '1.0 v other 40' >b
    hpc-merge a b -o both
    is "$(paths <both)" "main/f 21, main/g 12, other 40"
    is "$(total t <both) $(total u <both) $(total v <both)" "21 12 40"
}

@test "each context comes once, before its first use" {
    hpc-read "$DATA/mpi-2020" | hpc-merge --json >merged
    is "$(jq -s '[.[] | select(.type == "context")]
        | length == (map(del(.id)) | unique | length) and all(.parent < .id)' merged)" true
    is "$(total 'CPUTIME (sec)' <merged)" "$(hpc-read "$DATA/mpi-2020" | total 'CPUTIME (sec)')"
}

@test "the summaries of shards add up to those of the whole" {
    figures() {
        jq -sc 'map(select(.type == "summary") | [.kind, .name, .line, .metric, .profiles,
            (.inclusive, .exclusive | .[] | . * 1e6 | round)]) | sort'
    }
    for shard in 0 1 2; do
        hpc-read --shard $shard/3 "$DATA/mpi-2024" | hpc-merge | hpc-overlay --foreign |
            hpc-summarize --drop-profiles -o $shard.cct
    done
    is "$(hpc-merge --json ./?.cct | figures)" "$(overlaid mpi-2024 | hpc-summarize --json | figures)"
}

@test "a shard given twice, or within another, is refused" {
    hpc-read --shard 1/2 "$DATA/mpi-2024" -o half
    hpc-read --shard 3/4 "$DATA/mpi-2024" -o inside
    hpc-read --shard 2/4 "$DATA/mpi-2024" -o outside
    fails_with 1 "shard 1/2 of $DATA/mpi-2024 is given twice" hpc-merge half half
    fails_with 1 "shards 1/2 and 3/4" hpc-merge half inside
    hpc-merge half outside -o both
    fails_with 1 "given twice" hpc-merge both half
}

@test "a shard given twice is refused whatever bytes its group's name has" {
    hpc-read --json --group G --shard 1/2 "$DATA/mpi-2024" | LC_ALL=C sed 's/"group":"G"/"group":"\xb9"/' >half
    fails_with 1 "given twice" hpc-merge half half
}

@test "streams of different stages are refused, and the filter is named" {
    overlaid serial-2024 >overlaid.cct
    hpc-read "$DATA/serial-2024" -o read.cct
    fails_with 1 "hpc-overlay" hpc-merge overlaid.cct read.cct
    hpc-summarize overlaid.cct -o kept.cct
    hpc-summarize --drop-profiles overlaid.cct -o dropped.cct
    fails_with 1 "profiles dropped" hpc-merge kept.cct dropped.cct
}

@test "one name for two different formulas is refused" {
    stream_of '0.0 t main 1' | hpc-summarize --derive 'x=2*t' -o a
    stream_of '0.0 t main 1' | hpc-summarize --derive 'x=3*t' -o b
    fails_with 1 "metric 'x' is already defined differently" hpc-merge a b
}

@test "ids cannot change once traces have been written with them" {
    overlaid serial-2024 | hpc-trace-rewrite -d db --json >rewritten
    fails_with 1 "after hpc-trace-rewrite" hpc-merge rewritten rewritten
    jq -c 'if .type == "context" then .id += 1 | .parent += ([.parent, 1] | min) else . end' \
        rewritten >shifted
    fails_with 1 "after hpc-trace-rewrite" hpc-merge shifted
}
