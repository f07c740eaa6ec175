# hpc-emitxml: elements, statistics and pruning.

load ../lib/helpers
load ../lib/paths
load ../lib/emitxml

SUMS=('t:Sum (I)' 't:Sum (E)')

@test "loops, inlined calls and calls show inclusive and exclusive cost" {
    stream_of '0.0 t main/:1 1' '0.0 t main/@2/:3 2' '0.0 t main/@2/@4/:5 4' \
        '0.0 t main/@2/:3/+small/:20 8' '0.0 t main/:6/big/:30 16' | emit
    is "$(xml tree db "${SUMS[@]}")" 'root 31 0
 PF main 31 7
  S 1 1 1
  L 2 14 2
   S 3 2 2
   L 4 4 4
    S 5 4 4
   Pr 3 8 0
    Pr small 8 8
     S 20 8 8
  C 6 16 0
   PF big 16 16
    S 30 16 16'
}

@test "statistics count profiles without cost, but Min does not" {
    stream_of '0.0 t f/:1 2' '0.1 t f/:1 6' '0.2 t g/:1 1' '0.3 t - 0' |
        emit -M stats -M percent-cfvar
    contains "$(tree t:{Sum,Mean,StdDev,CfVar,%CfVar,Min,Max}' (E)')" \
        'PF f 8 2 2.449489743 1.224744871 122.4744871 2 6,'
}

@test "a deviation is a number where there is no cost, or its square rounds below 0" {
    stream_of 0.{0,1,2}' t f/:1/g/:2 0.7' | emit -M stats
    contains "$(tree t:{Mean,StdDev,CfVar}' (E)')" 'PF f 0 0 0, C 1 0 0 0, PF g 0.7 0 0'
}

@test "whole numbers are exact and others keep 14 digits" {
    stream_of '0.0 t a 9007199254740991' '0.0 t b 0.12345678901234567' '0.0 t c -1.5e-9' \
        '0.0 t d 3e-40' '0.0 t e 2e60' | emit
    is "$(xmllint --xpath '//S/M[@n=0]/@v' db/experiment.xml | cut -d '"' -f 2 | xargs)" \
        '9007199254740991 0.12345678901235 -0.0000000015 3e-40 2e+60'
}

@test "cost on functions, loops and the root gets statements and calls of its own" {
    stream_of '0.0 t f 1' '0.0 t f/g 2' '0.0 t f/@3 4' '0.0 t f/@3/:4 8' '0.0 t - 16' \
        '0.0 t f/+h 32' | emit --metric-db
    is "$(tree "${SUMS[@]}")" "root 63 0, PF <unknown procedure> 16 16, S 0 16 16, PF f 47 13, \
S 0 1 1, C 0 2 0, PF g 2 2, S 0 2 2, L 3 12 12, S 3 4 4, S 4 8 8, Pr h 32 32, S 0 32 32"
    is "$(xml check db)" ok
}

@test "a function's own cost has its own statistics, or without profiles its sum" {
    stream_of '0.0 t f 1' '0.0 t f 1' '0.0 t f/:2 10' '0.1 t f 4' '0.1 t f/:2 0.1' >in
    emit -M stats <in
    contains "$(tree t:{Sum,Mean,StdDev,Max}' (E)')" 'S 0 6 3 1 4,'
    hpc-summarize --drop-profiles in | hpc-emitxml -d db -M stats
    contains "$(tree t:{Sum,Mean,StdDev,Max}' (E)')" 'S 0 6 3 0 0,'
}

@test "cost on a calling instruction counts once" {
    records "$(context 1 0 function '"name":"f"')" "$(context 2 1 line '"line":7')" \
        "$(context 3 2 instruction '"role":"call","address":"0x10"')" \
        "$(context 4 3 function '"name":"g"')" "$(profile 1)" "$(value 1 3 1)" "$(value 1 4 2)" |
        emit --metric-db
    is "$(tree "${SUMS[@]}")" 'root 3 0, PF f 3 1, S 7 1 1, C 7 2 0, PF g 2 2, S 0 2 2'
    is "$(attribute //C/@v) $(xml check db)" '0x11 ok'
}

@test "code without structure is named by address and module" {
    records "$(context 1 0 entry '"name":"partial call paths"')" \
        "$(context 2 1 instruction '"role":"call","module":"/lib/a.so","address":"0x10"')" \
        "$(context 3 2 instruction '"module":"/lib/b.so","address":"0x2f"')" \
        "$(profile 1)" "$(value 1 3 5)" | emit
    is "$(tree "${SUMS[@]}")" "root 5 0, PF <partial call paths> 5 0, C 0 5 0, \
PF <unknown procedure> 0x10 [a.so] 5 0, C 0 5 0, PF <unknown procedure> 0x2f [b.so] 5 5, S 0 5 5"
}

