#!/usr/bin/env bats
# The stream and its encodings, through hpc-cat.
# shellcheck disable=SC2154 # fails_with sets $message

load ../lib/helpers
load ../lib/paths

@test "every stage survives NDJSON and zstd byte for byte" {
    hpc-read "$DATA/mpi-2024" "$DATA/bytes-2020" -o 1.cct
    hpc-merge 1.cct -o 2.cct
    hpc-overlay --foreign 2.cct -o 3.cct
    hpc-summarize 3.cct -o 4.cct
    hpc-summarize --drop-profiles 3.cct -o 5.cct
    for stream in [1-5].cct; do
        hpc-cat --json "$stream" | hpc-cat -z | hpc-cat --json -z | hpc-cat | cmp - "$stream"
    done
}

@test "an output name ending in .zst is compressed" {
    overlaid serial-2024 >plain
    hpc-cat plain -o run.cct.zst
    zstd -dc run.cct.zst | cmp - plain
}

@test "streams of different encodings concatenate" {
    stream_of '0.0 t main 1' >a.json
    { hpc-cat a.json && hpc-cat -z a.json && cat a.json && hpc-cat -z --json a.json; } >all
    is "$(hpc-merge all | paths)" "main 4"
    is "$(hpc-cat --json all | grep -c '"end"')" 4
}

@test "--check prints counts and totals" {
    is "$(stream_of '0.0 t main/f 1.5' '1.0 t main 2' | hpc-cat --check | tr '\t\n' ' ;')" \
        "stages read merge overlay;profiles 2;contexts 2;values 2;summaries 0;total t 3.5;"
}

@test "a stream cut at any byte is an error" {
    stream_of '0.0 t main/f 1.5' | hpc-summarize >whole.cct
    hpc-cat -z whole.cct >whole.zst
    hpc-cat --json whole.cct | head -c -1 >whole.json
    "$BUILD/unit/damage" whole.cct whole.zst whole.json
}

@test "every tool refuses a cut stream, names it, and leaves no output file" {
    hpc-read "$DATA/serial-2024" | hpc-merge | head -c -20 >merged.cct
    overlaid serial-2024 | head -c -20 >cut.cct
    for tool in hpc-cat hpc-merge hpc-summarize hpc-filter; do
        fails_with 1 "cut.cct: block" "$tool" cut.cct -o out.cct
        contains "$message" "cut short"
    done
    fails_with 1 "cut short" hpc-overlay --foreign merged.cct -o out.cct
    is "$(ls -A)" $'cut.cct\nfailed.out\nmerged.cct'
}

@test "a cut stream followed by a whole one is still an error" {
    stream_of '0.0 t main 1' >whole.json
    head -n -1 whole.json | cat - whole.json >both.json
    fails_with 1 "cut short" hpc-merge both.json
    hpc-cat whole.json >whole.cct
    head -c -16 whole.cct | cat - whole.cct >both.cct
    fails_with 1 "both.cct: block" hpc-merge both.cct
}

@test "a failure keeps the earlier output file" {
    echo precious >out.cct
    fails_with 1 "empty" hpc-cat /dev/null -o out.cct
    is "$(cat out.cct)" precious
}

@test "a full disk and a file size limit are errors" {
    overlaid mpi-2024 >run.cct
    fails_with 1 "No space left" hpc-cat run.cct -o /dev/full
    fails_with 1 "File too large" bash -c 'ulimit -f 1; hpc-cat run.cct -o out.cct'
    is "$(ls -A)" $'failed.out\nrun.cct'
}

