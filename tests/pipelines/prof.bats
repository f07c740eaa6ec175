# shellcheck disable=SC2154 # fails_with sets $message
load ../lib/helpers
load ../lib/pipelines

OLD=$DATA/mpi-2020
NEW=$DATA/mpi-2024

# Starts hpc-prof on a profile that never comes, and sets $pid once its stages run.
start_stuck() {
    mkfifo stuck
    env --default-signal hpc-prof -f metadb "$@" "$NEW" stuck 3>&- 2>errors &
    pid=$!
    exec {feed}>stuck
    eventually has_children "$pid" 3
    children=$(pgrep -P "$pid" -d ,)
}

has_children() {
    [[ $(pgrep -P "$1" -c '^hpc-[^p]') == "$2" ]]
}

have_ended() {
    [[ $(ps -o stat= -p "$1" || true) != *[RSD]* ]]
}

@test "the measurement's generation chooses the database, and -f overrides it" {
    hpc-prof --foreign -o old "$OLD"
    hpc-prof --foreign -o new "$NEW"
    hpc-prof --foreign -o old-as-new -f metadb "$OLD"
    hpc-prof --foreign -o new-as-old --format=xml "$NEW"
    is "$(echo -- */experiment.xml */meta.db */trace.db)" "-- new-as-old/experiment.xml \
old/experiment.xml new/meta.db old-as-new/meta.db new/trace.db old-as-new/trace.db"
}

@test "the databases are those of the pipelines" {
    hpc-load --foreign "$OLD" | hpc-trace-rewrite -d piped-xml -f hpctrace |
        hpc-emitxml -d piped-xml -M stats --metric-db --prune 2 --title T --no-source
    hpc-prof --foreign -M stats --metric-db yes --prune 2 --title T -o xml "$OLD"
    diff -r xml piped-xml
    overlaid mpi-2024 | hpc-trace-rewrite -d piped-db -f tracedb |
        hpc-emitdb -d piped-db -M normal -M extrema --title T --no-source
    hpc-prof --foreign -M normal,extrema --metric-db yes -n T -o db "$NEW"
    diff -r db piped-db
}

@test "--stream gives the database of the measurement that was loaded" {
    for measurement in "$OLD" "$NEW"; do
        hpc-load --foreign -o run.cct.zst "$measurement"
        hpc-prof --foreign -O direct "$measurement"
        hpc-prof --no-source -O loaded --stream run.cct.zst
        diff -r direct loaded
    done
    fails_with 2 "--structure acts on measurements" hpc-prof --stream run.cct.zst -S x
    fails_with 2 "needs -f" hpc-prof --stream - <run.cct.zst
}

@test "nothing is pruned unless that is asked for" {
    hpc-prof -f xml --no-traces -o default "$EXAMPLE"
    hpc-prof -f xml --no-traces -o none --prune 0 "$EXAMPLE"
    hpc-prof -f xml --no-traces -o some --prune 5 "$EXAMPLE"
    diff -r default none
    (($(wc -c <some/experiment.xml) < $(wc -c <none/experiment.xml) / 2))
}

@test "--no-traces leaves the traces out" {
    hpc-prof --foreign --no-traces -o old "$OLD"
    hpc-prof --foreign --no-traces -o new "$NEW"
    is "$(listing old)" experiment.xml
    lacks "$(cat old/experiment.xml)" "<TraceDB "
    is "$(echo new/*.db)" "new/cct.db new/meta.db new/profile.db"
}

@test "sources are copied, but not with --no-source or --foreign" {
    mkdir sources
    echo 'int main;' >sources/lulesh.cc
    for option in -q --no-source --foreign; do
        hpc-prof -R "/tmp/demo/lulesh=$PWD/sources" -o "db$option" "$option" "$EXAMPLE"
    done
    is "$(find db* -name lulesh.cc | cut -d / -f 1)" db-q
}

