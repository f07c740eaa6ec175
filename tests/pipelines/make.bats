load ../lib/helpers
load ../lib/pipelines

RULES=$BUILD/share/hpc-filters/hpc.mk

analyse() {
    make -j 2 -f "$RULES" MEASUREMENTS=m SHARDS=3 "$@"
}

# The steps that a run takes, by the first tool of each.
steps() {
    analyse "$@" | sed -n 's|^[^ ]*/hpc-\([a-z]*\) .*|\1|p' | xargs
}

@test "make gives the serial result, and then has nothing to do" {
    ln -s "$EXAMPLE" m
    is "$(steps)" "read read read merge overlay summarize prof"
    diff <(statistics <summarized.cct) <(hpc-load m | statistics)
    is "$(echo db/*.db)" "db/cct.db db/meta.db db/profile.db db/trace.db"
    is "$(steps)" ""
    analyse -q
}

@test "each target has its format" {
    ln -s "$DATA/mpi-2020" m
    analyse -s db db-xml db-metadb report.txt report.csv report.json flame.html stacks.folded \
        profile.pb.gz trace.json
    diff -r db db-xml
    [[ -f db/experiment.xml && -f db-metadb/meta.db ]]
    is "$(analyse -s report)" "$(hpc-report summarized.cct)"
    hpc-report summarized.cct | cmp - report.txt
    hpc-report --csv summarized.cct | cmp - report.csv
    hpc-report --json summarized.cct | cmp - report.json
    hpc-export -f html summarized.cct | cmp - flame.html
    hpc-export -f folded summarized.cct | cmp - stacks.folded
    hpc-export -f pprof summarized.cct | cmp - profile.pb.gz
    hpc-export -f perfetto summarized.cct | cmp - trace.json
    analyse -s hpc-clean
    lacks "$(listing)" .cct
    lacks "$(listing)" .hpc-work
}

@test "a changed or removed structure file redoes the overlay, not the merge" {
    cp -r "$EXAMPLE" m
    analyse -s
    touch -d 2001-01-01 m/structs/lulesh.hpcstruct
    is "$(steps -n)" "overlay summarize prof"
    is "$(steps)" "overlay summarize prof"
    mv m/structs/lulesh.hpcstruct .
    is "$(steps overlaid.cct)" overlay
    is "$(steps overlaid.cct OVERLAY_FLAGS='-S lulesh.hpcstruct')" overlay
    is "$(steps overlaid.cct OVERLAY_FLAGS='-S lulesh.hpcstruct')" ""
    echo >>lulesh.hpcstruct
    is "$(steps overlaid.cct OVERLAY_FLAGS='-S lulesh.hpcstruct')" overlay
}

@test "a profile or trace that is added or removed redoes one shard" {
    cp -r "$EXAMPLE" m
    mv m/lulesh-000003-000-* .
    analyse -s merged.cct
    mv lulesh-*.hpcrun m
    is "$(steps merged.cct)" "read merge"
    is_close "$(total "$CPUTIME" <merged.cct)" "$EXAMPLE_TOTAL"
    mv lulesh-*.hpctrace m
    is "$(steps merged.cct)" "read merge"
    rm m/lulesh-000004-000-*
    is "$(steps merged.cct)" "read merge"
    contains "$(hpc-cat --check merged.cct)" $'profiles\t23\n'
}

@test "changed options redo their step and what follows" {
    ln -s "$DATA/mpi-2020" m
    analyse -s db report.txt
    is "$(steps db DB_FLAGS='--title "A b"')" prof
    contains "$(cat db/experiment.xml)" 'n="A b"'
    is "$(steps report.txt REPORT_FLAGS='-n 1')" report
    is "$(steps summarized.cct SUMMARIZE_FLAGS=--drop-profiles)" summarize
    is "$(steps merged.cct READ_FLAGS='--group g' SHARDS=2)" "read read merge"
    is "$(steps merged.cct)" merge
}

@test "a database that a viewer has written into is still redone" {
    ln -s "$DATA/mpi-2020" m
    analyse -s db
    analyse -s summarized.cct SUMMARIZE_FLAGS='--derive one=1'
    touch -r summarized.cct db
    is "$(steps db SUMMARIZE_FLAGS='--derive one=1')" prof
}

@test "a step that fails or is interrupted leaves no target" {
    damaged_copy m
    fails_with 2 "--skip-damaged" analyse
    is "$(listing)" ".hpc-work failed.out m"
    mkfifo stuck
    setsid make -s -f "$RULES" MEASUREMENTS=m READ_FLAGS='-q --skip-damaged' \
        OVERLAY_FLAGS='-S stuck' 3>&- &
    exec {feed}>stuck
    kill -s TERM -- -$!
    wait $! || is $? 143
    exec {feed}>&-
    is "$(echo ./*.cct)" ./merged.cct
}

@test "no profile at all is an error, though a shard may be empty" {
    ln -s "$DATA/serial-2024" m
    analyse -s merged.cct
    fails_with 2 "no profile is left" analyse merged.cct READ_FLAGS='--exe other'
}

@test "included, it keeps the Makefile's goal and waits for the measurement" {
    cat >Makefile <<END
MEASUREMENTS = it's a run
RESULTS = analysis
include $RULES
all: db
hpc-before:
END
    printf 'hpc-before: taken\ntaken:\n\tcp -r %q "%s" && touch taken\n' "$DATA/serial-2020" \
        "it's a run" >>Makefile
    make -s -j 2
    is "$(listing analysis)" ".hpc-work db merged.cct overlaid.cct summarized.cct"
}

@test "several measurements are one run" {
    analyse -s merged.cct MEASUREMENTS="$DATA/mpi-2020 $DATA/serial-2020"
    contains "$(hpc-cat --check merged.cct)" $'profiles\t13\n'
}

@test "bad variables are named" {
    cp -r "$DATA/serial-2020" m
    fails_with 2 "set MEASUREMENTS" make -f "$RULES" db
    fails_with 2 "SHARDS takes 1 to 1000" analyse SHARDS=0
    fails_with 2 "blanks" analyse RESULTS='a b'
    fails_with 2 "would be written into the input" analyse RESULTS=m/results
    diff -r m "$DATA/serial-2020"
}
