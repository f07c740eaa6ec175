#!/usr/bin/env bats
# hpc-diff: repeats, intervals and the gate

load ../lib/helpers
load ../lib/reports

RATES=$BATS_TEST_DIRNAME/gate_rates.py

# repeats NAME CLOCK PATH COST...: the runs NAME1, NAME2 ..., each with another function of cost 10.
repeats() {
    local number=0 cost
    timed "$2" "0.0 t $3 999" '0.0 t other 10' >model
    for cost in "${@:4}"; do
        number=$((number + 1))
        sed "s/999.0/$cost/" model >"$1$number"
    done
}

# field PATH COMMAND...
field() {
    "${@:2}" --json | jq "$1"
}

# rates MOST_PASSED MOST_OVER MOST_UNDECIDED ARGUMENT...: of 20 trials of gate_rates.py.
rates() {
    local passed over undecided
    read -r passed over undecided <<<"$("$RATES" "${@:4}")"
    ((passed <= $1 && over <= $2 && undecided <= $3)) ||
        is "${*:4}: $passed $over $undecided" "at most $1 $2 $3"
}

@test "repeats give means and Welch's interval" {
    for cost in 10 12 14; do stream_of "0.0 t f $cost" >a$cost; done
    for cost in 20 22 24; do stream_of "0.0 t f $cost" >b$cost; done
    is "$(rows '\(.exclusive_a) \(.exclusive_b) \(.noise)' hpc-diff a?? --vs b??)" "12 22 false"
    is_close "$(field '.rows[0].exclusive_low' hpc-diff a?? --vs b??)" 5.4661 1e-3
    is_close "$(field .high hpc-diff a?? -q --vs b??)" 14.5339 1e-3
    contains "$(hpc-diff a?? --vs b20 b22)" "B: 21 t in 1 thread, mean of 2 runs (b20 ...)"
    is "$(field '[.a.runs, .b.runs] | add' hpc-diff a?? --vs b20)" 4
}

@test "a 95 % interval covers no change at least 95 times in 100, with any numbers of runs" {
    python3 - <<'END'
import random

rng = random.Random(1)
for side, spread in ("a", 1000), ("b", 1000), ("wide", 3000):
    for run in range(10):
        with open(f"{side}{run}.folded", "w") as file:
            file.writelines(f"f{i} {round(rng.gauss(100000, spread))}\n" for i in range(2000))
END
    for sides in "a0* --vs b[0-2]*" "a[01]* --vs b[01]*" "a[01]* --vs b*" "wide[01]* --vs b*" "a[0-4]* --vs b[0-4]*"; do
        # shellcheck disable=SC2086 # the words are patterns
        is_close "$(field '[.rows[] | select(.exclusive_low <= 0 and .exclusive_high >= 0)] | length / 20' \
            hpc-diff $sides)" 97 0.025
    done
}

@test "one run a side has the interval of its samples, and exact counts have none" {
    timed CPUTIME '0.0 t f 0.5' >a
    timed CPUTIME '0.0 t f 0.625' >b
    is_close "$(field '.high - .change' hpc-diff a b)" 0.147 1e-3 # 1.96 * sqrt(100 + 125) * 5 ms
    echo 'main;f 100' >a.folded
    echo 'main;f 125' >b.folded
    is_close "$(field '.high - .change' hpc-diff a.folded b.folded)" 29.4 1e-3
    stream_of '0.0 t f 100' >a
    stream_of '0.0 t f 125' >b
    is "$(rows '\(.exclusive_low) \(.noise)' hpc-diff a b)" "null false"
    lacks "$(hpc-diff a b)" "+/-"
}

@test "a timer's period is read off the smallest costs" {
    timed CPUTIME '0.0 t f 10' '0.0 t '{g,h,i,j}' 0.1' '0.0 t k 0.2' >a
    is_close "$(field '.rows[0].exclusive_high' hpc-diff a a)" 2.772 1e-3 # 1.96 * sqrt(200) * 0.1
}

