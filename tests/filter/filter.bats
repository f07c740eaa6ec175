#!/usr/bin/env bats
# hpc-filter

load ../lib/helpers
load ../lib/known
load ../lib/paths

@test "--rank and --thread take lists and ranges" {
    stream_of '0.0 t f 1' '1.0 t f 2' '2.0 t f 4' '2.1 t f 8' '10.0 t f 16' >run
    is "$(hpc-filter --rank 0,2-3 run | total t)" 13
    is "$(hpc-filter --rank 2- --thread 0 run | total t)" 20
    is "$(hpc-filter --rank 0 --rank 1 run | total t)" 3
    for list in '' a 3-1 1,,2 -1; do
        fails_with 2 "not a list" hpc-filter --rank "$list" run
    done
}

@test "--exe keeps one program, before the merge too" {
    is "$(hpc-read "$DATA/serial-2024" "$DATA/bytes-2024" | hpc-filter --exe bytes --json |
        jq -r 'select(.type == "profile").program' | uniq)" bytes
}

@test "the contexts of dropped profiles go with them" {
    lacks "$(stream_of '0.0 t f 1' '1.0 t gone 2' | hpc-filter --rank 0 --json)" gone
}

@test "a selection that leaves nothing says so" {
    stream_of '0.0 t f 1' | hpc-filter --rank 7 -o none 2>message
    contains "$(cat message)" "no profile is left"
}

@test "--metric keeps a formula's operands, and refuses an unknown name" {
    overlaid bytes-2024 >run
    is "$(hpc-filter --metric 'Bytes Leaked' --json run | jq -r 'select(.type == "metric").name')" \
        $'Bytes Allocated\nBytes Freed\nBytes Leaked'
    is "$(hpc-filter --metric 'io bytes written' run | hpc-cat --check | grep total)" \
        $'total\tIO Bytes Written\t10000000'
    fails_with 1 "no metric 'nonsense'" hpc-filter --metric nonsense run
}

@test "--skip-idle drops threads that wait for 95 % of their time" {
    is "$(stream_of '0.0 TIME main/poll 94' '0.0 TIME main 6' '0.1 TIME run/epoll_wait 95' \
        '0.1 TIME run 5' | sed 's/"TIME"/"TIME (sec)"/' | hpc-filter --skip-idle | paths)" \
        "main 6, main/poll 94"
}

@test "--focus and --drop go by any function on the path" {
    stream_of '0.0 t main 1' '0.0 t main/a/x 2' '0.0 t main/b/x 4' '0.0 t main/:1/+b/y 8' >run
    is "$(hpc-filter --focus '^b$' run | paths)" "main/:1/+b/y 8, main/b/x 4"
    is "$(hpc-filter --drop '^x$' run | paths)" "main 1, main/:1/+b/y 8"
    is "$(hpc-filter --focus '^a$' --focus '^b$' --drop y run | paths)" "main/a/x 2, main/b/x 4"
    fails_with 2 "not a regular expression" hpc-filter --focus '(' run
}

@test "--elide gives cost and callees to the caller" {
    is "$(stream_of '0.0 t main/:1/wrap/@2/:3 1' '0.0 t main/:1/wrap/:4/work 2' '0.0 t main/:1/work 4' \
        '0.0 t wrap 8' | hpc-filter --elide wrap | paths)" "<elided> 8, main/:1 1, main/:1/work 6"
}

@test "--elide does not add a function's calls to its caller's" {
    for metric in CALLS RETCNT; do
        is "$(stream_of "0.0 $metric main 1" "0.0 $metric main/wrap 20" "0.0 $metric main/wrap/work 300" |
            hpc-filter --elide wrap | paths)" "main 1, main/work 300"
    done
}

@test "--fold-recursion folds direct and mutual recursion" {
    is "$(stream_of '0.0 t main/f/:1/f/:1/f/:2 1' '0.0 t main/f/:2 2' '0.0 t main/a/b/a/b/c 4' \
        '0.0 t main/b/c 8' | hpc-filter --fold-recursion | paths)" \
        "main/a/b/c 4, main/b/c 8, main/f/:2 3"
}

@test "reshaping keeps the cost and every trace record" {
    overlaid recursion-2024 >run
    hpc-trace-rewrite -d whole run >/dev/null
    for option in --fold-recursion --elide=. --drop=main; do
        rm -rf part
        hpc-filter "$option" run | hpc-trace-rewrite -d part 2>warnings >part.cct
        is "$(cat warnings)" ""
        is "$(stat -c %s part/*.hpctrace)" "$(stat -c %s whole/*.hpctrace)"
        [[ $option == --drop=* ]] ||
            is_close "$(total 'CPUTIME (sec)' <part.cct)" "$(total 'CPUTIME (sec)' <run)"
    done
}

@test "summaries are discarded" {
    lacks "$(stream_of '0.0 t f 1' | hpc-summarize | hpc-filter --rank 0 --json)" summar
}

