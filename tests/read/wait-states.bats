#!/usr/bin/env bats
# hpc-read: what the MPI events of an OTF2 trace show

load ../lib/helpers
load ../lib/otf2

@test "waits equal Scalasca's in every call of every rank" {
    local waits='^mpi_(latesender|latereceiver|barrier_wait|wait_nxn|latebroadcast|earlyreduce|finalize_wait) '
    zstd -qd "$DATA/otf2/scout.cubex.zst" -o scout.cubex
    is "$(values "$waits" "$TRACE")" "$(values "$waits" scout.cubex)"
    contains "$(values "$waits" "$TRACE")" "1 MPI_Recv mpi_latesender 0.504924, 1 MPI_Wait mpi_latesender 0.198949"
    is "$(values ^critical_path "$TRACE" | grep -o '[1-3] work [^,]*')" \
        "$(values '^critical_path ' scout.cubex | grep -o '[1-3] work [^,]*')"
}

@test "a receive waits until the send is entered, and a send until the receive is" {
    trace "0: 0 +main 3 +MPI_Send send:1 4 - +MPI_Ssend send:1 7 - +MPI_Send send:1 8 - 10 -" \
        "1: 0 +main 1 +MPI_Recv 4 recv:0 - 6 +MPI_Recv 7 recv:0 - 9 +MPI_Recv recv:0 10 - -"
    is "$(values ^mpi_)" "0 MPI_Ssend mpi_latereceiver 2, 1 MPI_Recv mpi_latesender 2"
    is "$(warnings)" ""
}

@test "messages pair by tag and communicator, in the order of posting" {
    trace "comm 1 0" "0: 0 +main 1 +MPI_Send send:1:7 - 3 +MPI_Send send:1:7 - 6 +MPI_Send send:1 - 8 +MPI_Send send:0:0:2 - -" \
        "1: 0 +main +MPI_Irecv irecv:1 - +MPI_Irecv irecv:2 - +MPI_Wait 3 received:2:0:7 - +MPI_Test received:1:0:7 -" \
        "1: +MPI_Recv 8 recv:1:0:2 - +MPI_Recv recv:0 - -"
    is "$(values ^mpi_)" "1 MPI_Recv mpi_latesender 5, 1 MPI_Wait mpi_latesender 3"
}

@test "a call that completes several requests waits once, and a test never does" {
    trace "0: 0 +main +MPI_Irecv irecv:1 - +MPI_Irecv irecv:2 - +MPI_Isend isend:3:2 - +MPI_Waitall 5 sent:3" \
        "0: received:1:1 received:2:2 - +MPI_Irecv irecv:1 - +MPI_Test 7 received:1:1 - -" \
        "1: 0 +main 2 +MPI_Send send:0 - 6 +MPI_Send send:0 - -" \
        "2: 0 +main 3 +MPI_Send send:0 - 4 +MPI_Recv 5 recv:0 - -"
    is "$(values ^mpi_)" "0 MPI_Waitall mpi_latesender 3"
}

@test "each kind of collective has its own wait" {
    trace "0: 0 +main $(collective bcast 2 3) $(collective reduce 3 7) $(collective barrier 7 9) $(collective allreduce 12 12) -" \
        "1: 0 +main $(collective bcast 0 3) $(collective reduce 4 4) $(collective barrier 9 9) $(collective allreduce 9 12) -" \
        "2: 0 +main $(collective bcast 3 3) $(collective reduce 6 6) $(collective barrier 6 9) $(collective allreduce 11 12) -"
    is "$(values ^mpi_)" "0 MPI_Barrier mpi_barrier_wait 2, 0 MPI_Reduce mpi_earlyreduce 3, \
1 MPI_Allreduce mpi_wait_nxn 3, 1 MPI_Bcast mpi_latebroadcast 2, 2 MPI_Allreduce mpi_wait_nxn 1, 2 MPI_Barrier mpi_barrier_wait 3"
}

@test "nobody waits for a member that has nothing to send" {
    trace "0: 0 +main $(collective alltoallv 0 2) -" "1: 0 +main $(collective alltoallv 2 2) -" \
        "2: 0 +main $(collective alltoallv:0:0:0:0 5 5) -"
    is "$(values ^mpi_)" "0 MPI_Alltoallv mpi_wait_nxn 2"
    is "$(warnings)" ""
}

@test "a collective that does not block waits where it is completed" {
    trace "0: 0 +main +MPI_Iallreduce ibegin:1 - 1 +MPI_Wait 4 iend:1:allreduce - -" \
        "1: 0 +main 3 +MPI_Iallreduce ibegin:1 - +MPI_Wait 4 iend:1:allreduce - -"
    is "$(values ^mpi_)" "0 MPI_Wait mpi_wait_nxn 2"
}

@test "ranks are translated for oneself and between two groups, and threads may call MPI" {
    trace "comm 0 | 2 1" "0: 0 +main +MPI_Recv 2 recv:1:0:2 - +MPI_Send send:0:0:1 - +MPI_Recv recv:0:0:1 - -" \
        "1: 0 +main 9 -" "1.1: 0 +helper 2 +MPI_Send send:0:0:2 - -" "2: 0 +main 9 -"
    is "$(values '^(mpi|blame)_')" "0 MPI_Recv mpi_latesender 2, 1.1 helper blame_latesender 2"
    is "$(warnings)" ""
}

