#!/usr/bin/env bats
# What must hold for every command: failed output, being killed, odd paths, and any locale.
# shellcheck disable=SC2154 # fails_with sets $message

load ../lib/helpers
load ../lib/paths

setup_file() {
    hpc-read "$EXAMPLE" | hpc-merge -o "$BATS_FILE_TMPDIR/merged"
    hpc-load --foreign -o "$BATS_FILE_TMPDIR/run" "$EXAMPLE"
}

setup() {
    prepare_test
    cp "$BATS_FILE_TMPDIR"/{merged,run} .
    ln -s "$EXAMPLE" m
}

# Each writes to standard output or to -o FILE, and its last word is its input.
STREAM_READERS=('hpc-cat run' 'hpc-cat --json run' 'hpc-cat -z run' 'hpc-merge run' 'hpc-filter run'
    'hpc-overlay --foreign merged' 'hpc-summarize run' 'hpc-trace-rewrite -d traces run'
    'hpc-report --tree --csv run' 'hpc-report --by line --json run' 'hpc-report -n 0 --by line run'
    'hpc-export -f '{folded,pprof,perfetto,html,hpcrun}' run')
COMMANDS=("${STREAM_READERS[@]}" 'hpc-read m' 'hpc-read --list m' 'hpc-load --foreign m'
    'hpc-diff --by path -n 0 --json run <(hpc-filter --rank 0 run)')
EMITTERS=('hpc-emitdb -M stats' 'hpc-emitxml -M stats --metric-db')

# The status of trouble, which for hpc-diff is that of diff.
trouble() {
    [[ $1 == hpc-diff* ]] && echo 2 || echo 1
}

# kill_while_reading FILE COMMAND: it gets all but the end of the file, and then SIGKILL.
kill_while_reading() {
    local feed pid status=0
    mkfifo pipe
    bash -c "exec $2 pipe" &
    pid=$!
    exec {feed}>pipe
    head -c -16 "$1" >&"$feed"
    kill -s KILL "$pid"
    wait "$pid" || status=$?
    exec {feed}>&-
    rm pipe
    is "$2: $status" "$2: 137"
}

@test "a full disk is an error in every command" {
    for command in "${COMMANDS[@]}" 'hpc-emitxml run' 'hpc-cat --check run' hpc-{read,load,prof}' --help'; do
        fails_with "$(trouble "$command")" "No space left" bash -c "$command >/dev/full"
        is "$command: $(wc -l <<<"$message")" "$command: 1"
    done
}

@test "a file size limit leaves every command's earlier output as it was" {
    echo earlier >out
    for command in "${COMMANDS[@]}"; do
        fails_with "$(trouble "$command")" "too large" bash -c "ulimit -f 1; $command -o out"
        is "$command: $(cat out) $(find . -name '.hpc*')" "$command: earlier "
    done
}

@test "a closed pipe never passes for success, whether or not SIGPIPE is ignored" {
    exec {closed}> >(:)
    wait $!
    for command in "${COMMANDS[@]}" 'hpc-emitxml run'; do
        fails_with 141 "" env --default-signal=PIPE bash -c "$command >&$closed"
        is "$command: $message" "$command: "
        fails_with "$(trouble "$command")" "Broken pipe" bash -c "trap '' PIPE; $command >&$closed"
    done
}

@test "SIGKILL leaves every filter's earlier output as it was" {
    echo earlier >out
    for command in "${STREAM_READERS[@]}"; do
        kill_while_reading "${command##* }" "${command% *} -o out"
        is "$command: $(cat out)" "$command: earlier"
    done
    is "$(ls traces 2>/dev/null)" ""
}

@test "a file size limit or SIGKILL leaves an emitter's earlier database as it was" {
    for emitter in "${EMITTERS[@]}"; do
        overlaid serial-2020 | hpc-summarize | $emitter --no-source -d db
        cp -r db before
        for limit in 1 64 200; do
            fails_with 1 "too large" bash -c "ulimit -f $limit; $emitter --no-source -d db run"
            diff -r before db
        done
        kill_while_reading run "$emitter -d db"
        diff -r before db
        rm -r before db
    done
}

@test "a cut stream leaves an earlier database with traces as it was" {
    for stages in 'hpc-trace-rewrite -d db | hpc-emitxml -d db' \
        'hpc-trace-rewrite -f tracedb -d db | hpc-emitdb -d db'; do
        overlaid mpi-2024 | hpc-summarize | bash -c "$stages"
        cp -r db before
        fails_with 1 "cut short" bash -c "head -c -20 run | $stages"
        diff -r before db
        rm -r before db
    done
}

@test "new traces never stand beside an earlier experiment.xml or meta.db" {
    hpc-prof -f xml -o xml "$DATA/mpi-2024"
    hpc-prof -f metadb -o metadb "$DATA/mpi-2024"
    hpc-trace-rewrite -d xml run >/dev/null
    hpc-trace-rewrite -f tracedb -d metadb run >/dev/null
    [[ -s metadb/trace.db && ! -e metadb/meta.db && ! -e xml/experiment.xml ]]
}