@test "one place in the program has one s wherever it is called from" {
    stream_of '0.0 t a/:1/f/:9 1' '0.0 t b/:1/f/:9 1' '0.0 t b/:9 1' | emit
    is "$(attribute '(//C//S)[1]/@s')" "$(attribute '(//C//S)[2]/@s')"
    is "$(attribute 'count(//S[@s = (//C//S)[1]/@s])') $(attribute 'count(//Procedure)')" '2 3'
}

@test "real measurements of every generation give consistent databases" {
    for name in serial-2019 epochs-2020 mpi-2020 cxx-2024 threads-2024; do
        rm -rf db
        overlaid $name | hpc-summarize | hpc-trace-rewrite -d db |
            hpc-emitxml -d db -M stats --metric-db
        is "$name $(xml check db)" "$name ok"
        units+=("$(attribute //TraceDB/@u)")
    done
    is "${units[*]}" '1000000 1000000000 1000000000 1000000000 1000000000'
}

@test "traces that were not rewritten are not announced" {
    overlaid serial-2020 | emit
    is "$(attribute 'count(//TraceDB | //@it)')" 0
}

@test "dropping the profiles and the number of threads change no byte" {
    overlaid mpi-2020 >in
    hpc-summarize in | hpc-emitxml -M stats -j 1 >one
    hpc-summarize --drop-profiles in | hpc-emitxml -M stats -j 4 | cmp - one
}

@test "a formula metric shows the bytes leaked" {
    for name in bytes-2019 bytes-2020 bytes-2024; do
        overlaid $name | hpc-summarize --derive "half=\${Bytes Leaked}/2" | hpc-emitxml -d db
        contains "$(tree 'Bytes Leaked:Sum (I)' 'Bytes Leaked:Sum (E)' 'half (I)')" \
            'PF leak 500 0 250,'
    done
}

@test "return counts are exclusive, on frames, and their own partner" {
    overlaid retcnt-2020 | emit
    is "$(xml tree db 'RETCNT:Sum (E)' | grep -v ' 0$' | xargs)" \
        'root 26 PF main 1 PF outer 5 PF inner 20'
    is "$(attribute '//Metric[@i = @partner]/@n')" 'RETCNT:Sum (E)'
    lacks "$(xml columns db)" 'RETCNT:Sum (I)'
}

@test "addresses get no column" {
    records '{"type":"metric","name":"where","is_address":true}' "$(profile 1)" \
        '{"type":"value","profile":1,"context":0,"metric":"where","value":"0x10"}' |
        emit -M sum -M thread --metric-db
    lacks "$(cat db/experiment.xml)" where
}

@test "sampling figures are merged" {
    records "$(profile 1 '"sampling":[{"metric":"t","samples":3,"mean_period":10}]')" \
        "$(profile 2 '"sampling":[{"metric":"t","samples":4,"mean_period":30,"multiplexed":true}]')" |
        emit
    contains "$(cat db/experiment.xml)" 'em="1" es="7" ep="20"'
}

@test "pruning keeps what is exactly at the threshold" {
    overlaid bytes-2020 | emit --prune 0.001
    tree 'IO Bytes Written:Sum (I)' >pruned
    contains "$(cat pruned)" 'root 10000000,'
    contains "$(cat pruned)" 'PF at_threshold 100,'
    lacks "$(cat pruned)" below_threshold
}

@test "pruning keeps what any metric or any trace needs" {
    stream_of '0.0 t f/:1 99' '0.0 t f/:2 1' '0.0 t f/@3/:4 1' '0.0 u f/:2 1' | emit --prune 5
    is "$(tree 't:Sum (I)')" 'root 101, PF f 101, S 1 99, S 2 1'
    overlaid serial-2020 | hpc-summarize | hpc-trace-rewrite -d traced >in
    is "$(hpc-emitxml --prune 100 in | grep -c ' it=')" "$(hpc-emitxml in | grep -c ' it=')"
}

@test "only a hidden metric has no say in pruning" {
    for show in inclusive exclusive invisible hidden; do
        stream_of '0.0 t f/:1 99' '0.0 t f/:2 1' '0.0 u f/:2 1' |
            jq -c --arg show $show 'if .name == "u" then .show = $show else . end' |
            hpc-summarize | hpc-emitxml --prune 5 | grep -c '<S ' >>statements
    done
    is "$(paste -sd ' ' statements)" '2 2 2 1'
}

@test "a chain of 100,000 calls is written" {
    awk 'BEGIN { for (i = 1; i <= 100000; i++) printf "{\"type\":\"context\",\"id\":%d," \
        "\"parent\":%d,\"kind\":\"function\",\"name\":\"f\"}\n", i, i - 1 }' >chain
    records "$(cat chain)" "$(profile 1)" "$(value 1 100000 1)" | hpc-summarize >in
    hpc-emitxml -d db --metric-db -j 3 in
    is "$(grep -c '^</PF>' db/experiment.xml)" 100000
    hpc-emitxml -j 1 in | tail -n +20 | tail -n 400000 | cmp - <(tail -n 400000 db/experiment.xml)
}
