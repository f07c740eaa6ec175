#!/usr/bin/env bats
# hpc-report: findings name their cause, and their commands bear them out

load ../lib/helpers
load ../lib/known
load ../lib/otf2
load ../lib/reports

# texts [RUN]: of the findings.
texts() {
    hpc-report -q --json "$@" | jq -r '.findings[].text'
}

# with_calls LINE...: a profile that counts calls as the metric V.
with_calls() {
    timed_stream "$@" | renamed V visits
}

@test "the judge finds each stored run right" {
    "$ROOT/tests/verdicts/judge" "$DATA/verdicts" --only judge >table
    is "$(tail -n 1 table | tr -s ' ')" "all $(find "$DATA/verdicts" -name '*.zst' | wc -l) 0 0 0"
}

@test "each finding's command shows its function and its figure" {
    for case in late-mpich-fortran serial-libomp-c output-c; do
        known "$case" >"$case.cct"
    done
    zstd -qd "$DATA/otf2/scout.cubex.zst" -o scout.cubex
    run -0 "$ROOT/tests/lib/findings.py" late-* serial-* output-* scout.cubex "$TRACE" "$EXAMPLE" \
        "$DATA"/score-p/*.cubex "$DATA"/{mpi,threads}-20* ${CORPUS:+"$CORPUS"/*/measurements}
    [[ $output =~ ^[0-9]{2,}\ findings$ ]]
}

@test "matched calls give the wait state, from a trace and from Scalasca's analysis" {
    trace "0: 0 +main +pack 2 - +MPI_Send send:1 - -" "1: 0 +main +MPI_Recv 2 recv:0 - -"
    is "$(texts t)" "Load imbalance in pack (app.c:20): ranks wait a mean of 1.00 s (50% of the run) for rank 0 (late sender)"
    zstd -qd "$DATA/otf2/scout.cubex.zst" -o scout.cubex
    for run in scout.cubex "$TRACE"; do
        [[ $(texts "$run") == "Load imbalance in work (planted.c:5): "*" 0.733 s "*"late sender"* ]]
    done
}

@test "a late process is given no rank's number unless that was measured" {
    timed_stream '0.0 T main/solve 4' '0.0 T main/report 4' '1.0 T main/solve 4' '1.0 T main/MPI_Barrier 4' >run
    contains "$(texts run)" "for rank 0"
    jq -c 'if .type == "profile" then .ranked = false else . end' run >unranked
    contains "$(texts unranked)" "for process 0"
}

@test "a rank that ends early waits too, unless the others wait for it" {
    timed_stream '0.0 T main/solve 4' '0.0 T main/report 4' '1.0 T main/solve 4' | renamed "REALTIME (sec)" "CPUTIME (sec)" >run
    contains "$(texts run)" "Load imbalance in report: ranks wait a mean of 2.00 s (25% of the CPU time) for rank 0"
    stream_of '0.0 T main/solve 4' '1.0 T main/solve 6' '1.0 T main/MPI_Barrier 3' | renamed T "CPUTIME (sec)" >run
    lacks "$(texts run)" "for rank 1"
}

@test "calls of a microsecond are transfer, unless they poll" {
    for call in MPI_Send MPI_Test; do
        with_calls {0,1}".0 T main/solve 6" {0,1}".0 T main/halo/$call 4" {0,1}".0 V main/halo/$call 4000000" >$call
    done
    is "$(hpc-report --json MPI_Send | jq -c '[.findings[] | .rule, .function]')" '["mpi","halo"]'
    is "$(hpc-report --json MPI_Test | jq -c '[.findings[] | .rule, .function]')" '["mpi",""]'
}

@test "short calls are to be filtered, and that comes first" {
    with_calls '0.0 T main/cell 3' '0.0 V main/cell 40000000' '0.0 T main/fwrite 7' >run
    is "$(texts run | head -n 1)" \
        "Filter cell from the instrumentation: it has 40 million calls of 75 ns, and they take 3.00 s (30% of the run)"
}

@test "ranks that share cores get no other verdict on their waiting" {
    is "$(hpc-report --foreign --json "$EXAMPLE" | jq -c '[.findings[].rule]')" '["too-few-cores"]'
    timed_stream {0,1}'.0 T main/solve 2' {0,1}'.0 T main/MPI_Wait/ompi_request_default_wait/sched_yield 8' >run
    is "$(texts run)" "Too few cores, it seems: Open MPI yields the CPU in 100% of its time, and ranks wait 8.00 s (80% of the run)"
}

@test "a loss that no function answers for names its greatest part, and no cause" {
    timed_stream {0,1}'.0 T main/solve 14' '0.0 T main/a 3' '0.0 T main/'{b,c,d}' 2' '1.0 T main/MPI_Barrier 9' >run
    is "$(texts run)" "Load imbalance: ranks wait a mean of 4.50 s (20% of the run) for rank 0; 33% is in a"
    is "$(hpc-report --json run | jq '.findings[0].function')" '""'
}

@test "threads are compared in a region that the main thread enters by other frames" {
    timed_stream '0.0 T main/OpenMP_Parallel_Region/OpenMP_Implicit_Task/solve 8' \
        '0.'{1,2,3}' T OpenMP_Implicit_Task/solve 8' >run
    is "$(texts run)" ""
}

@test "the evidence leaves out waiting that lies within the uneven function" {
    local region=main/solve._omp_fn.0
    timed_stream "0.0 T $region/step"{1..8}' 1' "0.1 T $region/step"{1..8}' 0.25' \
        "0.1 T $region/GOMP_barrier 6" 0.{0,1}' T main/rest._omp_fn.0 8' >run
    is "$(hpc-report --json run | jq -r '.findings[] | .seconds, .command')" "3
hpc-report --imbalance --match solve --activity compute --sort inclusive"
}

@test "code without names is not called computation, and MPI_Finalize is not only start-up" {
    timed_stream '0.0 T [app]/[libc.so.6] 8' >run
    lacks "$(hpc-report run)" Activity
    timed_stream '0.0 T main/solve 8' '0.0 T main/MPI_Finalize 2' >run
    contains "$(hpc-report run)" "MPI 20.0% (start-up and end 20.0%)"
}

@test "threads that ran one after another have no efficiency" {
    run -0 hpc-report "$DATA/verdicts/even-phases.gnu.perf-frame-pointers.ndjson.zst"
    contains "$output" Elapsed
    lacks "$output" efficiency
}

@test "a wait that may be a lock's is not put down to the function that ran before it" {
    known lock-libgomp-c >run
    contains "$(texts run)" "98% is in insert_body"
    lacks "$(texts run)" locate_cell
}

@test "the part of OpenMP's time that is left unexplained is given beside the whole" {
    timed_stream '0.0 T main/GOMP_parallel/r._omp_fn.0/f 4' '0.0 T main/GOMP_parallel/r._omp_fn.0/g 2' \
        '0.0 T main/GOMP_parallel/r._omp_fn.0/GOMP_barrier 4' \
        '0.1 T gomp_thread_start/r._omp_fn.0/g 2' '0.1 T gomp_thread_start/r._omp_fn.0/GOMP_barrier 8' >run
    contains "$(texts run)" "4.00 s (40% of the run) that no thread's extra work explains, of 6.00 s in all"
}
