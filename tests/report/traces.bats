#!/usr/bin/env bats
# hpc-report --timeline and --blame.

load ../lib/helpers
load ../lib/known

# traced_run LINE...: tests/lib/timelines.py gives the notation.
traced_run() {
    printf '%s\n' "$@" | "$ROOT/tests/lib/timelines.py" write
}

# lanes OPTION...: only the picture, with "/" between its lines.
lanes() {
    hpc-report --timeline "$@" | grep '^r[au]n' | paste -sd /
}

# blame OPTION...: "NAME SECONDS" for each row that has any.
blame() {
    hpc-report --blame --json "$@" | jq -r '[.rows[] | select(.exclusive > 0) | "\(.name) \(.exclusive)"] | join(", ")'
}

late_rank() {
    traced_run '0.0 0:setup 2:MPI_Barrier 10:main' '1.0 0:write 2:solve 5:memcpy 8:MPI_Barrier 10:main'
}

@test "the timeline has ranks down, time across, an axis and a legend" {
    late_rank >run
    is "$(hpc-report --timeline --bins 20 run)" "Main activity of 2 ranks from 0 to 10 s, in steps of 500 ms

rank 0  ####MMMMMMMMMMMMMMMM
rank 1  IIII############MMMM
seconds |0        |5

M MPI 50.0%   # compute 40.0%   I I/O 10.0%"
}

@test "--time shows a window, and --depth the functions" {
    late_rank >run
    is "$(lanes --bins 4 --time 6:10 run)" "rank 0  MMMM/rank 1  ##MM"
    is "$(lanes --bins 10 --depth 2 run)" "rank 0  CCAAAAAAAA/rank 1  CCBBBBBBAA"
    contains "$(hpc-report --timeline --depth 3 run)" "memcpy 15.0%"
    fails_with 1 "the traces end after 10 s" hpc-report --timeline --time 11: run
    fails_with 2 "FROM:TO" hpc-report --timeline --time 3:2 run
}

@test "ranks share lines to fit, and a single rank shows its threads" {
    mapfile -t lines < <(for rank in {0..99}; do echo "$rank.0 0:solve $((rank / 50 + 1)):MPI_Barrier 4:main"; done)
    traced_run "${lines[@]}" >run
    is "$(lanes --bins 4 -n 2 run)" "ranks 0-49  #MMM/ranks 50-99 ##MM"
    is "$(hpc-report --timeline run | awk 'length > 100 { wide++ } /^ranks/ { n++ } END { print n, wide + 0 }')" "25 0"
    is "$(hpc-report --timeline --bins 4 --csv run | wc -l)" 401
    traced_run '0.0 0:solve 2:main' '0.1 1:gomp_barrier_wait 2:main' >run
    is "$(lanes --bins 2 run)" "rank 0 thread 0 ##/rank 0 thread 1  o"
}

@test "a rank in MPI shows that, and not its waiting OpenMP threads" {
    traced_run '0.0 0:solve 1:MPI_Barrier 2:main' 0.{1,2}' 0:gomp_barrier_wait 2:main' >run
    is "$(lanes --bins 2 --across rank run)" "rank 0  oM"
}

@test "a gap in a wall-clock trace belongs to the late sample, and in a CPU trace is waiting" {
    traced_run '0.0 0:solve 1:gap 3:MPI_Barrier 4:main' >run
    is "$(lanes --bins 4 --across rank run)" "rank 0  #MMM"
    is "$(sed s/REALTIME/CPUTIME/ run | lanes --bins 4 --across rank)" "rank 0  #..M"
    traced_run '0.0 0:gap 2:solve 4:main' >run
    is "$(lanes --bins 4 --across rank run)" "rank 0    ##"
}

# measuring SECONDS < STREAM: its profiles have that much time, and state their traces' span of 10 s.
measuring() {
    jq -c --argjson seconds "$1" 'if .type == "value" then .value = $seconds
        elif .type == "trace" then . + {start: "1798761600000000000", "end": "1798761610000000000"}
        elif .type == "stream" then .version = 3 else . end'
}

@test "a gap that the wall-clock profile lacks is given to no sample" {
    traced_run '0.0 0:MPI_Barrier 1:gap 6:solve 7:gap 8:MPI_Barrier 10:main' | measuring 5 >run
    is "$(lanes --bins 10 --across rank run)" "rank 0  M     #MMM"
}

@test "a timeline of CPU time has the profile's running time, and shows what ran" {
    for part in 0.01 0.2; do # of a second, for which each sample is traced
        samples=$(awk -v part=$part 'BEGIN { for (i = 0; i < 40; i++) printf "%g:solve %g:gap ", i / 5, i / 5 + part * 0.99 }')
        traced_run "0.0 $samples 10:gap" | measuring 2 | sed s/REALTIME/CPUTIME/ >run
        is "$(lanes --bins 5 --across rank run)" "rank 0  ####."
        contains "$(hpc-report --timeline run)" ". waiting 80.0%   # compute 20.0%"
    done
}

@test "calls that are traced for their bytes are no samples of the clock" {
    traced_run '0.0 0:solve 2:write 8:solve 10:main' | measuring 10 | jq -c '
        if .type == "metric" then ., {type, name: "IO Bytes Written"}
        elif .type == "value" then ., . + {context: 5, metric: "IO Bytes Written"} else . end' >run
    is "$(lanes --bins 5 --across rank run)" "rank 0  #####"
    is "$(jq -c 'select(.metric != "IO Bytes Written")' run | lanes --bins 5 --across rank)" "rank 0  #III#"
}

