#!/usr/bin/env bats
# hpc-read with the real perf: its recordings, and every field of perf script.

load ../lib/helpers
load ../lib/read

CLOCK='cpu-clock:u (nsec)'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cc -O0 -g -pthread "$DATA/perf/spin.c" -o spin
    local record=(perf record -q -N -e cpu-clock:u -F 300 -d -W --sample-cpu --data-page-size
        --code-page-size -I --user-regs -k mono)
    if ! "${record[@]}" -o flat.data ./spin || ! "${record[@]}" -g -o graph.data ./spin; then
        rm -f ./*.data
    fi
}

setup() {
    prepare_test
    FLAT=$BATS_FILE_TMPDIR/flat.data
    GRAPH=$BATS_FILE_TMPDIR/graph.data
    [[ -s $GRAPH ]] || skip "perf cannot record here"
    perf script -i "$GRAPH" >default
    grep -q spin+ default || skip "perf takes no samples here"
}

# What must not depend on the fields: each thread's name and costs.
essence() {
    hpc-read - >essence.cct
    records profile '[.thread, .program]' <essence.cct | sort
    hpc-merge <essence.cct | hpc-overlay --foreign | hpc-export -f folded | sort
}

@test "no further field changes the result, with or without call graphs" {
    local all=+pid,+cpu,+addr,+iregs,+uregs,+flags,+data_src,+weight,+insn,+insnlen,+misc,+tod
    all+=,+data_page_size,+code_page_size,+ins_lat
    for recording in "$FLAT" "$GRAPH"; do
        perf script -i "$recording" | essence >expected
        for fields in ${all//,/ } "$all" +srccode +callindent -time -symoff; do
            perf script -i "$recording" -F "$fields" >printed 2>/dev/null || continue # an older perf
            essence <printed | diff expected - || is "with $fields" "the same"
        done
        perf script -i "$recording" --header --show-mmap-events --show-task-events --ns | essence | diff expected -
    done
}

@test "without some fields, the samples are still all counted in their functions" {
    for recording in "$FLAT" "$GRAPH"; do
        perf script -i "$recording" | hpc-read - | costs "$CLOCK" | grep -v '\[' >expected
        for fields in -comm -tid -dso -comm,-tid -tid,-time -comm,-time; do
            perf script -i "$recording" -F "$fields" | hpc-read - | costs "$CLOCK" | grep -v '\[' | diff expected -
        done
        perf script -i "$recording" -F -event | hpc-read - | costs EVENTS | grep -v '\[' | diff expected -
        is "$(perf script -i "$recording" -F -period,-time | hpc-read - | total 'cpu-clock:u (samples)')" \
            "$(perf script -i "$recording" -F event -G | wc -l)"
    done
}

@test "a recording has the call paths that perf script prints, whatever its name, and needs no perf" {
    cp "$GRAPH" "./-a \$(b); c"
    env PATH="$BUILD/bin" hpc-load "./-a \$(b); c" | costs "$CLOCK" >ours
    is "$(sed -E 's/^(main|application) thread > //' ours | sort)" "$(hpc-load default | costs "$CLOCK" | sort)"
}

@test "a directory with a recording for each rank is a run" {
    mkdir m
    for name in perf.0.data perf.1.data perf.data.old; do cp "$FLAT" m/$name; done
    is "$(hpc-read --list m | cut -f 3 | uniq | xargs)" "0 1"
}

@test "a recording gets lines from its binary, with or without call graphs" {
    for recording in "$FLAT" "$GRAPH"; do
        hpc-load "$recording" >run.cct
        contains "$(records context 'select(.kind == "line") | .file' <run.cct)" spin.c
        is "$(total "$CLOCK" <run.cct)" "$(hpc-read "$recording" | total "$CLOCK")"
    done
}
