#!/usr/bin/env bats
# hpc-read: Score-P's .cubex; tests/lib/cubex.py describes the profile

load ../lib/helpers
load ../lib/paths

cubex() {
    python3 -m cubex "$@"
}

# costs METRIC [RANK THREAD] < STREAM
costs() {
    hpc-cat --json | jq -cn --arg metric "$1" --arg who "${2:-}" '
        foreach inputs as $r (null; if $r.type == "profile" then "\($r.rank).\($r.thread)" else . end;
            select($r.type != "value" or ($r.metric == $metric and ($who == "" or . == $who))) | $r)' | paths
}

# repack COMMAND...: runs the command among the members of profile.cubex.
repack() {
    rm -rf members && mkdir members && cubex profile.cubex
    (cd members && tar -xf ../profile.cubex && "$@" && tar -cf ../profile.cubex ./*)
}

@test "an inclusive metric gives each call path its own cost" {
    cubex profile.cubex
    is "$(hpc-read . | costs 'time (sec)')" \
        "main 2, main/MPI_Barrier 0.5, main/solve<int> 5, main/solve<int>/kernel 17.5"
    is "$(hpc-read . | costs 'time (sec)' 0.1)" "main/solve<int>/kernel 8"
}

@test "visits count calls, bytes have their unit, and a metric without data is absent" {
    cubex profile.cubex
    is "$(hpc-read . | costs visits 1.0)" "main 1, main/MPI_Barrier 1, main/solve<int> 2, main/solve<int>/kernel 20"
    is "$(hpc-read . | costs 'sent (B)')" "main/MPI_Barrier 128"
    is "$(hpc-read --json . | jq -r 'select(.type == "metric") | "\(.name) \(.measures) \(.combine)"' | paste -sd ,)" \
        "visits calls null,time (sec) wall-time null,min_time (sec) time min,sent (B) bytes null"
}

@test "a path that a thread never visited has no least time" {
    cubex profile.cubex
    is "$(hpc-read . | costs 'min_time (sec)' 0.1)" "main/solve<int>/kernel 0.5"
}

@test "locations give ranks, threads and hosts, and regions give files or libraries" {
    cubex run.cubex
    is "$(hpc-read --list run.cubex | cut -f 2-5 | tr '\t' ' ' | paste -sd ,)" "cubex 0 0 n0,cubex 0 1 n0,cubex 1 0 n1"
    is "$(hpc-read --json run.cubex | jq -r 'select(.type == "context") | "\(.file):\(.line) \(.module)"' | paste -sd ,)" \
        "/app/a.c:3 null,/app/a.c:20 null,k.c:7 null,null:null MPI"
}

@test "byte order, compression, a dense index and wrong tar checksums change nothing" {
    cubex a.cubex
    hpc-read --json a.cubex >expected
    for words in big zlib "big zlib" gzip dense checksums; do
        # shellcheck disable=SC2086 # several words
        cubex a.cubex $words
        hpc-read --json a.cubex | diff - expected
    done
}

@test "a profile is known by its contents, and two in one directory are two runs" {
    cubex first.bin
    cubex second.cubex
    is "$(hpc-read --json first.bin second.cubex | jq -r 'select(.type == "profile").run' | uniq | wc -l)" 2
    is "$(hpc-read first.bin second.cubex | total 'time (sec)')" 50
}

@test "metrics that are no single number are named, and GPU streams are no threads" {
    cubex profile.cubex odd
    hpc-read --json . >stream 2>warnings
    contains "$(cat warnings)" "metric 'bins' is left out: it is of the type HISTOGRAM(2)"
    contains "$(cat warnings)" "metric 'rate' is left out"
    is "$(jq -r 'select(.thread == 501).tuple[-1].kind' stream)" GPUSTREAM
}

@test "a profile converts to meta.db with its costs" {
    cubex profile.cubex
    hpc-prof -f metadb -o out profile.cubex
    is "$(hpc-read out | costs 'time (sec)')" "$(hpc-read profile.cubex | costs 'time (sec)')"
}

@test "a file that is cut anywhere before its end is an error" {
    cubex whole.cubex
    end=$(grep -abo '</cube>' whole.cubex | cut -d : -f 1)
    for size in 0 100 512 600 1024 2048 4096 "$end"; do
        head -c "$size" whole.cubex >cut.cubex
        fails_with 1 "cut.cubex: cut short" hpc-read cut.cubex
    done
}

@test "missing or damaged members are named" {
    repack rm 1.index
    fails_with 1 "metric 'time': its index is missing or damaged" hpc-read .
    repack rm 0.data
    fails_with 1 "metric 'visits': its data is missing or damaged" hpc-read .
    repack truncate -s -8 1.data
    fails_with 1 "its data is not the size of 4 call paths on 3 threads" hpc-read .
    repack rm anchor.xml
    fails_with 1 "it has no anchor.xml" hpc-read .
    repack sed -i 's/calleeId="12"/calleeId="77"/' anchor.xml
    fails_with 1 "region 77 has not been defined" hpc-read .
    repack sed -i 's/location Id="2"/location Id="1"/' anchor.xml
    fails_with 1 "the locations are not numbered" hpc-read .
    repack sed -i '/<cnode id="6"/,+1d' anchor.xml
    fails_with 1 "its index is missing or damaged" hpc-read .
}

MADE=$ROOT/tests/data/score-p

@test "Scalasca's idle threads are no part of the time" {
    is "$(hpc-report --json "$MADE/idle-threads.cubex" | jq -c '[.total, .parallel_efficiency, .functions[1].name, .functions[1].exclusive] | map(round? // .)')" \
        '[22,55,"setup",6]'
}

@test "a location that sums threads gives its rank's cost, and no elapsed time" {
    is "$(hpc-report --json "$MADE/thread-sum.cubex" | jq -c '[.total, .ranks, .elapsed, .parallel_efficiency]')" "[146,2,null,null]"
    is "$(hpc-report --json --by rank "$MADE/thread-sum.cubex" | jq -c '[.rows[].exclusive]')" "[73,73]"
    fails_with 1 "cost of each thread cannot be known" hpc-report --by thread "$MADE/thread-sum.cubex"
}

@test "a construct's kind does not follow from the name of its file" {
    is "$(hpc-report --json "$MADE/region-names.cubex" | jq -c '[.activities[] | .name, .exclusive]')" '["compute",16,"OpenMP",4]'
}

@test "GPU streams run beside the host, and their kernels are the GPU's operations" {
    is "$(hpc-report --json "$MADE/cuda.cubex" | jq -c '[.total, (.activities[0], .gpu[0] | .name, .exclusive)]')" '[10,"GPU",9,"axpy",2]'
    is "$(hpc-read "$MADE/cuda.cubex" | total 'GPU idle (sec)')" 8
}

@test "a spare row is passed over, and a directory may have a file of another name" {
    cp "$MADE/spare-row.cubex" scout.cubex
    is "$(hpc-read . | total 'time (sec)') $(hpc-read . | total 'mpi_latesender (sec)')" "5 2"
    cubex summary.cubex
    is "$(hpc-read . | total 'time (sec)')" 25
}
