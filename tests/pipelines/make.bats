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
    hpc-prof -o serial m
    diff -r serial db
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
    is "$(steps merged.cct)" "read read read merge"
    analyse -s merged.cct SHARDS=2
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
    # Were make signalled too, its status would depend on which of the two noticed first.
    kill -s TERM "$(pgrep -s $! -x hpc-overlay)"
    wait $! || status=$?
    exec {feed}>&-
    is "$status $(listing)" "2 .hpc-work failed.out m merged.cct stuck"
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

# equals_clean_run VARIABLE...: make, on top of what earlier runs left, gives what a clean run does.
equals_clean_run() {
    analyse -s db stacks.folded "$@"
    rm -rf clean
    analyse -s db stacks.folded "$@" RESULTS=clean
    cmp summarized.cct clean/summarized.cct
    cmp stacks.folded clean/stacks.folded
    diff -r db clean/db
    analyse -q db stacks.folded "$@"
}

@test "another measurement gets none of the first one's names" {
    cp -r "$DATA/serial-2024" a
    cp -r "$DATA/serial-2024" b
    sed -i 's/n="main"/n="other_main"/' b/structs/*.hpcstruct
    equals_clean_run MEASUREMENTS=a
    equals_clean_run MEASUREMENTS=b
    contains "$(cat stacks.folded)" other_main
}

@test "a file that is named within a run of options is watched" {
    cp -r "$EXAMPLE" m
    mv m/structs/lulesh.hpcstruct file
    equals_clean_run OVERLAY_FLAGS=-qSfile
    sed 's/LagrangeLeapFrog/LagrangeLeapToad/g' file >changed
    touch -r file changed
    cp -p changed file
    equals_clean_run OVERLAY_FLAGS=-qSfile
    contains "$(cat stacks.folded)" LagrangeLeapToad
}

@test "binaries and sources are watched, also those that were missing" {
    cp -r "$EXAMPLE" m
    mkdir code searched
    set -- OVERLAY_FLAGS="-q -R /tmp/demo/lulesh=$PWD/code -Isearched"
    equals_clean_run "$@"
    echo 'int first;' >code/lulesh.cc
    equals_clean_run "$@"
    echo 'int again;' >code/lulesh.cc
    equals_clean_run "$@"
    is "$(cat "db/src$(realpath code)/lulesh.cc")" 'int again;'
    echo 'int found;' >searched/lulesh-init.cc
    is "$(steps "$@")" "overlay summarize prof"
    cp "$BUILD/bin/hpc-cat" "$(hpc-cat --files overlaid.cct | grep -x "$PWD/code/.*lulesh")"
    is "$(steps "$@")" "overlay summarize prof"
    is "$(steps "$@")" ""
}

@test "a user's file in the database stops make, and stays" {
    ln -s "$DATA/serial-2024" m
    analyse -s
    echo mine >db/metrics/mine.yaml
    fails_with 2 "mine.yaml: not part of a database" analyse DB_FLAGS='-M stats'
    is "$(cat db/metrics/mine.yaml)" mine
}

@test "each include is a run with its own settings, and is redone only when it changed" {
    cp -r "$DATA/mpi-2024" a
    cp -r "$DATA/mpi-2024" b
    cat >Makefile <<END
SHARDS = 2
MEASUREMENTS = a
RESULTS = first
REPORT_FLAGS = --by module
include $RULES
MEASUREMENTS = b
RESULTS = second
REPORT_FLAGS = --by rank
include $RULES
all: report.txt
END
    is "$(make -s -j 2 2>&1)" ""
    hpc-report --by module a | cmp - first/report.txt
    hpc-report --by rank b | cmp - second/report.txt
    touch b/structs/*
    lacks "$(make -n)" "-o first/"
    contains "$(make)" "-o second/overlaid.cct"
    make -q
    is "$(hpc-merge {first,second}/summarized.cct | hpc-cat --json |
        jq -r 'select(.type == "profile").run' | sort -u | wc -l)" 2
    sed -i s/second/first/ Makefile
    fails_with 2 "each needs a RESULTS of its own" make
}

@test "RUNS gives each measurement a directory of results" {
    mkdir -p n1 n2
    cp -r "$DATA/mpi-2024" n1/m
    cp -r "$DATA/mpi-2024" n2/m
    # shellcheck disable=SC2016 # make's variables
    printf '%s\n' 'RUNS = n1/m n2/m/' "include $RULES" 'change.txt: $(HPC_STREAMS)' \
        $'\thpc-diff -o $@ $^' >Makefile
    make -s -j 2 change.txt db
    hpc-diff results/n{1,2}/m/summarized.cct | cmp - change.txt
    is "$(echo results/*/m/db/meta.db)" "results/n1/m/db/meta.db results/n2/m/db/meta.db"
    make -q change.txt db
    make -s hpc-clean
    is "$(listing results/n2/m)" db
}

@test "a .dwo file that appears or goes makes the overlay run again" {
    mkdir objects bin m
    (cd objects && gcc -O2 -g -gsplit-dwarf -c "$ROOT/tests/overlay/programs/inlines.c")
    gcc -o bin/app objects/inlines.o
    python3 - <<'END'
import os, re, subprocess
from hpcrun_files import *

listing = subprocess.check_output("objdump --no-show-raw-insn --disassemble=work bin/app", shell=True, text=True)
addresses = [int(address, 16) for address in re.findall(r"^ +(\w+):\t", listing, re.M)]
nodes = [Node(4 + 2 * i, 2, 1, address, [1]) for i, address in enumerate(addresses)]
sparse("m/a.hpcrun", Epoch([SPARSE_ROOT, *nodes], modules=[os.path.abspath("bin/app")]))
END
    mv objects/inlines.dwo aside
    analyse -s report.csv 2>warnings
    lacks "$(cat report.csv)" sum_of_squares
    is "$(steps report.csv)" ""
    mv aside objects/inlines.dwo
    is "$(steps report.csv)" "overlay summarize report"
    contains "$(cat report.csv)" sum_of_squares
    rm objects/inlines.dwo
    is "$(steps report.csv)" "overlay summarize report"
}
