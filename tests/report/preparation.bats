#!/usr/bin/env bats
# What is done to a run before it is shown: helper threads go, and OpenMP workers are joined.

load ../lib/helpers
load ../lib/reports

TREE='\(.depth) \(.name) \(.inclusive)'

@test "helper threads are left out, one line says so, and --as-measured keeps them" {
    timed_stream '0.0 T main 2' '0.1 T loop/__GI___poll 19' '0.1 T loop 1' \
        '0.2 T loop/epoll_wait 16' '0.2 T loop 2' >run
    contains "$(hpc-report run)" "Total 20.000 s of REALTIME in 2 threads"
    contains "$(hpc-report run)" "Left out 1 helper thread (--as-measured undoes this)"
    is "$(hpc-report --json run | jq -c '[.idle_threads, .idle_percent]')" "[1,50]"
    contains "$(hpc-report --as-measured run)" "Total 40.000 s"
    lacks "$(hpc-report --as-measured run)" "Left out"
    is "$(rows '\(.thread) \(.state)' hpc-report --as-measured --by thread run)" "1 idle, 2 , 0 "
}

@test "neither a main thread nor a thread that polls within MPI is a helper" {
    timed_stream '0.0 T main/work 8' '1.0 T main/poll 7.9' '1.0 T main/MPI_Test 0.1' \
        '1.1 T receive/MPI_Recv/poll 8' >run
    is "$(rows '\(.name)' hpc-report --by thread --sort name run)" \
        "rank 0 thread 0, rank 1 thread 0, rank 1 thread 1"
    is "$(hpc-filter --skip-idle run | total 'REALTIME (sec)')" 24
}

@test "a thread that the timer never saw is a helper, unless it has other costs" {
    timed_stream '0.0 T main 1' '0.1 T - 0' '0.2 T - 0' '0.2 bytes f 5' >run
    is "$(rows '\(.thread)' hpc-report --by thread run)" "0, 2"
}

@test "a worker's cost goes below its own process's entrances, in proportion" {
    timed_stream '0.0 T main/a/GOMP_parallel/region 3' '0.0 T main/b/GOMP_parallel/region 1' \
        '0.1 T gomp_thread_start/region/f 8' '0.1 T gomp_thread_start/gomp_barrier_wait 5' \
        '1.0 T main/b/GOMP_parallel/region 1' '1.1 T gomp_thread_start/region 16' >run
    is "$(rows "$TREE" hpc-report --tree --depth 2 run)" \
        "0 main 29, 1 b 20, 1 a 9, 0 gomp_thread_start 5, 1 gomp_barrier_wait 5"
    contains "$(hpc-report run)" "Joined 2 OpenMP workers to the calling code"
    is "$(rows '\(.inclusive)' hpc-report --by thread --match '^a$' --sort name run)" "3, 6, 0, 0"
    own='[.rows[] | select(.exclusive > 0) | [.name, .exclusive]]'
    is "$(hpc-report --by function --json run | jq -c "$own")" \
        "$(hpc-report --by function --json --as-measured run | jq -c "$own")"
}

@test "workers are joined whatever the order of the profiles, and counts stay whole" {
    stream_of '0.1 t gomp_thread_start/region 5' '0.0 t a/GOMP_parallel/region 1' \
        '0.0 t b/GOMP_parallel/region 2' >run
    is "$(rows "$TREE" hpc-report --tree --depth 1 run)" "0 b 5, 0 a 3"
}

@test "a region that only a worker was seen in takes other processes' entrances, or stays" {
    stream_of '0.0 t main/GOMP_parallel/seen 1' '1.1 t gomp_thread_start/seen 2' \
        '1.1 t gomp_thread_start/unseen 4' >run
    is "$(rows "$TREE" hpc-report --tree --depth 1 run)" "0 gomp_thread_start 4, 0 main 3"
}

@test "exports for other tools hold what was measured" {
    timed_stream '0.0 T main/GOMP_parallel/r 1' '0.1 T gomp_thread_start/r 2' '0.2 T poll 4' >run
    is "$(hpc-export -f folded run | cut -d ' ' -f 1 | paste -sd ' ')" \
        "main;GOMP_parallel;r gomp_thread_start;r poll"
}
