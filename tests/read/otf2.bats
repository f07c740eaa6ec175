#!/usr/bin/env bats
# hpc-read: the regions, threads and files of OTF2 traces

load ../lib/helpers
load ../lib/paths
load ../lib/otf2

# costs METRIC < STREAM
costs() {
    hpc-cat --json | jq -c --arg metric "$1" 'select(.type != "value" or .metric == $metric)' | paths
}

@test "each call path gets its own time and its visits, and time outside all regions counts" {
    trace no-mpi "0: 0 +main 1 +solve 3 - +solve 4 +kernel 8 - - 9 - 10 +exit 11 -"
    is "$(hpc-read t | costs 'time (sec)')" "main thread 1, main thread/exit 1, main thread/main 2, \
main thread/main/solve 3, main thread/main/solve/kernel 4"
    is "$(values visits)" "0 exit visits 1, 0 kernel visits 1, 0 main visits 1, 0 solve visits 2"
    is "$(hpc-read t | hpc-cat --json | jq -c 'select(.type == "profile") | [.ranked, .role, .host, .metrics]')" \
        '[false,"main","node1",["time (sec)","visits"]]'
}

@test "an anchor of any name, or its directory, is a trace; a profile beside it comes first" {
    trace "0: 0 +main 1 -"
    mv t/traces t/log && mv t/traces.def t/log.def && mv t/traces.otf2 t/log.otf2
    is "$(values ^time t/log.otf2)" "0 main time 1"
    is "$(values ^time t)" "0 main time 1"
    cp -r "$TRACE" both && python3 -m cubex both/profile.cubex
    is "$(hpc-read both 2>warning | total 'time (sec)')" 25
    contains "$(cat warning)" "there is also a trace; for wait states, name traces.otf2"
}

@test "a worker's regions lie below the fork, and it is idle between its teams" {
    # shellcheck disable=SC2016 # the dollar is part of the name
    trace '0: 0 +main +first 1 fork team +!$omp_parallel 3 - - +second 5 fork team +!$omp_parallel 6 - - -' \
        '0.1: 1 team +!$omp_parallel 2 +!$omp_barrier 3 - - 5 team +!$omp_parallel 6 -'
    # shellcheck disable=SC2016
    is "$(hpc-filter --thread 1 t | costs 'time (sec)' | sed 's|main thread/main/||g')" \
        'first/!$omp_parallel 1, first/!$omp_parallel/!$omp_barrier 1, second/!$omp_parallel 1'
    is "$(hpc-report --by activity --csv t | grep -c '^OpenMP,.*,1,')" 1
}

@test "a kernel lies below the call that launched it, and a copy has its bytes" {
    trace "0: 0 +main +step +cuLaunchKernel site:77 1 - - 9 -" \
        "0.gpu: 1 copy_in:4096 2 copied +_Z6kernelPf site:77 5 -"
    is "$(hpc-read t | costs 'GKER (sec)')" "main thread/main/step/cuLaunchKernel/<gpu kernel>/kernel(float*) 3"
    is "$(hpc-read t | total 'GXCOPY:H2D (B)')" 4096
    is "$(hpc-read t | hpc-cat --json | jq -c 'select(.role == "gpu-stream") | [.rank, .device]')" "[0,1]"
}

@test "a counter's gain goes to the region that the thread was in" {
    trace "0: 0 cycles:50 +main 1 cycles:150 +solve 2 cycles:1150 - 3 cycles:1160 -"
    is "$(values PAPI)" "0 main PAPI_TOT_CYC 110, 0 solve PAPI_TOT_CYC 1000"
}

@test "a sample's call path holds until the next event" {
    trace "0: 0 sample:main/a 2 sample:main/b 3 unwound:main/b/MPI_Barrier 4 sample:main/b/MPI_Barrier/poll" \
        "0: 5 returned:main/b/MPI_Barrier 7 sample:main"
    is "$(values '^(time|visits)')" "0 MPI_Barrier time 2, 0 MPI_Barrier visits 1, 0 a time 2, 0 b time 3"
}