@test "a formula has the noise of its operands" {
    timed CPUTIME '0.0 t f 0.5' >a
    is_close "$(field .high hpc-diff --derive 'twice=2*#0' -m twice a a)" 0.2772 1e-3
}

@test "changes within noise are marked, and rank last" {
    timed CPUTIME '0.0 t large 100' '0.0 t small 0.1' >a
    timed CPUTIME '0.0 t large 101' '0.0 t small 0.4' >b
    is "$(rows '\(.name) \(.noise)' hpc-diff a b)" "small false, large true"
    contains "$(squeezed hpc-diff a b)" "+1.000 1.965 +1.0% noise large"
    contains "$(hpc-diff --csv a b | head -n 1)" "exclusive_percent,inclusive_low,inclusive_high,"
}

@test "repeats that agree to a sample are believed" {
    repeats a CPUTIME f 0.1 0.105 0.1 0.1 0.095
    repeats b CPUTIME f 0.15 0.15 0.155 0.15 0.145
    fails_with 1 "" hpc-diff --fail-over 10 a? --vs b?
    rm ./??
    repeats a CPUTIME f 0.005{,,,,}
    repeats b CPUTIME f 0.01{,,,,}
    hpc-diff --fail-over 10 a? --vs b?
}

@test "one run a side fails for work that doubles, but for waiting only with repeats" {
    repeats a REALTIME f 5
    repeats b REALTIME f 10
    fails_with 1 "" hpc-diff --fail-over 10 a1 b1
    repeats a REALTIME MPI_Wait/poll 5 5.2 5.1
    repeats b REALTIME MPI_Wait/poll 10 10.2 10.1
    fails_with 3 "" hpc-diff --fail-over 10 a1 b1
    is "$(tail -n 2 failed.out)" "Cannot tell: the total and 1 function grew by more than 10%, which may be noise
About 4 runs a side would decide: hpc-diff A1 A2 ... --vs B1 B2 ..."
    fails_with 1 "" hpc-diff --fail-over 10 a? --vs b?
}

@test "on a busy machine, a function that grew while another held still fails" {
    for run in four-times twenty-times; do
        fails_with 1 "" hpc-diff --fail-over 10 --json "$DATA/gate/old.json" "$DATA/gate/$run.json"
        is "$(jq -c '[.rows[] | select(.over).name]' failed.out)" '["solve"]'
    done
}

@test "the runs that are advised do decide, and CSV and JSON give the advice on standard error" {
    repeats a CPUTIME f 2 2.1 1.9 2.05 1.95 2 2.1 1.9
    repeats b CPUTIME f 2.7 2.8 2.6 2.75 2.65 2.7 2.8 2.6
    fails_with 3 "About 6 runs a side would decide" hpc-diff --fail-over 10 --json a1 b1
    is "$(jq -c '[.over, .runs_needed, .rows[0].mark]' failed.out)" '[false,6,"unconfirmed"]'
    fails_with 1 "" hpc-diff --fail-over 10 a[1-6] --vs b[1-6]
}

@test "a tenth of the work that doubles does not pass, even with few samples" {
    timed CPUTIME '0.0 t f 0.025' '0.0 t g 0.225' >a
    timed CPUTIME '0.0 t f 0.05' '0.0 t g 0.225' >b
    fails_with 3 "" hpc-diff --fail-over 10 a b
}

@test "a total that rose is no offset, even if most functions grew" {
    timed CPUTIME '0.0 t forces 6' '0.0 t neighbours 0.6' '0.0 t borders 0.2' '0.0 t exchange 0.2' >a
    timed CPUTIME '0.0 t forces 6' '0.0 t neighbours 1.2' '0.0 t borders 0.3' '0.0 t exchange 0.3' >b
    fails_with 1 "" hpc-diff --fail-over 10 --json a b
    is "$(jq -r '.rows[0] | "\(.name) \(.mark)"' failed.out)" "neighbours over"
}

