#!/usr/bin/env bats
# Which functions are one, how they are named in options, and tables for other programs.

load ../lib/helpers
load ../lib/reports

@test "static functions of one name are apart, and each has its inlined copies" {
    stream_of '0.0 t one 1' '0.0 t two 2' '0.0 t main/:1/+one 4' '0.0 t main/:2/+three 8' |
        edited 'if .name | IN("one", "two", "three") then .file = .name + ".c" | .name = "init" else . end' >run
    is "$(rows '\(.file) \(.exclusive)' hpc-report --match init run)" "three.c 8, one.c 5, two.c 2"
}

@test "without source, functions of one name are told apart by their address" {
    stream_of '0.0 t 0x10 1' '0.0 t 0x20 2' '0.0 t main/0x20 4' |
        edited 'if .kind and .name != "main" then .address = .name | .name = "init" else . end' >run
    is "$(rows '\(.exclusive)' hpc-report --match init run)" "6, 1"
}

@test "a Fortran procedure has one name, called or inlined" {
    stream_of '0.0 t solver::relax 1' '0.0 t main/:1/+__solver_MOD_relax 2' >run
    is "$(rows '\(.name) \(.exclusive)' hpc-report --match relax run)" "solver::relax 3"
}

@test "a name pasted from a report matches that function and no other" {
    names=('f(int, char**)' 'solve()' 'resolve()' 'Grid::operator[](unsigned long) const'
        'operator|(A, B)' 'initialize(std::vector<double, std::allocator<double> > const&, int)'
        'init(std::map<std::string, std::vector<double, std::allocator<double> > > const&)'
        'void a::b::(anonymous namespace)::Solver<std::pair<int, long> >::run(double*) [clone ._omp_fn.2]'
        "$(printf 'long_%.0s' {1..20})name")
    mapfile -t lines < <(seq ${#names[@]} | sed 's/.*/0.0 t :1\/+n& &/')
    stream_of "${lines[@]}" | jq -c 'if .relation == "inlined" then
        .name = $ARGS.positional[.name[1:] | tonumber - 1] else . end' --args "${names[@]}" >run
    for width in 200 70; do
        NO_COLOR=1 LC_ALL=C on_terminal $width 24 hpc-report --by function run | tail -n +4 >screen
        is "$(wc -l <screen)" ${#names[@]}
        while read -r cost row; do
            shown=$(sed -E 's/^[0-9.%# ]+//; s/  +app$//' <<<"$row")
            is "$shown: $(rows '\(.exclusive)' hpc-report --match "$shown" run)" "$shown: $cost"
            is "$(hpc-filter --focus "$shown" run | total t)" "$cost"
        done <screen
    done
    fails_with 2 "not a regular expression" hpc-report --match '*MPI*' run
}

@test "a loop without source is shown by its address and function" {
    stream_of '0.0 t f/@1 1' '0.0 t f/@2 2' |
        edited 'if .kind == "loop" then {type, id, parent, kind, module: "app", address: "0x\(.line)a0"} else . end' >run
    contains "$(squeezed hpc-report run)" "app+0x2a0 f"
    is "$(rows '\(.name) \(.address)' hpc-report --by loop run)" "f 0x2a0, f 0x1a0"
}

@test "--by rank --match shows both costs, and ranks by the inclusive one" {
    stream_of '0.0 t MPI_Wait 2' '1.0 t MPI_Wait 1' '1.0 t MPI_Wait/poll 7' >run
    is "$(rows '\(.rank) \(.inclusive) \(.exclusive)' hpc-report --by rank --match '^P?MPI_' run)" "1 8 1, 0 2 2"
    contains "$(squeezed hpc-report --by rank --match '^P?MPI_' run)" "1 1 8 80.0% 1 +60.0%"
}

@test "several metrics stand side by side, formulas too" {
    stream_of '0.0 a f 6' '0.0 b f 2' '0.0 b f/g 1' | hpc-summarize --derive r=a/b >run
    is "$(rows '\(.name) \(.["exclusive:a"]) \(.["inclusive:b"]) \(.["inclusive:r"])' \
        hpc-report -m a -m b -m r run)" "f 6 3 2, g 0 1 0"
    contains "$(squeezed hpc-report -m b -m a run)" "2 66.7% 6 100% f"
    contains "$(hpc-report -m a -m b --csv run)" ",inclusive:a,exclusive:a,inclusive:b,exclusive:b"
    fails_with 1 "given twice" hpc-report -m a -m A run
}

@test "--by function,rank has a row for each pair with cost" {
    stream_of '1.0 t f 1' '1.1 t f 2' '0.0 t f/g 8' '0.0 b g 5' >run
    row='\(.name) \(.rank) \(.inclusive) \(.exclusive)'
    is "$(rows "$row" hpc-report --by function,rank run)" "g 0 8 8, f 0 8 0, f 1 3 3"
    is "$(rows '\(.thread)' hpc-report --by thread,function --match f run)" "0, 0, 1"
    is "$(rows '\(.["exclusive:b"])' hpc-report --by function,rank -m t -m b -n 1 run)" 5
    fails_with 2 "one must be rank or thread" hpc-report --by function,loop run
    fails_with 2 "not 'fuction'" hpc-report --by fuction run
}

@test "a sum of threads never passes for one thread" {
    timed_stream '0.0 T f 8' '0.0 T a/g 1' '0.0 T b/g 3' | edited 'if .type == "profile" then .sum_of = 4
        elif .type == "end" then {type: "spread", profile: 1, context: 1, metric: "REALTIME (sec)",
            exclusive: true, sum: 8, squares: 20, least: 1, greatest: 3}, . else . end' >run
    contains "$(hpc-report run)" "Total 12.000 s of REALTIME, summed over 4 threads"
    is "$(rows '\(.exclusive_mean) \(.exclusive_stddev) \(.exclusive_max)' hpc-report --stats -n 2 run)" "2 1 3, 1 null null"
    is "$(hpc-report --json run | jq -c '[.ranks, .elapsed, .load_balance]')" "[null,null,null]"
    for option in --imbalance --by=rank --by=function,thread; do
        fails_with 1 "only sums" hpc-report $option run
    done
    edited 'if .sum_of then .sum_of = 0 else . end' <run >uncounted
    contains "$(hpc-report uncounted)" "summed over all threads"
    is "$(rows '\(.exclusive_mean)' hpc-report --stats -n 1 uncounted)" null
}

@test "the report says when some threads did not measure its metric" {
    contains "$(stream_of '0.0 a f 1' '1.0 b f 1' | hpc-report)" "not measured in another 1 thread"
}
