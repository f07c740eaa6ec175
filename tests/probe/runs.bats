#!/usr/bin/env bats
# libhpcprobe when a directory is used again: what goes, and what must stay.

load ../lib/helpers
load ../lib/probe

setup_file() {
    build cc "$PROGRAMS/ranks" ranks.c -finstrument-functions
    build cc "$PROGRAMS/regions" regions.c
}

# job RANK_VARIABLE "RANK..." VARIABLE=VALUE...: each rank ends before the next one starts.
job() {
    local rank
    for rank in $2; do
        env "$1=$rank" "${@:3}" "$PROGRAMS/ranks"
    done
}

@test "a run on 2 ranks after one on 4 is read alone, under every launcher" {
    for launcher in OMPI_COMM_WORLD_RANK:OMPI_COMM_WORLD_SIZE PMIX_RANK:PMIX_NAMESPACE \
        PMI_RANK:PMI_SIZE MV2_COMM_WORLD_RANK:MV2_COMM_WORLD_SIZE PALS_RANKID:PALS_APID \
        ALPS_APP_PE:ALPS_APP_ID SLURM_PROCID:SLURM_NTASKS SLURM_PROCID:SLURM_STEP_ID; do
        job "${launcher%:*}" "3 0 2 1" "${launcher#*:}=4"
        is "$(files)" "profile.0.0.0 profile.1.0.0 profile.2.0.0 profile.3.0.0"
        job "${launcher%:*}" "1 0" "${launcher#*:}=2"
        is "$(files)" "profile.0.0.0 profile.1.0.0"
    done
    is "$(hpc-read . | total CALLS)" $((2 * (10 + 2)))
}

@test "ranks that start together keep each other's files" {
    for size in 24 16; do
        seq 0 $((size - 1)) | xargs -P 0 -I {} env PMI_RANK={} PMI_SIZE=$size "$PROGRAMS/ranks" thread
    done
    is "$(files)" "$(printf '%s\n' profile.{0..15}.0.{0,1} | LC_ALL=C sort | paste -s -d ' ')"
}

@test "a rank that writes nothing is not filled in from the job before" {
    job SLURM_PROCID "0 1 2" SLURM_NTASKS=3 SLURM_JOB_ID=7 SLURM_STEP_ID=0
    job SLURM_PROCID "2 0" SLURM_NTASKS=3 SLURM_JOB_ID=7 SLURM_STEP_ID=1
    is "$(files)" "profile.0.0.0 profile.2.0.0"
}

@test "Slurm's variables may differ among the ranks of one mpirun" {
    job OMPI_COMM_WORLD_RANK 0 OMPI_COMM_WORLD_SIZE=2 SLURM_PROCID=0
    job OMPI_COMM_WORLD_RANK 1 OMPI_COMM_WORLD_SIZE=2 SLURM_PROCID=1 SLURM_STEP_ID=0
    is "$(files)" "profile.0.0.0 profile.1.0.0"
}

@test "a spawned job leaves its parent's files" {
    job PMI_RANK "0 1" PMI_SIZE=2
    job PMI_RANK 0 PMI_SIZE=1 PMI_SPAWNED=1
    is "$(files)" "profile.0.0.0 profile.0.1.0 profile.1.0.0"
}

@test "a lone process replaces any ranks, threads, children, contexts and events" {
    job PMI_RANK "1 2" PMI_SIZE=3
    "$PROGRAMS/ranks"
    is "$(files)" profile.0.0.0
    for earlier in "thread thread children=3" "node=4 thread" "context=0" context=5 nodes=3; do
        # shellcheck disable=SC2086
        "$PROGRAMS/ranks" $earlier
        "$PROGRAMS/ranks" thread
        is "$(files)" "profile.0.0.0 profile.0.0.1"
    done
    "$PROGRAMS/regions" aggregates
    "$PROGRAMS/ranks"
    is "$(files)" profile.0.0.0
}

@test "a program that runs twice within one job replaces its own rank's files" {
    export SLURM_JOB_ID=7
    SLURM_PROCID=0 "$PROGRAMS/ranks" thread children=20
    SLURM_PROCID=1 "$PROGRAMS/ranks" thread
    rm profile.0.0.0
    SLURM_PROCID=0 "$PROGRAMS/ranks"
    is "$(files)" "profile.0.0.0 profile.1.0.0 profile.1.0.1"
}

@test "ranks that a program forks go with it" {
    "$PROGRAMS/ranks" node=0 nodes=4
    "$PROGRAMS/ranks" node=0 nodes=2
    is "$(files)" "profile.0.0.0 profile.1.1.0 profile.2.1.0"
}

@test "ranks without a launcher keep each other's files, even if they set their nodes late" {
    for node in 1 0 2; do
        "$PROGRAMS/ranks" thread node=$node
    done
    is "$(files)" "$(echo profile.{0,1,2}.0.{0,1})"
}

@test "HPCPROBE_RUN makes one run of processes that are started by hand" {
    for nodes in "0 1 2 3" "5 4"; do
        start=${EPOCHREALTIME/[.,]/}
        for node in $nodes; do
            HPCPROBE_RUN=$start "$PROGRAMS/ranks" "node=$node"
        done
    done
    is "$(files)" "profile.4.0.0 profile.5.0.0"
}

@test "an earlier run is removed even if its host's clock was ahead" {
    job PMI_RANK 3 PMI_SIZE=4
    sed -i -E 's/(Timestamp<.name><value>)[0-9]/\19/' profile.3.0.0
    touch -d '1 hour ago' profile.3.0.0
    job PMI_RANK 0 PMI_SIZE=1
    is "$(files)" profile.0.0.0
}

@test "a user's files stay, even under the names of profiles" {
    "$PROGRAMS/ranks"
    for copy in profile.0.0.0.kept profile.0.0.0.1 profile.0.0. profile.0.0; do
        cp profile.0.0.0 $copy
    done
    mine=(profile.0.0.0 profile.0.1.2 profile.7.0.0 profile.ctab)
    echo mine | tee "${mine[@]}"
    "$PROGRAMS/ranks" thread thread
    is "$(files)" "profile.0.0 profile.0.0. profile.0.0.0 profile.0.0.0.1 profile.0.0.0.kept \
profile.0.1.2 profile.0.2.0 profile.0.2.1 profile.0.2.2 profile.7.0.0 profile.ctab"
    "$PROGRAMS/regions" aggregates
    is "$(cat "${mine[@]}" | uniq -c | xargs)" "4 mine"
}

@test "four times the children take four times the system calls" {
    without_sanitizers
    strace -o /dev/null true || skip "strace cannot trace here"
    for children in 25 100; do
        HPCPROBE_DIR=$children strace -f -o "calls.$children" -e trace=%file,getdents64 \
            "$PROGRAMS/ranks" children=$children
    done
    is "$(files 100)" "$(seq -f profile.0.%g.0 0 100 | LC_ALL=C sort | paste -s -d ' ')"
    at_least $((4 * $(grep -c '"' calls.25))) "$(grep -c '"' calls.100)"
}
