#!/usr/bin/env bats
# hpc-scaling, and the efficiency of hpc-diff --scaling

load ../lib/helpers
load ../lib/reports

SIZES='\(.ranks) \(.threads) \(.elapsed) \(.speedup) \(.efficiency)'

# Work of 80 s is shared, set-up of 10 s is repeated, and each rank but the first adds 5 s of MPI.
make_study() {
    timed REALTIME '0.0 t main/work 80' '0.0 t main/setup 10' >r1
    timed REALTIME {0,1}'.0 t main/'{'work 40','setup 10','MPI_Bcast/spin 5'} >r2
    timed REALTIME {0,1,2,3}'.0 t main/'{'work 20','setup 10','MPI_Bcast/poll 15'} >r4
}

# functions TEMPLATE RUN...
functions() {
    hpc-scaling --json "${@:2}" | jq -r "[.functions[] | \"$1\"] | join(\", \")"
}

@test "sizes come in order, whatever that of the runs" {
    make_study
    is "$(rows "$SIZES" hpc-scaling r4 r1)" "1 1 90 1 100, 4 4 45 2 50"
    hpc-scaling r1 r2 r4 >report
    hpc-scaling r4 - r2 <r1 | cmp - report
    contains "$(tr -s ' ' <report)" "4 4 1 45.000 2.00 50.0%"
    contains "$(tr -s ' ' <report)" $'Threads MPI communication\n 1 1 -\n 2 2 90.9%\n 4 4 66.7%'
    contains "$(tr -s ' ' <report)" "4 4 180.000 66.7% 33.3%"
}

@test "the functions that lose most have their costs and exponents, and MPI its outermost call" {
    make_study
    is "$(functions '\(.name) \(.cost_1) \(.cost_2) \(.cost_4) \(.loss) \(.exponent * 100 | round)' r?)" \
        "MPI_Bcast 0 10 60 60 258, setup 10 20 40 30 100"
    is "$(hpc-scaling --csv --functions -n 1 r? | cut -d , -f 1,5)" $'name,loss\nMPI_Bcast,60'
}

@test "a serial section loses by its imbalance" {
    timed REALTIME '0.0 t main/serial 10' '0.0 t main/work 40' >r1
    timed REALTIME '0.0 t main/serial 10' {0,1}'.0 t main/work 20' '1.0 t main/MPI_Barrier 10' >r2
    is "$(functions '\(.name) \(.loss) \(.imbalance)' r?)" "MPI_Barrier 10 0, serial 10 10"
}

@test "weak scaling compares elapsed times, and costs for each thread" {
    timed REALTIME {0,1}'.0 t work 8' >r2
    timed REALTIME {0..7}'.0 t '{'work 8','MPI_Bcast 2'} >r8
    is "$(rows "$SIZES" hpc-scaling --weak r?)" "2 2 8 1 100, 8 8 10 3.2 80"
    is "$(functions '\(.name) \(.loss)' --weak r?)" "MPI_Bcast 2"
    contains "$(hpc-diff --scaling weak r2 r8)" "efficiency 80.0%"
    contains "$(hpc-diff --scaling strong r2 r8)" "efficiency 20.0%"
}

@test "runs of one size are repeats" {
    for seconds in 9 10 11; do timed REALTIME "0.0 t f $seconds" >a$seconds; done
    timed REALTIME 0.{0,1}' t f 5' >b
    is "$(hpc-scaling --csv a9 b a1? | cut -d , -f 1-8)" \
        "ranks,threads,runs,elapsed,elapsed_stddev,speedup,speedup_stddev,efficiency
1,1,3,10,1,1,0.1,100
1,2,1,5,,2,,100"
}

@test "CPU time gives no speed-up and no efficiency" {
    timed CPUTIME '0.0 t f 8' >a
    timed CPUTIME 0.{0..7}' t f 1' >b
    is "$(rows "$SIZES \(.load_balance)" hpc-scaling -q a b)" \
        "1 1 null null null 100, 1 8 null null null 100"
    contains "$(hpc-scaling a b)" "use hpcrun -e REALTIME"
    fails_with 1 "a: no elapsed time" hpc-scaling --svg -o plot.svg a b
    [[ ! -e plot.svg ]]
    is "$(hpc-diff --scaling strong --json a b | jq .efficiency)" null
    contains "$(hpc-diff --scaling strong a b)" "Efficiency unknown: no elapsed time; use hpcrun"
}

@test "helpers, idle threads and a main thread that only waits add nothing to the size" {
    timed REALTIME '0.0 t main/setup 2' '0.0 t main/pthread_join 10' 0.{1,2}' t work 10' \
        '0.3 t poll 12' '0.4 t log 0.1' >pool
    is "$(rows '\(.threads) \(.elapsed)' hpc-scaling pool)" "2 12"
}