@test "with -f xml each of several directories is a group" {
    hpc-prof --foreign -o db "$DATA/serial-2020" "$DATA/bytes-2020" "$DATA"/threads-2020/*.hpcrun
    is "$(xmllint --xpath '//Metric/@n' db/experiment.xml | cut -c 5-6 | sort -u | xargs)" "1. 2. 3."
    hpc-prof --foreign -o one "$DATA"/threads-2020/*.hpcrun
    lacks "$(xmllint --xpath '//Metric/@n' one/experiment.xml)" 1.
}

@test "all of hpcprof's spellings of an option give one result" {
    structure=$(find "$OLD/structs" -name 'libc*')
    hpc-prof -o a -n T -M stats -S "$structure" -R /usr=/x -I . --exe ring "$OLD"
    hpc-prof --db b --name T --metric stats --structure "$structure" --replace-path /usr=/x \
        --include . --only-exe /bin/ring -N all --force-metric --remove-redundancy -v 0 "$OLD"
    hpc-prof --output=c --title=T -Msum,stats "-S$structure" --replace-prefix=/usr=/x -I. -j0 \
        --normalize all --no-thread-local --metric-db no --debug 0 "$OLD"
    diff -r a b
    diff -r a c
    contains "$(cat a/experiment.xml)" 'n="T"'
}

@test "--metric-db takes the old hpcprof's words for yes and no" {
    for word in true on 1; do
        hpc-prof --foreign --metric-db $word -O db "$OLD"
        is "$(find db -name '*.metric-db' | wc -l)" 12
    done
    for word in false off 0; do
        hpc-prof --foreign --metric-db $word -O db "$OLD"
        is "$(find db -name '*.metric-db' | wc -l)" 0
    done
}

@test "a bad number of threads is refused once, not by each stage" {
    for jobs in many -1 1025; do
        fails_with 2 "hpc-prof: --jobs takes 0 to 1024, not '$jobs'" hpc-prof -Q -j $jobs "$OLD"
    done
}

@test "-v takes a level or none" {
    for option in -v -vv -v2 '-v 2' --verbose=1 --debug '--debug 3'; do
        # shellcheck disable=SC2086
        contains "$(hpc-prof -Q $option "$OLD" 2>&1)" "hpc-read: read 12 profiles"
    done
    is "$(hpc-prof -Q -q -v "$OLD" 2>&1)" ""
}

@test "an option that cannot have its effect is refused" {
    for option in --struct-id --valgrind-unclean '-N none' '-M none' '-M normal' \
        '-M bogus' '-f sqlite' '--metric-db maybe' '--agent-cilk --agent-pthread' '--shards 2' \
        '--prune much' '-j many'; do
        # shellcheck disable=SC2086
        fails_with 2 "" hpc-prof -o db $option "$OLD"
    done
    fails_with 2 "-M sum,thread needs -f xml" hpc-prof -o db -M sum,thread "$NEW"
    fails_with 2 "--prune needs -f xml" hpc-prof -o db --prune 1 "$NEW"
    fails_with 2 "need -f xml" hpc-prof -o db --no-thread-local "$NEW"
    is "$(listing)" failed.out
}

@test "the default names are those of each hpcprof" {
    mkdir runs
    for name in hpctoolkit-app-measurements-12 plain; do
        cp -r "$DATA/serial-2024" "runs/$name"
        hpc-prof -q "runs/$name/"
        hpc-prof -q -f xml "runs/$name"
    done
    is "$(listing)" "hpctoolkit-app-database-12 hpctoolkit-database runs"
    is "$(listing runs)" \
        "hpctoolkit-app-database-12 hpctoolkit-app-measurements-12 plain plain-database"
    is "$(hpc-prof --force runs/plain "$NEW" 2>&1)" "hpc-prof: wrote hpctoolkit-database"
    [[ -f hpctoolkit-database/meta.db ]]
}

@test "-Q does the work and keeps nothing" {
    TMPDIR=$PWD hpc-prof -Q -o db "$NEW"
    is "$(listing)" ""
    fails_with 1 missing.hpcstruct hpc-prof --dry-run -S missing.hpcstruct "$NEW"
}

@test "an existing output is refused, and --force replaces a database whole" {
    hpc-prof -o deep/db/ "$OLD"
    fails_with 1 "deep/db: exists; --force" hpc-prof -o deep/db "$NEW"
    fails_with 1 missing.hpcstruct hpc-prof -O deep/db -S missing.hpcstruct "$NEW"
    [[ -f deep/db/experiment.xml ]]
    hpc-prof --force -o deep/db "$NEW"
    hpc-prof -o fresh "$NEW"
    diff -r deep/db fresh
    hpc-prof -O deep/db --metric-db yes "$OLD"
    hpc-prof -O deep/db "$OLD"
    is "$(listing deep)" db
}

@test "--force replaces nothing but a database" {
    mkdir thesis
    touch file thesis/chapter
    hpc-prof -o db "$NEW"
    ln -s db link
    fails_with 1 "thesis: not a database" hpc-prof -O thesis "$NEW"
    fails_with 1 "does not replace" hpc-prof -O file "$NEW"
    fails_with 1 "does not replace" hpc-prof -O link "$NEW"
    fails_with 1 "does not replace" hpc-prof -O db/. "$NEW"
    touch thesis/experiment.xml
    fails_with 1 "thesis/chapter: not part of a database" hpc-prof -O thesis "$NEW"
    mkdir -p db/src
    cp -r "$NEW" db/src/m
    fails_with 1 "holds the input" hpc-prof -O db db/src/m
    is "$(listing)" "db failed.out file link thesis"
}

@test "nothing is written into the input" {
    cp -r "$OLD" m
    fails_with 2 "would be written into the input" hpc-prof -O m m
    fails_with 2 "would be written into the input" hpc-prof -o m/new/db m
    hpc-prof -o m/../db m
    diff -r m "$OLD"
}

@test "a failure in any stage is told once and leaves nothing" {
    damaged_copy m
    fails_with 1 "--skip-damaged" hpc-prof -o db m
    is "$(cut -d : -f 1 <<<"$message" | xargs)" "hpc-read hpc-read hpc-read"
    fails_with 1 "" hpc-prof -o db missing
    is "$message" "hpc-read: missing: No such file or directory"
    fails_with 1 "no profile is left" hpc-prof -o db --only-exe other "$NEW"
    lacks "$message" $'\n'
    for format in xml metadb; do
        fails_with 1 "File too large" prlimit --fsize=8192 hpc-prof -f $format -o db "$EXAMPLE"
        lacks "$message" $'\n'
    done
    is "$(listing)" "failed.out m"
}

@test "a signal ends every stage and leaves nothing" {
    for signal in INT TERM HUP; do
        start_stuck -o db
        kill -s "$signal" "$pid"
        wait "$pid" || is "$(kill -l $?)" "$signal"
        exec {feed}>&-
        is "$(ps -o pid= -p "$children" || true)$(cat errors)" ""
        rm stuck errors
        is "$(listing)" ""
    done
}

@test "a stage that is killed is named" {
    start_stuck -o db
    kill -s KILL "$(pgrep -P "$pid" hpc-read)"
    wait "$pid" || status=$?
    is "$status $(cat errors)" "1 hpc-prof: hpc-read was killed by signal 9 (Killed)"
    is "$(listing)" "errors stuck"
}

@test "SIGKILL leaves the earlier database as it was" {
    hpc-prof -o db "$OLD"
    cp -r db earlier
    start_stuck -O db
    kill -s KILL "$pid"
    cat "$DATA"/serial-2024/*.hpcrun >&"$feed"
    exec {feed}>&-
    eventually have_ended "$children"
    exists '.hpc-prof.*/database/meta.db'
    diff -r db earlier
}

