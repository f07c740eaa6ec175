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

@test "a window of time has no messages, since their times are not kept" {
    hpc-filter --time 0:1 "$TRACE" -o window.cct
    fails_with 1 "records no point-to-point messages" hpc-report --messages window.cct
}

@test "--blame is that of the matched calls, and adds up to the wait states" {
    trace "0: 0 +main +work 2 - +MPI_Send send:1 - +other 5 - -" "1: 0 +main +MPI_Recv 3 recv:0 - +work 5 - -" \
        "2: 0 +main +innocent 5 - -"
    is "$(hpc-report --blame --by function,rank --json t | jq -c '[.total, (.rows[] | select(.exclusive > 0) | [.name, .rank])]')" \
        '[2,["work",0]]'
    lacks "$(hpc-report --blame t)" innocent
    lacks "$(hpc-report -m mpi_latesender t)" innocent
    is_close "$(hpc-report --blame --json "$TRACE" | jq .total)" 2.940859 1e-6
}

@test "--blame of a scout.cubex is Scalasca's delay, without any trace" {
    zstd -qd "$DATA/otf2/scout.cubex.zst" -o scout.cubex
    is "$(hpc-report --blame --json scout.cubex | jq -c '[(.total * 100 | round), .rows[0].name]')" '[294,"work"]'
    by_rank() {
        hpc-report --blame --by rank --json "$1" | jq -c '[.rows[] | [.rank, (.exclusive * 20 | round / 20)]]'
    }
    is "$(by_rank scout.cubex)" "[[3,1.3],[2,0.75],[0,0.5],[1,0.35]]"
    is "$(by_rank "$TRACE")" "[[3,1.2],[2,0.9],[0,0.5],[1,0.35]]"
}

@test "waiting for the tracer's flush is not blamed on the program" {
    trace "0: 0 +main +work 1 flush:4 - +MPI_Send send:1 - -" "1: 0 +main +work 1 - +MPI_Recv 4 recv:0 - -"
    is "$(hpc-report --blame --json t | jq -c '.rows[0] | [.name, .exclusive]')" '["TRACE BUFFER FLUSH",3]'
    is "$(hpc-report --json t | jq -c '[.findings[] | [.rule, (.text | split(":")[0])]]')" \
        '[["instrumentation","The tracer, and not the program, pauses in TRACE BUFFER FLUSH"]]'
}

@test "--efficiency tells serialisation from transfer by a replay" {
    replay() {
        hpc-report --efficiency --json "$1" | jq -c '[.serialisation, .transfer] | map(if . then . * 100 | round / 100 else . end)'
    }
    is "$(replay "$TRACE")" "[74.71,99.8]"
    trace "0: 0 +main +work 3 - +MPI_Send send:1 4 - +MPI_Recv 10 recv:1 - -" "1: 0 +main +MPI_Recv 5 recv:0 - +work 8 - +MPI_Send send:0 10 - -"
    is "$(replay t)" "[50,60]"
    contains "$(hpc-report --efficiency t | tr -s ' ')" "serialisation 50.0% 30.0%"
    contains "$(hpc-report --efficiency t | tr -s ' ')" "transfer 60.0% 40.0%"
    hpc-prof -q -o database t
    is "$(replay database)" "[50,60]"
    hpc-filter --time 0:5 t -o window.cct
    is "$(replay window.cct)" "[null,null]"
}