@test "real runs have the speed-ups of their own clocks" {
    tar -xf "$DATA/repeats/scaling.tar.zst"
    for kind in threads ranks; do
        is_close "$(hpc-scaling --json "$kind"-* | jq '.rows[1].speedup')" \
            "$(awk -v kind=$kind '$1 == kind { sum[$2] += $3 } END { print sum[1] / sum[2] }' clocks)" 0.05
    done
    is "$(rows '\(.ranks) \(.threads) \(.runs)' hpc-scaling ranks-* threads-2*)" "1 1 3, 1 2 3, 2 2 3"
    contains "$(functions '\(.name)' threads-*)" "<OpenMP runtime>, pow, norm"
}

@test "the plot has the ideal line, the points where they belong, and error bars for repeats" {
    make_study
    timed REALTIME {0,1}'.0 t main/work 65' >r2b
    hpc-scaling --svg r* >plot.svg
    python3 - <<'END'
import re
import xml.etree.ElementTree as tree

root = tree.parse("plot.svg").getroot()
def heights(kind):
    return [[float(y) for y in re.findall(r"[ML][\d.]+ ([\d.]+)", e.get("d"))] for e in root if e.get("class") == kind]
ideal, measured = heights("ideal")[0], heights("measured")[0]
speedups = [round(1 + 3 * (y - ideal[0]) / (ideal[1] - ideal[0]), 2) for y in measured]
assert speedups == [1, 1.5, 2], speedups
assert len(heights("error-bar")) == 2
assert {"Ranks", "Speed-up", "Ideal"} <= set(root.itertext())
END
}

@test "the plot labels its first and last size, and has no point on its legend" {
    for ranks in 8 27 64 125 216 343 512; do
        mapfile -t threads < <(seq -f '%g.0 t main 1' 0 $((ranks - 1)))
        timed REALTIME "${threads[@]}" >r$ranks
    done
    hpc-scaling --weak --svg r* >many.svg
    hpc-scaling --weak --svg r8 >one.svg
    python3 - <<'END'
import re
import xml.etree.ElementTree as tree

for path, sizes in ("many.svg", ["8", "27", "64", "125", "216", "343", "512"]), ("one.svg", ["8"]):
    root = tree.parse(path).getroot()
    assert [e.text for e in root if e.get("text-anchor") == "middle" and e.text.isdigit()] == 2 * sizes
    legend = min(float(e.get("y")) for e in root if e.get("text-anchor") == "start")
    points = [float(y) for e in root if e.get("class") == "measured" for y in re.findall(r" ([\d.]+)", e.get("d"))]
    assert max(points) < legend - 20
END
}

@test "a run that lacks much of the work has no efficiency, and one that lacks a rank is refused" {
    make_study
    timed REALTIME {0..7}'.0 t main/setup 0.2' >crashed
    is "$(rows '\(.efficiency)' hpc-scaling r1 r4 crashed 2>warning)" "100, 50, null"
    contains "$(cat warning)" "crashed lacks 98% of the work of r1"
    contains "$(hpc-scaling -q r1 crashed)" "No speed-up or efficiency for crashed"
    is "$(hpc-diff -q --scaling strong --json r1 crashed | jq .efficiency)" null
    timed REALTIME {1,2,3}'.0 t main/work 20' >part
    fails_with 1 "part lacks rank 0" hpc-scaling r1 part
}

@test "runs of different metrics compare when each metric is named, in any order" {
    make_study
    timed WALLCLOCK {0..7}'.0 t main/work 18' >r8
    fails_with 1 "give -m for each" hpc-scaling r1 r8
    fails_with 1 "give -m for each" hpc-scaling r1 r2 r8
    is "$(rows '\(.cost)' hpc-scaling -m wallclock -m realtime r1 r2 r8 r4)" "90, 110, 180, 144"
}

@test "what has no size, or no samples, is refused" {
    make_study
    hpc-summarize --drop-profiles r2 >dropped
    fails_with 1 "--drop-profiles removed them" hpc-scaling r1 dropped
    fails_with 1 "only sums" hpc-scaling "$DATA/experiment/bytes-2020-pruned"
    cat r2 r2 >both
    fails_with 1 "both holds 2 runs" hpc-scaling r1 both
    timed REALTIME '0.0 t - 0' >empty
    fails_with 1 "empty has no samples" hpc-scaling r1 r2 empty
    fails_with 2 "no runs" hpc-scaling
    fails_with 2 "choose one of" hpc-scaling --svg --csv r1
}