@test "one stray run among repeats passes" {
    repeats a CPUTIME f 0.1 0.1 0.1 0.1 0.1
    repeats b CPUTIME f 0.1 0.1 4 0.1 0.1
    hpc-diff --fail-over 10 a? --vs b?
}

@test "wall-clock time from a busy machine does not fail against that from an idle one" {
    for run in 1 2 3; do
        timed REALTIME "0.0 t f 5.$run" '0.0 t '{g,h,i,j,k}' 0.005' >a$run
        timed REALTIME "0.0 t f 15.$run" '0.0 t g 0.0051' '0.0 t h 0.007' '0.0 t i 0.0088' \
            '0.0 t j 0.011' '0.0 t k 0.017' >b$run
    done
    fails_with 3 "" hpc-diff --fail-over 10 a1 b1
    fails_with 3 "" hpc-diff --fail-over 10 a? --vs b?
    contains "$(cat failed.out)" "B ran on a busier machine"
}

@test "a machine that looks quiet but slows all code alike neither fails a build nor offsets a growth" {
    timed CPUTIME '0.0 t f 1' '0.0 t '{g,h,i}' 3' '0.0 t '{j,k,l}' 0.005' >usual
    timed CPUTIME '0.0 t f 1.7' '0.0 t '{g,h,i}' 5.1' '0.0 t '{j,k,l}' 0.005' >slowed
    timed CPUTIME '0.0 t f 2' '0.0 t '{g,h,i}' 3' '0.0 t '{j,k,l}' 0.005' >doubled
    timed CPUTIME '0.0 t f 4' '0.0 t '{g,h,i}' 12' '0.0 t '{j,k,l}' 0.005' >unoptimised
    fails_with 3 "" hpc-diff --fail-over 10 usual slowed
    fails_with 3 "" hpc-diff --fail-over 10 slowed doubled
    fails_with 1 "" hpc-diff --fail-over 10 usual doubled
    fails_with 1 "" hpc-diff --fail-over 10 usual unoptimised
}

@test "a share that grows fails although the machine's speed varies more" {
    for k in 1 2 3 4; do
        timed REALTIME "0.0 t f $((k * 10))" '0.0 t '{g,h,i}" $((k * 30))" >a$k
        timed REALTIME "0.0 t f $((k * 15))" '0.0 t '{g,h,i}" $((k * 30))" >slower$k
        timed REALTIME "0.0 t f $((k * 10))" "0.0 t g $k" '0.0 t '{h,i}" $((k * 30))" >faster$k
    done
    fails_with 1 "" hpc-diff --fail-over 10 a? --vs slower?
    contains "$(cat failed.out)" "1 function clearly took a greater share"
    hpc-diff --fail-over 10 a? --vs faster?
}

@test "a row passes if the total fell by more than it grew" {
    stream_of '0.0 t f 10' '0.0 t f/pow 90' >a
    stream_of '0.0 t f 38' >b
    contains "$(hpc-diff --fail-over 10 a b)" "Offset: 1 function grew, but by less than the total fell"
    stream_of '0.0 t f 60' >b
    fails_with 1 "" hpc-diff --fail-over 10 a b
}

@test "--by total gates the total alone" {
    stream_of '0.0 t f 10' '0.0 t g 90' >a
    stream_of '0.0 t f 19' '0.0 t g 90' >b
    contains "$(hpc-diff --by total --fail-over 10 a b)" "The total did not grow by more than 10%"
    fails_with 1 "" hpc-diff --by total --fail-over 5 --csv a b
    is "$(tail -n 1 failed.out)" "<total>,,,,100,109,9,9,100,109,9,9,true"
}

@test "the gate does not pass a run without profiles or samples" {
    timed CPUTIME '0.0 t f 1' >a
    timed CPUTIME '0.0 t - 0' >empty
    edited 'select(.type != "profile")' <empty >none
    fails_with 2 "none has no profiles" hpc-diff --fail-over 10 a none
    fails_with 2 "empty has no samples" hpc-diff --fail-over 10 a empty
    fails_with 2 "empty has no samples" hpc-diff --fail-over 10 empty a
    fails_with 2 "empty has no samples" hpc-diff --fail-over 10 a a --vs a empty
    timed CPUTIME '0.0 t - 0' '0.0 bytes f 1' >b
    fails_with 2 "b has no samples of 'CPUTIME (sec)'" hpc-diff --fail-over 10 a b
}

