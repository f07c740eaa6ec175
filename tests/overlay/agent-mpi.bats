#!/usr/bin/env bats
# hpc-overlay --agent mpi, and agents on the kernel's clocks.

load ../lib/helpers
load ../lib/paths

# Each step takes 10 s on both ranks, but rank 1 computes less and waits.
late_rank() {
    timed_stream '0.0 T main/step/work 9' "0.0 T main/step/MPI_Allreduce/$1/poll 1" \
        '1.0 T main/step/work 3' "1.0 T main/step/MPI_Allreduce/$1 6" \
        '1.0 T main/step/MPI_Allreduce/memcpy 1' {0,1}'.0 T main/setup 2' "${@:2}"
}

# only METRIC < STREAM
only() {
    hpc-cat --json | jq -c --arg m "$1" 'select(.type != "value" or .metric == $m)' | paths
}

@test "waiting in MPICH's or Open MPI's progress engine is the imbalance of the balanced caller" {
    for engine in MPID_Progress_wait opal_progress; do
        late_rank $engine | hpc-overlay --agent mpi >out
        is "$(only idleness <out)" "main/step/MPI_Allreduce/$engine 7"
        is "$(only imbalance <out)" 'main/step 7'
        is "$(total 'REALTIME (sec)' <out)" 24
    done
}

@test "threads that make no MPI call do not unbalance the others' code" {
    is "$(late_rank opal_progress {0,1}'.1 T worker 12' | hpc-overlay --agent mpi | only imbalance)" \
        'main/step 7'
}

@test "a function of that name outside MPI is no idleness, and the agent says that it found none" {
    timed_stream '0.0 T main/sched_yield 1' '0.0 T main/MPI_Send 1' |
        hpc-overlay --agent mpi 2>warnings >out
    is "$(total idleness <out)" 0
    contains "$(cat warnings)" 'found no time in a progress function'
}

@test "hpc-prof --agent-mpi writes both metrics of a real Open MPI run" {
    hpc-prof --foreign -M stats --agent-mpi -f xml -o db "$DATA/mpi-2020"
    hpc-read db >out
    is_close "$(total imbalance <out)" "$(total idleness <out)"
    # hpcprof-mpi finds the same once the functions have the names that it knows.
    is_close "$(total idleness <out)" 1.2 1e-3
}

@test "a rank that is 0.8 s late costs that much with Open MPI, and with an MPICH without symbols" {
    for run in late-{openmpi,mpich}-{c,fortran}; do
        is_close "$(hpc-overlay --agent mpi "$DATA/known/$run/run.ndjson.zst" | total imbalance)" 0.8 0.05
    done
}

@test "a launcher does not change the imbalance" {
    set -- --foreign --agent mpi "$DATA/mpi-2020"
    is "$(hpc-load --launcher 'xargs -n 1' --shards 3 "$@" | hpc-report -m imbalance --by line)" \
        "$(hpc-load "$@" | hpc-report -m imbalance --by line)"
}

@test "a shard and a sum of threads are refused" {
    hpc-read --shard 0/2 "$DATA/mpi-2020" | hpc-merge >part
    fails_with 1 'compares all ranks' hpc-overlay --foreign --agent mpi part
    hpc-read "$DATA/experiment/bytes-2020-pruned" >sums
    fails_with 1 'only their sum' hpc-overlay --agent mpi sums
}

@test "--agent pthread splits cpu-clock" {
    printf '%s\n' 'app 1 1.0: 5 cpu-clock:' '	10 main (/app)' '' \
        'app 1 2.0: 7 cpu-clock:' '	20 pthread_mutex_lock (/lib/libpthread.so.0)' '	10 main (/app)' >perf.txt
    hpc-read perf.txt | hpc-merge | hpc-overlay --foreign --agent pthread >out
    is "$(total 'work (nsec)' <out) $(total overhead <out)" '5 7'
}
