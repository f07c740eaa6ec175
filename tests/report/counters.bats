#!/usr/bin/env bats
# Runs with several metrics: ratios of hardware counters, patterns for -m, and units.

load ../lib/helpers
load ../lib/reports

@test "perf's and PAPI's counters give instructions per cycle and miss rates" {
    for names in "cycles:u instructions:u cache-misses:u cache-references:u cache" \
        "perf::CYCLES perf::INSTRUCTIONS perf::LLC-LOAD-MISSES perf::LLC-LOADS llc" \
        "PAPI_TOT_CYC PAPI_TOT_INS PAPI_L2_DCM PAPI_L2_DCA l2"; do
        read -r cycles instructions misses accesses key <<<"$names"
        stream_of "0.0 $cycles f 800" "0.0 $instructions f 400" "0.0 $misses f 30" "0.0 $accesses f 120" \
            "0.0 $cycles f/g 200" "0.0 $instructions f/g 600" >run
        is "$(rows "\\(.name) \\(.ipc) \\(.${key}_miss_percent)" hpc-report --by function run)" "f 0.5 25, g 3 null"
        is "$(rows '\(.name) \(.ipc)' hpc-report --tree run)" "f 1, g 3"
        contains "$(squeezed hpc-report run)" "800 80.0% 1000 0.50 25.0% f"
    done
}

@test "misses without their accesses are per thousand instructions" {
    timed REALTIME '0.0 t f 1' '0.0 instructions f 4000' '0.0 branch-misses f 10' >run
    is "$(rows '\(.branch_mpki) \(.ipc)' hpc-report --by function run)" "2.5 null"
    contains "$(hpc-report run)" "Branch MPKI"
}

@test "there is no ratio of few samples, above 100 %, of other modes, or of other threads" {
    stream_of '0.0 cycles f 9900' '0.0 instructions f 9900' '0.0 cycles g 100' '0.0 instructions g 900' |
        edited 'if .type == "metric" then .period = 100 else . end' >run
    is "$(rows '\(.name) \(.ipc)' hpc-report --by function run)" "f 1, g null"
    lacks "$(stream_of '0.0 cache-misses f 9' '0.0 cache-references f 8' | hpc-report)" "Cache miss"
    lacks "$(stream_of '0.0 cycles f 9' '0.0 instructions:u f 9' | hpc-report)" IPC
    lacks "$(stream_of '0.0 cycles f 9' '0.0 instructions f 9' '1.0 cycles f 9' | hpc-report)" IPC
}

@test "a pattern for -m gives the metrics that have cost" {
    stream_of '0.0 GINS f 9' '0.0 GINS:STL_ANY f 5' '0.0 GINS:STL_SYNC - 0' '0.0 GINS:STL_MEM f 4' >run
    contains "$(squeezed hpc-report -m 'gins:stl*' run)" "GINS:STL_ANY GINS:STL_MEM Function"
    is "$(hpc-report -m GINS:STL_MEM -m 'GINS*' --json run | jq -c .totals)" '{"GINS:STL_MEM":4,"GINS":9,"GINS:STL_ANY":5}'
    is "$(hpc-export -f folded -m '*MEM' run)" "f 4"
    is "$(hpc-filter --metric '*STL_?N?' run | paths)" "f 5"
    fails_with 1 "could be 'GINS:STL_ANY', 'GINS:STL_MEM'" hpc-export -f folded -m 'GINS:*' run
    fails_with 1 "no metric '*SYNC' has cost" hpc-report -m '*SYNC' run
}

@test "an unknown metric's message lists the nearest names that have cost" {
    stream_of 0.0\ M{1..20}' f 1' '0.0 GINS:STL_MEN - 0' '0.0 GINS:STL_MEM f 1' '0.0 GINS:STL_ANY f 1' >run
    fails_with 1 "the nearest are 'GINS:STL_MEM', 'GINS:STL_ANY', 'M1'," hpc-report -m stl_mme run
}

@test "CSV says its unit" {
    for case in "cpu-clock ns" "cycles count" "bytes B"; do
        is "$(stream_of "0.0 ${case% *} f 1" | hpc-report --csv | awk -F, '{ print $NF }' | paste -sd ' ')" "unit ${case#* }"
    done
    is "$(timed REALTIME '0.0 t f 1' | hpc-report --csv --tree | tail -n 1 | grep -o '[^,]*$')" s
}

@test "--tree and --callers give a tree for each rank" {
    stream_of '0.0 t main/f 1' '0.0 t main/g 2' '1.0 t main/f 3' '1.1 t main/f 4' >run
    is "$(rows '\(.rank) \(.depth) \(.name) \(.inclusive)' hpc-report --tree --by rank run)" \
        "0 0 main 3, 0 1 f 1, 0 1 g 2, 1 0 main 7, 1 1 f 7"
    is "$(rows '\(.rank).\(.thread) \(.name)' hpc-report --callers '^g$' --by thread run)" "0.0 g, 0.0 main"
    fails_with 2 "--by takes rank or thread" hpc-report --tree --by loop run
}

@test "--source -n ranks lines with their library calls, and takes several metrics" {
    seq -f 'text %g' 30 >a.c
    stream_of '0.0 t main/:5 2' '0.0 t main/:15/__pow_fma 6' '0.0 t main/:25/f/:26 1' '0.0 b main/:15/__pow_fma 70' >run
    is "$(rows '\(.line) \(.exclusive) \(.["inclusive:b"])' hpc-report --source a.c -n 1 -m t -m b run)" "15 0 70"
    is "$(rows '\(.line)' hpc-report --source a.c -n 1 --as-measured run)" 5
    listing=$(squeezed hpc-report --source a.c -n 1 -m t -m b run)
    contains "$listing" "Excl. Incl. b Line a.c"
    contains "$listing" "6 70 100% 15 text 15"
    lacks "$listing" "text 5"
}

@test "missing ranks are named" {
    stream_of '1.0 t f 1' '2.0 t f 1' '4.0 t f 1' >run
    contains "$(hpc-report run)" "The input lacks rank 0 and 1 more, so all figures are of the other ranks"
    is "$(hpc-report --json run | jq .missing_ranks)" 2
    lacks "$(hpc-filter --rank 4 run | hpc-report)" lacks
    lacks "$(stream_of '0.0 t f 1' '1.0 b f 1' '2.0 t f 1' | hpc-report)" lacks
}

@test "a screen has nothing of a run that did not measure its metric" {
    timed CPUTIME '0.0 t f 2' | edited 'if .type == "profile" then .run = "a" else . end' >a
    timed REALTIME '0.0 t f 9' '0.0 b f 1' '1.0 t f 1' '1.0 t MPI_Barrier 8' >b
    timed REALTIME '0.0 t f 5' | edited 'if .type == "profile" then .run = "c" else . end' >c
    is "$(hpc-report --json a b | jq -c '[.total, .elapsed, .findings]')" "[2,null,[]]"
    is "$(hpc-report -m b --json b c | jq .elapsed)" 9
}

@test "cycles tell of a Python without its frames, as a time does" {
    stream_of '0.0 cycles:P _PyEval_EvalFrameDefault 4e9' | renamed app /usr/bin/python3.12 >run
    is "$(hpc-report --json run | jq -r '.findings[].rule')" python-frames
}