@test "the time in which the tracer writes its buffer is not the program's" {
    trace "0: 0 +main +solve 1 flush:4 +kernel 5 - - -"
    is "$(values ^time)" "0 TRACE BUFFER FLUSH time 3, 0 kernel time 1, 0 solve time 1"
}

@test "regions that are left open, or left twice, are counted and take no more than their share" {
    trace "0: 0 +main +outer +inner 1 -outer 2 -inner 3 +last 4 +end -end"
    is "$(values ^time)" "0 inner time 1, 0 last time 1, 0 main time 2"
    is "$(warnings)" "3 regions are never left; such a region ends with its caller or its thread
1 region is left without being open; that is ignored"
}

@test "EZTrace's own regions are no functions, and its MPI calls are told by name" {
    trace eztrace "0: 0 +Working 1 +MPI_Barrier 3 - 4 -"
    is "$(values ^time)" "0 MPI_Barrier time 2, 0 main thread time 2"
    is "$(hpc-read t | hpc-cat --json | jq -r 'select(.name == "MPI_Barrier") | .region')" mpi
}

@test "the stream holds the traces, whole across the chunks of both formats" {
    python3 -m otf2_files t 2 6000
    (($(stat -c %s t/traces/0.evt) > 1 << 20))
    hpc-read t -o whole.cct
    is "$(total visits <whole.cct)" 48006
    is_close "$(hpc-filter --time 0: whole.cct | total 'TRACED TIME (sec)')" "$(total 'time (sec)' <whole.cct)"
    hpc-read -j 1 t | cmp - whole.cct
}

@test "more locations than may be open at once" {
    python3 -m otf2_files t 300 1
    is "$(ulimit -n 32 && hpc-read t | total visits)" 2100
}

@test "a trace becomes a database with traces" {
    hpc-prof -q -o database "$TRACE"
    is_close "$(hpc-read database | total 'mpi_latesender (sec)')" 0.703872975
    is "$(hpc-report --timeline --csv database | wc -l)" "$(hpc-report --timeline --csv "$TRACE" | wc -l)"
}

@test "a file that is cut or missing is named" {
    for file in traces.otf2 traces.def traces/1.def traces/2.evt; do
        for size in 19 -1 -4; do
            rm -rf t && cp -r "$TRACE" t && chmod -R u+w t
            [[ $file$size == traces.otf2-1 ]] && continue # the last byte says nothing
            truncate -s $size t/$file
            fails_with 1 "t/$file: the file is cut short" hpc-read t
        done
        rm t/$file
        [[ $file == traces.otf2 ]] || fails_with 1 "t/$file: No such file" hpc-read t
    done
}

@test "a damaged or foreign file is named, with the cause" {
    damage() {
        trace "0: 0 +main 1 +solve 2 - 3 -"
        printf '%b' "$3" | dd of="t/$1" bs=1 seek="$2" conv=notrunc status=none
    }
    damage traces/0.evt 40 '\x09'
    fails_with 1 "0.evt: event 2: damaged: an event refers to region 9, which is not defined" hpc-read t
    damage traces/0.evt 35 '\x01'
    fails_with 1 "0.evt: event 3: damaged: the time of an event is out of order" hpc-read t
    damage traces/0.evt 10 '\x09'
    fails_with 1 "0.evt: damaged: it does not hold the 9 events that it states" hpc-read t
    damage traces/0.evt 39 '\x20'
    fails_with 1 "0.evt: damaged; libotf2 says: " hpc-read t
    damage traces.def 19 '\x70'
    fails_with 1 "traces.def: damaged" hpc-read t
    damage traces.otf2 28 '\x02'
    fails_with 1 "traces.otf2: the trace is compressed or lies in SION containers" hpc-read t
    echo 'a font, perhaps' >font.otf2
    fails_with 1 "font.otf2: not the anchor file of an OTF2 trace" hpc-read font.otf2
    cp "$TRACE/traces.otf2" anchor
    fails_with 1 "anchor: the name of an OTF2 anchor file must end in .otf2" hpc-read anchor
}