@test "no source path or link takes a file of either database outside it" {
    mkdir -p a/b/c outside
    echo text >a/x.c
    ln -s ../../x.c a/b/c/link.c
    echo mine >outside/kept
    stream_of '0.0 t f 1' '0.0 t g 1' |
        jq -c '. + ({f: {file: "../../x.c"}, g: {file: "link.c"}}[.name // ""] // {})' |
        hpc-summarize >in
    cd a/b/c
    for emitter in "${EMITTERS[@]}"; do
        mkdir db
        for name in experiment.xml {meta,profile,cct}.db FORMATS.md; do
            ln -s "$BATS_TEST_TMPDIR/outside/kept" "db/$name"
        done
        $emitter -d db "$BATS_TEST_TMPDIR/in"
        is "$(find "$BATS_TEST_TMPDIR" -name x.c | wc -l) $(find db -name x.c -exec cat {} +)" "2 text"
        is "$(cat "$BATS_TEST_TMPDIR"/outside/*)" mine
        rm -r db
    done
}

@test "every command takes paths with blanks, quotes, a leading dash and any bytes" {
    export odd=$'-a \'b\' "c" $d * \xc3\xa9 \xff \\x41\n.'
    for command in "${STREAM_READERS[@]}"; do
        cp -- "${command##* }" "$odd"
        bash -c "${command% *} -o \"\$odd.out\" -- \"\$odd\""
        bash -c "$command" | cmp -- - "$odd.out"
    done
    hpc-diff -- "$odd" "$odd"
    rm -- "$odd"
    cp -r -- "$EXAMPLE" "$odd"
    for format in xml metadb; do
        hpc-prof --foreign -f $format -o "$odd.$format" -- "$odd"
        hpc-prof --foreign -f $format -o $format m
        diff -r -- $format "$odd.$format"
    done
}

@test "read-only input gives the same result, without the privileges of root" {
    local as_user=()
    ((EUID != 0)) || as_user=(setpriv --bounding-set -all --inh-caps -all)
    "${as_user[@]}" true || skip "root cannot give up its privileges here"
    cp -r "$EXAMPLE" locked
    chmod -R a-w locked
    fails_with 1 "denied" "${as_user[@]}" touch locked/file
    for format in xml metadb; do
        "${as_user[@]}" hpc-prof --foreign -f $format -o "locked.$format" locked
        hpc-prof --foreign -f $format -o $format m
        diff -r $format "locked.$format"
    done
    mkdir -m a-w closed
    fails_with 1 "closed: Permission denied" "${as_user[@]}" hpc-prof -o closed/db m
    fails_with 1 "closed/out: Permission denied" "${as_user[@]}" hpc-cat -o closed/out run
    chmod -R u+w locked
}

@test "a locale with a decimal comma and a dotless i changes no byte" {
    localedef -i tr_TR -f UTF-8 ./tr_TR.UTF-8
    # glibc's newlocale() leaks its copy of LOCPATH.
    local turkish=(env LOCPATH="$PWD" LC_ALL=tr_TR.UTF-8 ASAN_OPTIONS=detect_leaks=0)
    is "$("${turkish[@]}" printf %.1f 1)" 1,0
    for command in "${COMMANDS[@]}" 'hpc-report -m cputime --threshold 0.5 --tree run' \
        'hpc-load --foreign --json --derive x=1.5 m' \
        'hpc-prof --foreign -f xml --prune 0.5 --metric-db YES -O db m && cat db/*.*'; do
        LC_ALL=C bash -c "$command" >plain
        "${turkish[@]}" bash -c "$command" | cmp - plain
    done
}

@test "a trace whose clock shows 0 is announced in experiment.xml" {
    python3 -m traces write a.hpctrace raw 0:1
    stream_of '0.0 t f/:1 1' | jq -c '., (select(.type == "profile") |
        {type: "trace", profile: .id, path: "a.hpctrace", ids: [1], contexts: [2]})' |
        hpc-summarize | hpc-trace-rewrite -d db | hpc-emitxml -d db
    contains "$(cat db/experiment.xml)" 'db-min-time="0" db-max-time="0"'
}

@test "the greatest periods can be summarized, and summaries cannot be merged beyond their range" {
    stream_of '0.0 t f 1' '0.1 t f 1' |
        jq -c 'if .type == "profile" then .sampling = [{metric: "t", mean_period: 1e100}] else . end' |
        hpc-summarize --drop-profiles --json >dropped
    is "$(total t <dropped)" 2
    for edit in '.inclusive.sum = 9e139' '.sampling.period_sum = 9e139' '.profiles = 4e9'; do
        jq -c "if .context == 0 then $edit else . end" dropped >huge
        fails_with 1 "impossible figures" hpc-merge huge huge
    done
}

@test "a measurement without a directory, which NDJSON could not pass on, is refused" {
    hpc-cat --json run | jq -c 'if .type == "measurement" then .directory = "" else . end' >in
    fails_with 1 "a measurement has no directory" hpc-cat in
}