@test "the gate refuses sides whose ranks differ, or have gaps" {
    timed CPUTIME {0..3}'.0 t f 1' >four
    timed CPUTIME {0..1}'.0 t f 1' >two
    timed CPUTIME {2..3}'.0 t f 1' >upper
    timed CPUTIME {0,1,3}'.0 t f 1' >gap
    fails_with 2 "four has 4 and two has 2" hpc-diff --fail-over 10 four two
    fails_with 2 "those of two start at 0, and those of upper at 2" hpc-diff --fail-over 10 two upper
    fails_with 2 "gap lacks rank 2" hpc-diff --fail-over 10 gap gap
    hpc-diff --fail-over 10 upper upper
    hpc-diff --fail-over 10 --scaling weak two four
    contains "$(hpc-diff four gap)" "Change -1.000 s"
}

@test "a run that lacks much of the work gets a warning, also among repeats" {
    hpc-diff --fail-over 10 "$DATA"/gate/{old,aborted}.json 2>warning
    contains "$(cat warning)" "aborted.json lacks 50% of the work of $DATA/gate/old.json"
    repeats a CPUTIME f 90 91 92
    repeats b CPUTIME f 90 2 92
    contains "$(hpc-diff --fail-over 10 a? --vs b? 2>&1 >/dev/null)" "b2 lacks 88% of the work of a1"
    repeats b CPUTIME f 40
    is "$(hpc-diff --fail-over 10 a1 b1 2>&1 >/dev/null)" ""
}

@test "runs that are no repeats are refused" {
    timed CPUTIME '0.0 t f 1' >a
    timed CPUTIME {0,1}'.0 t f 1' >wide
    timed REALTIME '0.0 t f 1' >wall
    fails_with 2 "wide is no repeat of a" hpc-diff a wide --vs a
    fails_with 2 "wall does not measure 'CPUTIME (sec)'" hpc-diff a wall --vs a
    fails_with 2 "A... --vs B..." hpc-diff a a a
    fails_with 2 "--vs stands once" hpc-diff a --vs
    fails_with 2 "--vs stands once" hpc-diff a --vs a --vs a
}

@test "synthetic runs of one build hardly ever fail, and seldom leave the gate in doubt" {
    for machine in "CPUTIME idle" "CPUTIME busy" "REALTIME busy"; do
        rates 20 0 4 synthetic 1 "${machine% *}" "${machine#* }" none
        rates 20 0 1 synthetic 5 "${machine% *}" "${machine#* }" none
    done
}

@test "synthetic runs never pass a function that doubles, and pass a faster build" {
    for machine in "CPUTIME idle" "CPUTIME busy" "REALTIME busy"; do
        rates 0 20 0 synthetic 5 "${machine% *}" "${machine#* }" slower
        rates 20 0 0 synthetic 5 "${machine% *}" "${machine#* }" faster
    done
    for load in idle busy; do
        rates 0 20 2 synthetic 1 CPUTIME $load slower
        rates 20 0 2 synthetic 1 CPUTIME $load faster
    done
}

@test "real runs on a crowded machine fail only when the program got slower" {
    tar -xf "$DATA/repeats/gate.tar.zst"
    rates 20 0 4 real 1 "heat.CPUTIME.*" "heat.CPUTIME.*"
    for program in phases.CPUTIME phases.REALTIME heat.CPUTIME lmp.CPUTIME; do
        rates 20 1 5 real 5 "$program.*" "$program.*"
    done
    for program in phases heat; do
        rates 1 20 5 real 5 "$program.CPUTIME.*" "$program-slow.CPUTIME.*"
        rates 20 1 4 real 5 "$program-slow.CPUTIME.*" "$program.CPUTIME.*"
    done
}