@test "what is no stream is named as such" {
    echo hello >text
    fails_with 1 "text: not a stream" hpc-cat text
    fails_with 1 "hpc-read" hpc-merge "$DATA"/serial-2024/*.hpcrun
    fails_with 1 "absent: cannot open" hpc-cat absent
    echo '{"type":"stream","version":4,"stages":[]}' >new.json
    fails_with 1 "version 4" hpc-cat new.json
}

@test "-v names the streams that a tool reads" {
    stream_of '0.0 t main 1' >run
    is "$(hpc-cat -v run 2>&1 >/dev/null)" "hpc-cat: reading run"
}

@test "bad usage is status 2" {
    fails_with 2 "unknown option '--nonsense'" hpc-cat --nonsense
    fails_with 2 "--output needs an argument" hpc-cat -o
}

@test "NDJSON as editors and jq save it gives the same stream" {
    overlaid serial-2024 | hpc-summarize >clean.cct
    hpc-cat --json clean.cct >clean.json
    sed 's/$/\r/' clean.json | hpc-cat | cmp - clean.cct
    { printf '\xef\xbb\xbf\n' && sed G clean.json; } | hpc-cat | cmp - clean.cct
    jq -S . clean.json | hpc-cat | cmp - clean.cct
    tr -d '\n' <clean.json | hpc-cat | cmp - clean.cct
}

@test "unknown records and fields are skipped" {
    stream_of '0.0 t main 1' >plain.json
    jq -c '.extra = {a: [1, {}]}, (select(.type == "profile") | {type: "news"})' plain.json |
        hpc-cat | cmp - <(hpc-cat plain.json)
}

@test "a stream edited by jq goes back in" {
    is "$(stream_of '0.0 t main/f 1' '0.0 t main/g 2' |
        jq -c 'if .name == "g" then .name = "f" elif .value then .value *= 10 else . end' |
        paths)" "main/f 30"
}

@test "definitions may come after the profile that needs them" {
    cat >run.json <<'END'
{"type":"stream","version":1,"stages":["read"]}
{"type":"profile","id":1}
{"type":"metric","name":"t"}
{"type":"context","id":1,"parent":0,"kind":"function","name":"f"}
{"type":"value","profile":1,"context":1,"metric":"t","value":1}
{"type":"context","id":2,"parent":1,"kind":"function","name":"g"}
{"type":"value","profile":1,"context":2,"metric":"t","value":2}
{"type":"context","id":1,"parent":0,"kind":"function","name":"h"}
{"type":"profile","id":2}
{"type":"value","profile":2,"context":1,"metric":"t","value":4}
{"type":"end"}
END
    is "$(hpc-merge run.json | paths)" "f 1, f/g 2, h 4"
    is "$(hpc-cat run.json | hpc-merge | paths)" "f 1, f/g 2, h 4"
}

@test "context ids may have gaps" {
    is "$(stream_of '0.0 t main/f 1' | jq -c '
        if .type == "context" then .id *= 1000 | .parent *= 1000
        elif .type == "value" then .context *= 1000 else . end' | paths)" "main/f 1"
}

@test "a fault in NDJSON is reported with its line" {
    stream_of '0.0 t main/f 1' >good.json
    sed '4s/"parent": 1/"parent": 9/' good.json >bad.json
    fails_with 1 "bad.json: line 4: context 9 has not been defined" hpc-cat bad.json
    sed '6s/1.0/"one"/' good.json >bad.json
    fails_with 1 'line 6: "value" is missing or has an impossible value' hpc-cat bad.json
    sed '6s/1.0/1e300/' good.json >bad.json
    fails_with 1 "out of range" hpc-cat bad.json
    sed '3s/,/;/' good.json >bad.json
    fails_with 1 "bad.json: line 3:" hpc-cat bad.json
    sed 5d good.json >bad.json
    fails_with 1 "profile 1 must follow it" hpc-cat bad.json
}

@test "names that are not valid text are spelled out and stay distinct" {
    stream_of '0.0 t caf1 1' '0.0 t caf2 2' '0.0 t nul 4' |
        LC_ALL=C sed 's/caf1/caf\xe9/; s/caf2/caf\xe8/; s/nul/a\\u0000b/' >odd.json
    is "$(paths <odd.json)" 'a\x00b 4, caf\xe8 2, caf\xe9 1'
}

@test "a path of any bytes survives NDJSON" {
    cp -r "$DATA/serial-2024" $'caf\xe9 \\x41'
    hpc-read caf* -o read.cct
    hpc-cat --json read.cct | jq -c . | hpc-cat | cmp - read.cct
}

# as_in_version_1 < NDJSON: without what later versions added, and the spread to 9 digits.
as_in_version_1() {
    jq -c 'del(.version, .run, .measures, .unit, .inclusive.m2?, .exclusive.m2?)' |
        awk '{ while (match($0, /"(squares|stddev|cfvar)":[^,}]*/)) {
                   split(substr($0, RSTART, RLENGTH), part, ":")
                   printf "%s%s:%.9g", substr($0, 1, RSTART - 1), part[1], part[2]
                   $0 = substr($0, RSTART + RLENGTH)
               }
               print }'
}

@test "the stored streams of version 1 open whole" {
    for stored in "$DATA"/streams/v1-*; do
        as_in_version_1 <"${stored%%.[cn][cd][tj]*}.ndjson" >expected
        hpc-cat --json "$stored" | as_in_version_1 | cmp - expected
    done
}

@test "the stored streams of version 2 open whole" {
    for stored in "$DATA"/streams/v2-*; do
        jq -c 'del(.version)' "${stored%%.[cn][cd][tj]*}.ndjson" >expected
        hpc-cat --json "$stored" | jq -c 'del(.version, (select(.type == "trace") | .unit))' | cmp - expected
    done
}

@test "the stored streams of version 3 open whole" {
    for stored in "$DATA"/streams/v3-*; do
        hpc-cat "$stored" | hpc-cat --json | cmp - "${stored%%.[cn][cd][tj]*}.ndjson"
    done
}

@test "a trace of an old stream keeps its microseconds" {
    hpc-read --json "$DATA/serial-2019" | jq -c 'select(.type == "stream").version = 2 | del(.unit)' >old
    is "$(hpc-cat --json old | jq -r 'select(.type == "trace").unit')" us
}

@test "roles, regions and spans that a reader states decide the report" {
    hpc-report --json "$DATA/streams/v3-events.cct" >report
    is "$(jq -c '[.threads, .idle_threads, .elapsed, [.activities[] | [.name, .exclusive]]]' report)" \
        '[2,1,4,[["compute",6],["MPI",2]]]'
}

@test "a trace that the stream holds gives a blame, a window and both kinds of database" {
    local stream=$DATA/streams/v3-events.cct
    is "$(hpc-filter --time 1:3 "$stream" | total 'TRACED TIME (sec)')" 4
    hpc-prof -f metadb -o metadb "$stream"
    hpc-prof -f xml --metric-db yes -o xml "$stream"
    for run in "$stream" metadb xml; do
        is "$(hpc-export -f perfetto "$run" | jq '[.traceEvents[] | select(.name == "solve").dur] | add')" 6000000
    done
    is "$(hpc-report --blame --json "$stream" | jq -c '.rows[0] | [.name, .exclusive]')" '["solve",2]'
}

@test "events that go back in time are refused" {
    jq -c 'if .type == "events" then ., . else . end' "$DATA/streams/v3-events.ndjson" >twice
    fails_with 1 "not in order of time" hpc-cat twice
}

@test "a summary whose spread is unknown is read, and stays unknown" {
    stream_of '0.0 t main 1' '1.0 t main 3' | hpc-summarize --json |
        jq -c 'if .type == "summary" then .inclusive += {m2: null, squares: null} else . end' >summarized
    is "$(hpc-cat --json summarized | hpc-cat --json |
        jq -c 'select(.type == "summary" and .context == 0).inclusive | [.sum, .m2, .greatest]')" '[4,null,3]'
}