@test "a trace that names a function by its entry blames the inlined code with its time" {
    traced_run '0.0 0:MPI_Barrier 8:main' '1.0 0:solve 8:main' | jq -c '
        if .type == "context" and .id == 9 then .,
            {type, id: 10, parent: 2, kind: "instruction", module: "/app", address: "0x10", role: "sample", relation: "enclosed"},
            {type, id: 11, parent: 2, kind: "function", name: "ocean", module: "/app", relation: "inlined"}
        elif .type == "trace" then .contexts[1] = 10
        elif .type == "value" then .context = 11 else . end' >run
    is "$(blame run)" "ocean 8"
}

@test "a rank that differs has a line of its own" {
    mapfile -t lines < <(for rank in {0..99}; do echo "$rank.0 0:solve $((rank == 77 ? 3 : 1)):MPI_Barrier 4:main"; done)
    traced_run "${lines[@]}" >run
    is "$(lanes --bins 4 -n 4 run)" "ranks 0-49  #MMM/ranks 50-76 #MMM/rank 77     ###M/ranks 78-99 #MMM"
    contains "$(hpc-report --timeline -n 2 run)" "1 of them"
}

@test "CSV gives the timeline's bins" {
    is "$(late_rank | hpc-report --timeline --bins 2 --csv)" "rank,last_rank,thread,start,end,name,seconds,percent
0,0,,0,5,MPI,3,60
0,0,,5,10,MPI,5,100
1,1,,0,5,compute,3,60
1,1,,5,10,compute,3,60"
}

@test "waiting in MPI is blamed on the working function, outside the C library" {
    late_rank >run
    is "$(blame run)" "solve 6, <all threads wait> 4"
    is "$(blame --by rank run)" "rank 1 6"
    contains "$(hpc-report --blame run)" "Total 10.000 s of WAITING"
}

@test "--blame keeps to a window, given by --time or by hpc-filter" {
    traced_run '0.0 0:MPI_Barrier 4:main' '1.0 0:setup 1:solve 4:main' >run
    is "$(blame --time 0.5:2 run)" "solve 1, setup 0.5"
    hpc-filter --time 0.5:2 run >window
    is "$(blame window)" "solve 1, setup 0.5"
}

@test "MPI_Finalize is waiting only while another thread works" {
    traced_run '0.0 0:MPI_Finalize 5:main' '1.0 0:solve 3:MPI_Finalize 5:main' >run
    is "$(blame run)" "solve 3"
}

@test "OpenMP threads wait for their process, and through it for the run" {
    traced_run '0.0 0:setup 1:MPI_Barrier 3:main' '0.1 0:gomp_barrier_wait 3:main' '1.0 0:solve 3:main' >run
    is "$(blame run)" "solve 4, setup 1"
}

@test "each run has its own clock, and waits only for itself" {
    traced_run '0.0 0:MPI_Barrier 2:main' >a
    mkdir other && (cd other && traced_run '0.0 100:solve 102:main') | sed 's,"path": ",&other/,' >b
    is "$(blame a b)" "<all threads wait> 2"
    is "$(lanes --bins 2 a b)" "run 1 rank 0 MM/run 2 rank 0 ##"
}

@test "timeline and blame equal the slow answers, on long traces and on shuffled ones" {
    "$ROOT/tests/lib/timelines.py" check 1 50
    "$ROOT/tests/lib/timelines.py" check 2 70000
    "$ROOT/tests/lib/timelines.py" check 3 70000 shuffled
}

@test "a database gives the timeline and the blame of its measurement" {
    hpc-prof --foreign -o db "$DATA/mpi-2024"
    is "$(lanes db)" "$(lanes --foreign "$DATA/mpi-2024")"
    is_close "$(hpc-report --blame --json db | jq .total)" \
        "$(hpc-report --blame --json --foreign "$DATA/mpi-2024" | jq .total)"
}

@test "a profile of several epochs has the elapsed time of its whole trace" {
    is "$(hpc-report --foreign --efficiency --json "$DATA/epochs-2020" | jq .elapsed)" 0.339589
}

@test "a thread whose trace has no record has no lane, as in a database" {
    cp -r "$DATA/threads-2024" m
    truncate -s 32 m/*-000000-001-*.hpctrace
    hpc-prof --foreign -o db m
    is "$(lanes --foreign m)" "$(lanes db)"
    lacks "$(lanes db)" "thread 1"
}

@test "without traces, both say how to get them" {
    fails_with 1 "hpcrun -t" hpc-report --foreign --timeline "$DATA/bytes-2024"
    fails_with 1 "hpcrun -t" hpc-report --foreign --blame "$DATA/bytes-2024"
}

@test "the blame names the late function of real runs, with 90 % of the waiting" {
    for case in "$DATA"/known/{late,serial}-*; do
        top=$(known "${case##*/}" | hpc-report --blame --json | jq -r '.rows[0] | "\(.name) \(.exclusive_percent >= 90)"')
        [[ $top =~ (refine|assemble)_?\ true$ ]] || is "$case: $top" "the late function"
    done
}