@test "a stream that lacks summaries, named as a path or piped, gives experiment.xml" {
    hpc-filter --foreign --rank 0,1 "$OLD" >two.cct
    hpc-summarize two.cct | hpc-prof -f xml --no-source -o summarized --stream -
    hpc-prof -f xml --no-source -o piped --stream - <two.cct
    hpc-prof --foreign -o named two.cct
    diff -r summarized piped
    diff -r summarized named
}

@test "--group names the metrics, and is not --groups" {
    hpc-prof --foreign --group A -o one "$OLD"
    is "$(xmllint --xpath '//Metric/@n' one/experiment.xml | cut -c 5-6 | sort -u)" A.
    hpc-prof --foreign --group A -o two "$OLD" "$DATA/serial-2020"
    is "$(xmllint --xpath '//Metric/@n' two/experiment.xml | cut -c 5-8 | sort -u | xargs)" "A.1. A.2."
}

@test "--show-pipeline does nothing, and what it prints makes the same database" {
    # shellcheck disable=SC2016
    name='-a "b" $(touch x) é*'\'
    cp -r "$OLD" "./$name"
    for format in xml metadb; do
        set -- -f $format -M stats --title "$name" -R "/tmp=$name" --foreign -- "$name" "$DATA/serial-2020"
        PATH=/nonexistent "$BUILD/bin/hpc-prof" --show-pipeline -o "shown $format" "$@" >pipeline
        lacks "$(listing)" "shown $format"
        PATH=/nonexistent /bin/sh pipeline
        hpc-prof -o $format "$@"
        diff -r $format "shown $format"
    done
    is "$(hpc-prof --show-pipeline -f metadb -o db m)" \
        "hpc-read --merge m | hpc-overlay | hpc-emitdb -d db --traces"
}

@test "a text profile gives a database" {
    echo 'main;solve 3' >stacks.txt
    hpc-prof -q stacks.txt
    grep -q solve stacks.txt-database/meta.db
}
