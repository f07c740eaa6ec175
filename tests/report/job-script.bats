#!/usr/bin/env bats
# hpcrun measures the shell and the commands of a job script too. They must not pass for the program.

load ../lib/helpers
load ../lib/reports

# job LINE...: as timed_stream. A thread from 10 on is a process, and _bin_sh is code of /bin/sh.
job() {
    timed_stream "$@" | edited '
        if .type == "profile" and .thread >= 10 then .pid = .thread | .thread = 0 | .program = "p\(.pid)"
        elif .type == "profile" then .pid = 1
        elif .type == "context" and (.name | startswith("_bin_")) then .module = (.name | gsub("_"; "/"))
        else . end'
}

# summary OPTION... RUN
summary() {
    hpc-report -q --json "$@" | jq -c '[.total, .threads, .idle_threads, [.findings[].rule]]'
}

@test "a shell, its forks and a pipe's reader are left out, and are no I/O of the program" {
    job '0.10 T _bin_bash/wait4 8' '0.10 T _bin_bash 1' '0.11 T - 0' '0.0 T main/f 8' \
        '0.12 T _bin_tee/read 8' '1.10 T _bin_dash/read 9' '1.0 T main/f 8' >run
    is "$(summary run)" '[16,2,4,[]]'
    is "$(hpc-report --efficiency --json run | jq .parallel_efficiency)" 100
    is "$(rows '\(.inclusive) \(.state)' hpc-report --as-measured --by thread run)" \
        "9 idle, 9 idle, 8 , 8 idle, 8 , 0 idle"
}

@test "a database has no names of processes, and gives the same" {
    job '0.10 T _bin_bash/wait4 8' '0.11 T - 0' '0.0 T main/f 8' '0.12 T _bin_tee/read 8' |
        hpc-summarize | hpc-emitdb -q -d database
    is "$(summary database)" '[8,1,3,[]]'
}

@test "a command stays if it works hard, outlasts the program, or is the program" {
    job '0.0 T main/f 8' '0.10 T _bin_sed 3' '0.10 T _bin_sed/read 5' >works
    is "$(summary works | jq -c '.[:3]')" '[16,2,0]'
    job '0.0 T main/f 1' '0.10 T _bin_cat/read 8' >outlasts
    is "$(summary outlasts)" '[9,2,0,["io"]]'
    job '0.10 T _bin_grep/read 8' >alone
    is "$(summary alone)" '[8,1,0,["io"]]'
}

@test "a program that waits for its files stays, and so does a rank without samples" {
    job '0.10 T _bin_bash/wait4 9' '0.0 T main/load/read 8' '0.11 T main/f 1' >reads
    is "$(summary reads)" '[9,2,1,["io"]]'
    job '0.0 T main/f 8' '1.0 T - 0' >ranks
    is "$(summary ranks | jq -c '.[:3]')" '[8,2,0]'
}

@test "a parallel program is no command, whatever its name" {
    job '0.0 T _bin_sort/GOMP_parallel/region 8' '0.1 T gomp_thread_start/region 8' \
        '0.10 T _bin_tee/read 8' >threads
    contains "$(hpc-report threads)" "Left out 1 helper thread and joined 1 OpenMP worker"
    job '0.0 T _bin_sort 7' '0.0 T _bin_sort/MPI_Send 1' '0.10 T _bin_tee/read 8' >ranks
    is "$(summary ranks)" '[8,1,1,[]]'
}

@test "the shell of a series of programs stays, and gives the elapsed time" {
    job '0.10 T _bin_bash/wait4 10' '0.11 T main/f 6' '0.12 T main/g 4' '0.13 T _bin_tee/read 10' >run
    is "$(summary run)" '[20,3,1,[]]'
    contains "$(hpc-report run)" "Elapsed 10.0"
}

@test "a brief command does not hide that the program's threads are out of balance" {
    job '0.0 T main/setup 4' '0.0 T main/GOMP_parallel/main._omp_fn.0 4' '0.10 T _bin_mkdir 0.01' \
        '0.1 T gomp_thread_start/main._omp_fn.0 4' '0.1 T gomp_thread_start/gomp_barrier_wait 4' >run
    is "$(hpc-report -q --json run | jq -r '.findings[0].function')" setup
}
