#!/usr/bin/env bats
# hpc-report: what matched MPI calls answer exactly

load ../lib/helpers
load ../lib/otf2

@test "--messages gives each pair of world ranks, by bytes" {
    is "$(hpc-report --messages --csv "$TRACE" | cut -d , -f 1-5)" "sender,receiver,messages,mean_bytes,bytes
2,3,5,1048576,5242880
0,1,5,1000,5000
3,1,5,64,320"
    is "$(hpc-report --messages --json -n 1 "$TRACE" | jq -c '[.messages, .bytes, (.rows | length)]')" "[15,5248200,1]"
    contains "$(hpc-report --messages "$TRACE")" "15 messages with 5248200 bytes between 3 pairs of ranks"
    contains "$(hpc-report --messages "$TRACE" | tr -s ' ')" " 0 1 5 1000 5000 0.1%"
}

@test "--messages adds up a rank's threads, and refuses a run that has none" {
    trace "0: 0 +main +MPI_Send send:1:0:0:100 - 1 -" "0.1: 0 +MPI_Send send:1:1:0:300 1 -" "1: 0 +main 1 -"
    is "$(hpc-report -q --messages --csv t | tail -n +2)" "0,1,2,200,400,100"
    fails_with 1 "records no point-to-point messages" hpc-report --messages --foreign "$DATA/mpi-2024"
}
