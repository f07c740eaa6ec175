# No tool loses a user's file, or leaves a mixture of two runs.
# shellcheck disable=SC2154 # fails_with sets $message
load ../lib/helpers
load ../lib/pipelines

# A copy of the example whose source file exists, in the directory DIRECTORY.
with_source() {
    mkdir -p "$1"
    echo 'int main;' >"$1/lulesh.cc"
    echo "-R/tmp/demo/lulesh=$PWD/$1"
}

@test "no tool writes onto its input, under any name" {
    hpc-load --foreign -o run.cct "$DATA/serial-2024"
    cp run.cct kept
    ln -s run.cct link
    ln run.cct twin
    for command in hpc-{cat,merge,summarize,filter,report,load} 'hpc-export -f folded' \
        'hpc-trace-rewrite -d db' 'hpc-diff kept'; do
        for output in run.cct link twin; do
            run $command -o $output run.cct
            contains "$status $output" "would be written into the input run.cct"
            ((status == 1 || status == 2))
        done
    done
    # shellcheck disable=SC2094
    fails_with 1 "into the input on standard input" hpc-cat -o run.cct <run.cct
    cmp run.cct kept
}

@test "nor onto a file that an option, a list or the stream names" {
    cp "$DATA"/serial-2024/*.hpcrun profile
    cp "$EXAMPLE/structs/lulesh.hpcstruct" structure
    echo profile >list
    hpc-read profile | hpc-merge >merged
    fails_with 1 "into the input list" hpc-read --files-from list -o list
    fails_with 1 "into the input profile" hpc-read --files-from list -o profile
    fails_with 1 "would replace a file of the measurement" hpc-load --files-from list -o profile
    fails_with 1 "would replace a file of the measurement" hpc-report --files-from list -o profile
    fails_with 1 "would replace a file of the measurement" hpc-cat -o profile merged
    fails_with 1 "into the input structure" hpc-overlay -S structure -o structure merged
    cmp profile "$DATA"/serial-2024/*.hpcrun
}

@test "no tool writes into a measurement, even one that it has not been given" {
    cp -r "$EXAMPLE" m
    hpc-load --foreign -o run.cct m
    profiles=(m/*.hpcrun)
    fails_with 1 "into the input m" hpc-read m -o m/run.cct
    fails_with 1 "into the measurement" hpc-cat -o "${profiles[0]}" run.cct
    fails_with 1 "into the measurement" hpc-export -f hpcrun -o m/sum.hpcrun run.cct
    fails_with 1 "into the measurement" hpc-report -o m/structs/report.txt run.cct
    fails_with 1 "into the measurement" hpc-emitdb -d m/db run.cct
    fails_with 1 "into the measurement" hpc-emitxml -d m run.cct
    diff -r m "$EXAMPLE"
}

@test "a measurement without structure files is known by hpcrun's log" {
    mkdir m
    cp "$DATA"/serial-2019/*.hpc* m
    profiles=(m/*.hpcrun)
    echo kept >"${profiles[0]%.hpcrun}.log"
    cp -r m before
    hpc-load --foreign -o run.cct "$EXAMPLE"
    fails_with 1 "into the measurement" hpc-report -o m/*.log run.cct
    fails_with 2 "into the measurement" hpc-prof -o m/db --stream run.cct
    diff -r m before
}

@test "no file gets a name by which it would replace a profile of any format, or pass for one" {
    mkdir tau renamed hpcrun
    echo kept >tau/profile.0.0.0
    cp "$DATA"/serial-2024/*.hpcrun hpcrun
    cp hpcrun/*.hpcrun renamed/A.hpcrun
    hpc-load -q -o run.cct renamed
    for output in tau/profile.0.0.0 tau/dump.1.0.0 hpcrun/SUM.HPCRUN renamed/sum.hpcrun; do
        fails_with 1 "into the measurement" hpc-export -f hpcrun -o $output run.cct
    done
    is "$(cat tau/*)" kept
    is "$(ls -A renamed)" A.hpcrun
}

@test "beside a copied profile anything may be written but another profile" {
    cp "$DATA"/serial-2024/*.hpcrun .
    hpc-load -q -o run.cct ./*.hpcrun
    fails_with 1 "into the measurement" hpc-export -f hpcrun -o sum.hpcrun run.cct
    mkdir sums
    hpc-export -f hpcrun -o sums/a.hpcrun run.cct
    hpc-export -f hpcrun -o sums/b.hpcrun run.cct
}

@test "--force replaces copied sources, and refuses a user's file at any depth" {
    for format in xml metadb; do
        set -- -q -f $format "$(with_source "a & 'b'")" -O db "$EXAMPLE"
        hpc-prof "$@"
        copy=$(find db/src -name lulesh.cc)
        for mine in db/{metrics/mine.yaml,src/notes.txt,plots/a.svg,metrics/meta.db} "${copy%/*}/lulesh.c"; do
            mkdir -p "${mine%/*}"
            echo mine >"$mine"
            fails_with 1 "not part of a database" hpc-prof "$@"
            is "$(cat "$mine")" mine
            rm "$mine"
            rmdir --ignore-fail-on-non-empty "${mine%/*}"
        done
        hpc-prof "$@"
    done
}

@test "--force refuses a user's file that is named like a thread's, and replaces a copied database" {
    for format in "xml --metric-db=yes" metadb; do
        # shellcheck disable=SC2086 # two options
        set -- -q -f $format "$(with_source code)" "$EXAMPLE"
        hpc-prof -O db "$@"
        echo mine >db/a-1-2-3-4-5.hpctrace
        echo mine >db/mine.metric-db
        cp "$EXAMPLE"/lulesh-000000-000-*.hpctrace db/saved.hpctrace
        until [[ $(stat -c %z db/saved.hpctrace) > $(find db -name meta.db -exec stat -c %z {} + -o -name experiment.xml -exec stat -c %z {} +) ]]; do
            touch db/saved.hpctrace
        done
        for mine in a-1-2-3-4-5.hpctrace mine.metric-db saved.hpctrace; do
            fails_with 1 "db/$mine: not part of a database" hpc-prof -O db "$@"
            rm "db/$mine"
        done
        cp -r db copy
        find copy -type f ! -name meta.db ! -name experiment.xml -exec touch {} +
        hpc-prof -O copy "$@"
        rm -r db copy
    done
}

@test "nothing replaces a source's copy or default.yaml that was edited" {
    source=$(with_source code)
    hpc-load -q "$source" -o run.cct "$EXAMPLE"
    for format in xml metadb; do
        hpc-prof -q -f $format "$source" -o $format "$EXAMPLE"
        copy=$(find $format/src -name lulesh.cc)
        echo mine >>"$copy"
        fails_with 1 "$copy: changed since" hpc-prof -f $format "$source" -O $format "$EXAMPLE"
        fails_with 1 "$copy: changed since" hpc-emitdb -d $format run.cct
        is "$(tail -n 1 "$copy")" mine
    done
    hpc-prof -q -f metadb "$source" -o db "$EXAMPLE"
    echo new >>"$(find code -name lulesh.cc)"
    hpc-prof -q -f metadb "$source" -O db "$EXAMPLE"
    touch -d '1 hour' db/metrics/default.yaml
    fails_with 1 "default.yaml: changed since" hpc-prof -O db "$EXAMPLE"
}

@test "a file that a user adds while the database is built stays" {
    hpc-prof -o db "$DATA/serial-2024"
    mkfifo late
    hpc-prof -f metadb -O db late 3>&- 2>errors &
    { echo mine >db/notes && cat "$DATA"/serial-2024/*.hpcrun; } >late
    wait $! || status=$?
    contains "$status $(tail -n 1 errors)" "1 hpc-prof: db/notes: not part of a database"
    is "$(cat db/notes) $(listing)" "mine db errors late"
}

@test "several --force at once all succeed, and leave one whole database" {
    source=$(with_source code)
    hpc-prof -q "$source" -f xml -o xml "$EXAMPLE"
    hpc-prof -q "$source" -f metadb -o metadb "$EXAMPLE"
    pids=()
    for format in xml metadb xml metadb xml metadb; do
        hpc-prof -q "$source" -f $format -O db "$EXAMPLE" 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid"
    done
    diff -rq db xml || diff -r db metadb
    is "$(listing)" "code db metadb xml"
}

# by_hand FORMAT DIRECTORY STREAM, and with a fourth argument no traces
by_hand() {
    local emitter=(hpc-emitdb) traces=tracedb
    [[ $1 != xml ]] || emitter=(hpc-emitxml --metric-db) traces=hpctrace
    if [[ ${4-} ]]; then
        "${emitter[@]}" -d "$2" "$3"
    else
        hpc-trace-rewrite -f $traces -d "$2" "$3" | "${emitter[@]}" -d "$2"
    fi
}

@test "a database that is made by hand over another has no file of that one" {
    hpc-load -q "$(with_source code)" -o earlier.cct "$EXAMPLE"
    hpc-load --foreign -o later.cct "$DATA/mpi-2024"
    for formats in {xml,metadb}-{xml,metadb}; do
        for untraced in '' yes; do
            rm -rf db clean
            by_hand "${formats%-*}" db earlier.cct
            echo mine >db/src/notes.txt
            by_hand "${formats#*-}" db later.cct $untraced
            by_hand "${formats#*-}" clean later.cct $untraced
            mkdir -p clean/src
            echo mine >clean/src/notes.txt
            diff -r db clean
        done
    done
}

@test "an emitter refuses the traces of another stream" {
    for pair in tracedb:hpc-emitdb hpctrace:hpc-emitxml; do
        hpc-load --foreign "$EXAMPLE" | hpc-trace-rewrite -f "${pair%:*}" -d db >first
        hpc-load --foreign "$DATA/mpi-2024" | hpc-trace-rewrite -f "${pair%:*}" -d db >second
        fails_with 1 "those of another stream" "${pair#*:}" -d db first
        "${pair#*:}" -d db second
        "${pair#*:}" -d db -M stats second
    done
}

@test "in a directory that is no database, an emitter removes nothing of a user's" {
    mkdir -p work/src
    echo mine >work/FORMATS.md
    hpc-load --foreign "$EXAMPLE" | hpc-trace-rewrite -d work | hpc-emitxml -d work --no-source
    is "$(cat work/FORMATS.md) $(echo work/s*)" "mine work/src"
}