@test "a wait is blamed on what the late rank did more of, and passed on through those that waited" {
    trace "0: 0 +main +refine 3 - +solve 7 - +MPI_Send send:1 - -" \
        "1: 0 +main +solve 4 - +MPI_Recv 7 recv:0 - +pack 8 - +MPI_Send send:2 - -" \
        "2: 0 +main +solve 4 - +MPI_Recv 8 recv:1 - +output 9 - -"
    is "$(values ^mpi_)" "1 MPI_Recv mpi_latesender 3, 2 MPI_Recv mpi_latesender 4"
    is "$(values ^blame_)" "0 refine blame_latesender 6, 1 pack blame_latesender 1"
    is "$(values ^critical)" "0 refine critical_path 3, 0 solve critical_path 4, 1 pack critical_path 1, 2 output critical_path 1"
}

@test "ranks are compared since one last waited for the other, and not since any message" {
    trace "0: 0 +main +MPI_Isend isend:1:1 - +MPI_Wait sent:1 - +refine 2 - +solve 6 - +MPI_Send send:1 - -" \
        "1: 0 +main +solve 3 - +MPI_Recv recv:0 - +solve 4 - +MPI_Recv 6 recv:0 - -"
    is "$(values ^blame_)" "0 refine blame_latesender 2"
}

@test "blame adds up to the waits, over short stretches and long ones" {
    sum() {
        hpc-read t | hpc-cat --check | awk -v name="$1" '$1 == "total" && $2 ~ name { sum += $NF } END { print sum }'
    }
    python3 -m otf2_files t 5 300
    is_close "$(sum ^blame_)" "$(sum ^mpi_)" 1e-5
    trace "0: 0 +main $(for i in {1..300}; do echo -n "+a $i.25 - +b $((i + 1)) - "; done) +MPI_Send send:1 - -" \
        "1: 0 +main +a 76.25 - +MPI_Recv 301 recv:0 - -"
    is "$(values ^blame_)" "0 b blame_latesender 224.75"
}

@test "a rank that is done waits in MPI_Finalize for the last" {
    trace "0: 0 +main +work 1 - +MPI_Finalize 5 - -" "1: 0 +main +work 1 - +extra 4 - +MPI_Finalize 5 - -"
    is "$(values '^(mpi|blame)_')" "0 MPI_Finalize mpi_finalize_wait 3, 1 extra blame_finalize_wait 3"
}

@test "where much time goes to polling, no chain of waits is followed" {
    trace "0: 0 +main +MPI_Probe 2 - +MPI_Recv recv:1 - +MPI_Recv 3 recv:1 - -" \
        "1: 0 +main +work 2 - +MPI_Send send:0 - 3 +MPI_Send send:0 - -"
    is "$(values '^(mpi_|blame_|critical|replay)')" "0 MPI_Recv mpi_latesender 1"
    contains "$(warnings)" "33% of the time is in MPI calls that have no wait state"
}

@test "what has no partner is counted, and is no waiting" {
    trace "0: 0 +main +MPI_Recv 4 recv:1:9 - +MPI_Irecv irecv:1 - +MPI_Wait cancelled:1 - $(collective barrier 4 8) -" \
        "1: 0 +main 3 +MPI_Send send:0:8 - 8 -"
    is "$(values ^mpi_)" ""
    is "$(warnings)" "2 sends or receives have no partner; waiting there is not counted
1 collective lacks a member; waiting there is not counted"
}

@test "a receive is not paired with the send of one that EZTrace leaves out" {
    trace eztrace "0: 0 +Working $(collective barrier 0 1) +MPI_Sendrecv 2 - 5 +MPI_Send send:1 - -" \
        "1: 0 +Working $(collective barrier 0 1) +MPI_Recv 2 recv:0 - +MPI_Recv 5 recv:0 - +MPI_Irecv irecv:1 - -"
    is "$(values ^mpi_)" ""
    is "$(warnings)" "3 sends or receives have no partner; waiting there is not counted
2 MPI calls lack the record of their messages; waiting there is not counted"
}

@test "the tracer's offsets are applied, and clocks that still disagree are aligned" {
    local ranks=("0: 10 +main $(collective barrier 10 11) +MPI_Recv 13 recv:1 - -"
        "1: 15 +main $(collective barrier 16 16) 18 +MPI_Send send:0 - -")
    local waits="0 MPI_Barrier mpi_barrier_wait 1, 0 MPI_Recv mpi_latesender 2"
    trace "offset 1 -5" "${ranks[@]}"
    is "$(values ^mpi_): $(warnings)" "$waits: "
    trace "${ranks[@]}"
    is "$(values ^mpi_): $(warnings)" "$waits: aligned the ranks' clocks, which were up to 5 s apart"
}

@test "clocks that drift apart are aligned at both ends" {
    trace "0: 0 +main $(collective barrier 0.99 1) +MPI_Recv 501.06 recv:1 - $(collective barrier 1001.09 1001.1) -" \
        "1: 0 +main $(collective barrier 0.99 1) 501 +MPI_Send send:0 - $(collective barrier 1000.99 1001) -"
    is "$(values ^mpi_late)" "0 MPI_Recv mpi_latesender 500"
    lacks "$(warnings)" "before"
}

@test "a message that arrives before it is sent adds no waiting" {
    trace "offset 0 0" "0: 0 +main +MPI_Recv 1 recv:1 - 3 +MPI_Send send:1 - -" \
        "1: 0 +main 2 +MPI_Send send:0 - +MPI_Recv 2.5 recv:0 - +MPI_Recv 2.5 - -"
    is "$(values ^mpi_)" ""
    contains "$(warnings)" "2 messages arrive before they are sent"
}