# Two threads. The first starts the clock, runs f for 1 s and g for 2 s, and idles for 4 s.
traced_stream() {
    python3 - <<'END'
import struct
for name, records in ("a", [(0, 1), (1, 3), (3, 5), (7, 1)]), ("b", [(2, 3), (6, 1)]):
    with open(name + ".hpctrace", "wb") as file:
        file.write(b"HPCRUN-trace______01.01b" + bytes(8))
        for seconds, node in records:
            file.write(struct.pack(">QI", (1700000000 + seconds) * 10**9, node))
END
    stream_of '0.0 t f/:1 1' '0.0 t g/:2/+h/:3 1' '0.1 t f/:1 1' | jq -c '
        (select(.type == "profile" and .id == 1)
            | {type: "context", id: 7, parent: 0, kind: "placeholder", name: "<no activity>",
               address: "0x4e6f416374767479"}),
        .,
        (select(.type == "profile") | {type: "trace", profile: .id, ids: [1, 3, 5],
            contexts: [2, 6, 7], path: (["a", "b"][.id - 1] + ".hpctrace")})'
}

@test "--time charges functions for their time in the window, and lists idle time apart" {
    traced_stream >run
    is "$(hpc-filter --time 0.5:4 --thread 0 run | paths)" "<no activity> 1, f 0.5, g 2"
    is "$(hpc-filter --time : run | paths)" "<no activity> 4, f 1, g 6"
}

@test "--time counts from the start of the run, whichever threads are kept" {
    traced_stream >run
    is "$(hpc-filter --time :3 --thread 1 run | paths)" "g 1"
}

@test "--time refuses a run without traces and a backward window" {
    stream_of '0.0 t f 1' >run
    fails_with 1 "needs traces" hpc-filter --time 0:1 run
    fails_with 2 "FROM:TO" hpc-filter --time 2:1 run
}

@test "--fold-recursion does not take a namesake in another file for recursion" {
    stream_of '0.0 t init/between/other 1' | jq -c 'if .kind then
        .file = .name + ".c" | .name |= sub("other"; "init") else . end' >run
    is "$(hpc-filter --fold-recursion run | paths)" "init/between/init 1"
}

@test "--join-openmp moves workers below their callers, and keeps the order of the profiles" {
    stream_of '0.1 t gomp_thread_start/r/f 8' '0.0 t a/GOMP_parallel/r 3' '0.0 t b/GOMP_parallel/r 1' >run
    is "$(hpc-filter --join-openmp --thread 1 run | paths)" "a/GOMP_parallel/r/f 6, b/GOMP_parallel/r/f 2"
    is "$(hpc-filter --join-openmp --json run | jq 'select(.type == "profile").thread' | xargs)" "1 0"
}

@test "a database of joined workers has the report's figures and every trace record" {
    known serial-libgomp-c >run
    hpc-filter --join-openmp run | hpc-trace-rewrite -f tracedb -d db | hpc-emitdb -d db
    inclusive='.rows[] | select(.name == "solve").inclusive'
    is_close "$(hpc-report --as-measured --by function --json db | jq "$inclusive")" 1.6 0.01
    is_close "$(hpc-report --as-measured --by function --json run | jq "$inclusive")" 0.8 0.01
    is_close "$(hpc-filter --time : db | hpc-report --as-measured --by function --json | jq "$inclusive")" 1.6 0.02
}

@test "activity: selects by activity, and a parallel region is computation" {
    stream_of '0.0 t main/:1/MPI_Barrier/poll 1' '0.0 t main/:2/GOMP_parallel/r 2' \
        '0.0 t main/:2/GOMP_parallel/gomp_wait 4' '0.0 t main/:3/MPI_Send 8' >run
    is "$(hpc-filter --focus activity:MPI:collective run | paths)" "main/:1/MPI_Barrier/poll 1"
    is "$(hpc-filter --drop activity:openmp --drop activity:MPI run | paths)" "main/:2/GOMP_parallel/r 2"
    is "$(hpc-filter --elide activity:MPI --elide activity:OpenMP run | paths)" \
        "main/:1 1, main/:2 4, main/:2/r 2, main/:3 8"
    echo 'mine function ^r$' >rules
    is "$(hpc-filter --rules rules --focus activity:mine run | total t)" 2
    fails_with 2 "no activity 'mine'" hpc-filter --focus activity:mine run
}

@test "module: selects by the name of the file, or with a slash by its path" {
    stream_of '0.0 t main/:1/pow/exp 1' '0.0 t main/:2 2' '0.0 t module::f 4' | jq -c 'if .kind then
        .module = if .name | IN("pow", "exp") then "/lib/libm.so" else "/libm/app" end else . end' >run
    is "$(hpc-filter --elide module:libm run | paths)" "main/:1 1, main/:2 2, module::f 4"
    is "$(hpc-filter --drop module:^/lib/ run | total t)" 6
    is "$(hpc-filter --focus module::f run | total t)" 4
}

@test "ranks of a sum cannot be selected, and its helpers can be dropped" {
    overlaid mpi-2024 | hpc-cat --json | jq -c 'if .type == "profile" then .sum_of = 1 else . end' >run
    fails_with 1 "only sums" hpc-filter --rank 0 run
    is_close "$(hpc-filter --skip-idle run | total 'REALTIME (sec)')" 1.775 0.001
}
