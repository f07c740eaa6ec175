#!/usr/bin/env bats
# hpc-read: the profiles of TAU, today's and those of 1997.

load ../lib/helpers
load ../lib/read

TIME='TIME (usec)'

# tau [METRIC] < ROWS: a profile. A row is NAME|CALLS SUBRS EXCL INCL, perhaps with |GROUP.
tau() {
    local rows
    rows=$(awk -F '|' '{ printf "\"%s\" %s 0 GROUP=\"%s\" \n", $1, $2, $3 ? $3 : "TAU_DEFAULT" }')
    echo "$(wc -l <<<"$rows") templated_functions_MULTI_${1:-TIME}"
    printf '# Name Calls Subrs Excl Incl ProfileCalls # <metadata>'
    printf '<attribute><name>%s</name><value>%s</value></attribute>' \
        Executable '/bin/r&amp;d' Hostname node7 pid 42
    printf '</metadata>\n%s\n0 aggregates\n' "$rows"
}

whole_paths() {
    tau "$@" <<'EOF'
main|1 3 10 100
a()  |1 1 20 50
main => a()  |1 1 20 50
f|3 0 70 70
main => a()   => f|1 0 30 30
main => f|2 0 40 40
EOF
}

# f spends 30 in g when a calls it, and 10 when b does.
cut_paths() {
    tau <<'EOF'
main|1 2 1 100
a|1 3 9 69
b|1 1 10 30
f|4 8 40 80
g|8 0 40 40
f => g|8 0 40 40
main => a|1 3 9 69
main => b|1 1 10 30
a => f|3 6 30 60
b => f|1 2 10 20
EOF
}

@test "call paths give the tree, and flat rows add no time to it" {
    whole_paths >profile.0.0.0
    are "$(hpc-read . | costs "$TIME")" "main 10" "main > a() 20" "main > a() > f 30" "main > f 40"
    are "$(hpc-read . | costs CALLS)" "main 1" "main > a() 1" "main > a() > f 1" "main > f 2"
    is "$(hpc-read . 2>&1 >/dev/null)" ""
}

@test "the name gives rank and thread, and the metadata the rest" {
    for name in profile.10.0.0 profile.2.0.10 profile.2.0.9 profile.-1.0.0; do
        whole_paths >"$name"
    done
    are "$(hpc-read --list . | cut -f 2- | tr '\t' '|')" "tau|0|0|node7|42|r&d" "tau|2|9|node7|42|r&d" \
        "tau|2|10|node7|42|r&d" "tau|10|0|node7|42|r&d"
    is "$(hpc-read - <profile.10.0.0 | total "$TIME")" 100
}

@test "names keep their quotes and give up their source location" {
    tau >profile.0.0.0 <<'EOF'
operator"" _km(char const*) [{/src/a b.cc} {12,1}-{20,1}]  |1 0 5 5
EOF
    is "$(hpc-read . | records context '[.name, .file, .line]')" \
        '["operator\"\" _km(char const*)","/src/a b.cc",12]'
}

@test "cut paths are joined, and every function keeps its flat figures" {
    cut_paths >profile.0.0.0
    hpc-load . 2>warnings >run.cct
    are "$(costs "$TIME" <run.cct)" "main 1" "main > a 9" "main > a > f 30" "main > a > f > g 30" \
        "main > b 10" "main > b > f 10" "main > b > f > g 10"
    contains "$(costs CALLS <run.cct)" "main > a > f > g 6"
    is "$(for name in main a b f g; do inclusive "$name" "$TIME" <run.cct; done | xargs)" \
        "100 69 30 80 40"
    contains "$(cat warnings)" "divided among its callers by estimate"
}

@test "paths cut to three frames are joined on two" {
    tau >profile.0.0.0 <<'EOF'
m|1 2 1 31
a|1 1 2 22
f|2 2 7 28
g|2 1 11 21
h|1 0 10 10
m => a|1 1 2 22
m => f|1 1 3 8
m => a => f|1 1 4 20
m => f => g|1 0 5 5
a => f => g|1 1 6 16
f => g => h|1 0 10 10
EOF
    are "$(hpc-read . | costs "$TIME")" "m 1" "m > a 2" "m > a > f 4" "m > a > f > g 6" \
        "m > a > f > g > h 10" "m > f 3" "m > f > g 5"
}

@test "recursion in cut paths is counted once" {
    tau >profile.0.0.0 <<'EOF'
main|1 1 5 100
f|4 7 55 95
g|4 0 40 40
main => f|1 2 15 95
f => f|3 5 40 70
f => g|4 0 40 40
EOF
    are "$(hpc-read . | costs "$TIME")" "main 5" "main > f 15" "main > f > f 40" "main > f > g 40"
}

@test "cut paths that would give a huge tree keep their totals" {
    awk 'BEGIN {
        print "a0|1 2 1 1000000"
        for (i = 0; i < 40; i++)
            for (j = 0; j < (i ? 4 : 2); j++)
                printf "%s%d => %s%d|1 2 1000 2000\n", j < 2 ? "a" : "b", i, j % 2 ? "a" : "b", i + 1
    }' | tau >profile.0.0.0
    is "$(hpc-read . 2>warnings | total "$TIME")" 158001
    contains "$(cat warnings)" "partial call paths"
}

@test "a function that is both a root and a callee keeps both parts" {
    tau >profile.0.0.0 <<'EOF'
main|1 1 10 30
f|3 0 25.5 25.5
main => f|1 0 20 20
EOF
    are "$(hpc-read . | costs "$TIME")" "f 5.5" "main 10" "main > f 20"
}

@test "throttled timers, call sites and parameters add no time" {
    tau >profile.0.0.0 <<'EOF'
main|1 9 10 30
f [THROTTLED]|9 0 20 20
main => f|9 0 20 20
[CALLSITE] f [@] [main] [{a.c} {3}]|9 0 20 20|TAU_CALLSITE
f [ <size> = <4> ]|9 0 20 20|TAU_PARAM
EOF
    are "$(hpc-read . | costs "$TIME")" "main 10" "main > f 20"
}

@test "samples have metrics of their own, below their timer" {
    tau >profile.0.0.0 <<'EOF'
main|1 1 10 100
f|1 0 90 90
main => f|1 0 90 90
[CONTEXT] f|9 0 0 88
main => f  => [CONTEXT] f|9 0 0 88
[SAMPLE] sin [{s.c} {7}]|9 0 88 88
main => f  => [CONTEXT] f  => [SAMPLE] sin [{s.c} {7}]|9 0 88 88
EOF
    is "$(hpc-read . | total "$TIME") $(hpc-read . | total CALLS)" "100 2"
    is "$(hpc-read . | costs "SAMPLED $TIME")" "main > f > [SAMPLE] sin 88"
    is "$(hpc-read . | total SAMPLES)" 9
    is "$(hpc-read . | records context 'select(.kind == "line") | .line')" 7
}

@test "a flat profile keeps its inclusive times in a metric, and says so" {
    printf '%s\n' 'main|1 2 10 100' 'f|2 0 90 90' | tau >profile.0.0.0
    are "$(hpc-read . 2>warnings | costs "$TIME")" "f 90" "main 10"
    are "$(hpc-read -q . | costs "STATED INCLUSIVE $TIME")" "f 90" "main 100"
    contains "$(cat warnings)" "it has no call paths"
    cp profile.0.0.0 profile.1.0.0
    is "$(hpc-report -q --by function --sort inclusive --json . | jq -c '[.total, (.rows[] | .name, .inclusive, .inclusive_max)]')" \
        '[200,"main",200,100,"f",180,90]'
    lacks "$(hpc-report -q .)" "Hot path"
}

@test "older first lines and a column of squares are understood" {
    printf '%s\n' '1 templated_functions' '# Name Calls Subrs Excl Incl SumExclSqr ProfileCalls' \
        '"main" 2 0 1.5E+06 1.5E+06 1.25E+12 2' '5E+05 5E+05' '1E+06 1E+06' '0 aggregates' >profile.0.0.0
    is "$(hpc-read . | total "$TIME")" 1500000
}

@test "MULTI__ directories give one profile for each thread, with time first and calls once" {
    mkdir -p run/MULTI__{TIME,PAPI_TOT_CYC,PAPI_FP_OPS}
    for metric in TIME PAPI_TOT_CYC PAPI_FP_OPS; do
        whole_paths "$metric" | tee "run/MULTI__$metric"/profile.{0,1}.0.0 >/dev/null
    done
    is "$(hpc-read run | records metric .name | paste -sd ,)" "$TIME,CALLS,PAPI_FP_OPS,PAPI_TOT_CYC"
    is "$(hpc-read --list run | wc -l)" 2
    is "$(hpc-read run | total CALLS) $(hpc-read run | total PAPI_FP_OPS)" "10 200"
    is "$(hpc-read run run/MULTI__* run/MULTI__*/* | total CALLS)" 10
    is "$(hpc-read run/MULTI__PAPI_TOT_CYC | records metric .name | xargs)" "PAPI_TOT_CYC CALLS"
    hpc-read --names run | hpc-read --files-from - | total PAPI_TOT_CYC | grep -x 200
    : >run/MULTI__PAPI_FP_OPS/profile.1.0.0
    fails_with 1 "MULTI__PAPI_FP_OPS/profile.1.0.0: the file is empty" hpc-read run
}

with_data() {
    whole_paths | sed '$d'
    cat <<'EOF'
2 aggregates
2 1000 2 8 3 50 18 7 "Vector" "unsigned long" "the \"x\" \\"
1 10 1 4 19 6 "Vector" "unsigned long" "y"
2 userevents
# eventname numevents max min mean sumsqr
"Message "size"" 4 10 2 6 184
"never" 0 -1.7E+308 1.7E+308 nan 0
EOF
}

@test "aggregates are variables, with their counters and shape as metrics" {
    with_data >profile.0.0.0
    printf '%s\n' 3 '3 "global_ptr_read"' '18 "my event"' '19 "CALLS"' >profile.ctab
    local vector='<aggregates> > Vector<unsigned long>' x=$'the "x" \\'
    is "$(hpc-read . | costs 'my event')" "$vector > $x 7"
    are "$(hpc-read . | costs ELEMENTS)" "$vector > $x 1000" "$vector > y 10"
    are "$(hpc-read . | costs DIMENSION)" "$vector > $x 2" "$vector > y 1"
    are "$(hpc-read . | costs SIZE)" "$vector > $x 8" "$vector > y 4"
    is "$(for metric in global_ptr_read CALLS 'CALLS (counter)' "$TIME"; do
        hpc-read . | total "$metric"
    done | xargs)" "50 5 6 100"
    is "$(hpc-read . | records context 'select(.name == "y") | .kind')" variable
}

@test "user events are variables with count, sum and extremes" {
    with_data >profile.0.0.0
    is "$(hpc-read -q . | costs EVENTS)" '<user events> > Message "size" 4'
    is "$(hpc-read -q . | records value 'select(.metric | test("^EVENT ")) | .metric, .value' | xargs)" \
        "EVENT SUM 24 EVENT MIN 2 EVENT MAX 10 EVENT SQUARES 184"
}

@test "shapes and extremes keep each thread's value, and are summed nowhere" {
    mkdir m
    with_data | tee m/profile.{0,1}.0.0 >/dev/null
    hpc-load -q m >run
    is "$(hpc-cat --json run | records metric 'select(.combine) | .name, .combine' | xargs)" \
        "DIMENSION max SIZE max EVENT MIN min EVENT MAX max"
    is "$(hpc-filter run | records value 'select(.metric == "EVENT MAX") | .value' | xargs)" "10 10"
    records summary .metric <run >summaries
    hpc-cat --check run >totals
    hpc-emitxml -M stats run >stats.xml
    hpc-emitxml -M thread run >threads.xml
    hpc-emitdb -d db run
    hpc-export -f html run >page
    hpc-export -f pprof run | zcat >out.pb
    hpc-export -q -f hpcrun run >out.hpcrun
    for file in summaries totals {stats,threads}.xml db/meta.db db/metrics/default.yaml page out.{pb,hpcrun}; do
        is "$file: $(grep -aoE 'EVENT (SUM|MIN|MAX)|DIMENSION' "$file" | sort -u)" "$file: EVENT SUM"
    done
}

@test "a profile of 1997 takes its names from profile.ftab and profile.ctab" {
    printf '%s\n' '4 func' '1 2.5E+06 4E+06' '0 0 0' '7 -300 0' '2 1500000 1500000' '1 aggregates' \
        '1 64 1 8 16 9  DVector double my grid' >profile.3.0.1
    printf '%s\n' app.C 4 '12 main' '-1 unused' '30 counted(int, int)' '5 solve' >profile.ftab
    printf '%s\n' 1 '16 "mutex_lock"' >profile.ctab
    are "$(hpc-read -q . | costs "$TIME")" "main 2500000" "solve 1500000"
    are "$(hpc-read -q . | costs CALLS)" "counted(int, int) 7" "main 1" "solve 2"
    is "$(hpc-read -q . | costs mutex_lock)" "<aggregates> > DVector<double> > my grid 9"
    cmp <(hpc-read -q .) <(hpc-read -q profile.*)
    reaches_both_databases profile.3.0.1 "$TIME" 4000000
    sed -i '$d' profile.ftab
    fails_with 1 "profile.ftab: cut short after 3 of its 4 names" hpc-read profile.3.0.1
    rm profile.ftab profile.ctab
    contains "$(hpc-read profile.3.0.1 2>warnings | costs CALLS)" "function 2 7"
    is "$(grep -c 'are numbered' warnings)" 2
}

@test "metadata may spell characters by their numbers, as libhpcprobe does" {
    whole_paths | sed 's/r&amp;d/r\&#38;d\&#x23;\&#0;\&#1/' >profile.0.0.0
    is "$(hpc-read . | records profile .program)" 'r&d#&#0;&#1'
}

@test "CRLF, a byte order mark and blank lines change nothing" {
    with_data >profile.0.0.0
    hpc-read -q . >clean.cct
    { printf '\xef\xbb\xbf' && with_data | sed 's/$/\r\n\r/'; } >profile.0.0.0
    hpc-read -q . | cmp - clean.cct
}

@test "a profile cut anywhere but before its user events is refused" {
    with_data >profile.0.0.0
    local end
    end=$(sed '/userevents/,$d' profile.0.0.0 | wc -c)
    refuses_every_cut profile.0.0.0 "$((end - 1))" "$end" "$(($(wc -c <profile.0.0.0) - 1))"
}

@test "a bad row is refused with its line" {
    whole_paths | sed '4s/20 50/20,5 50/' >profile.0.0.0
    fails_with 1 "profile.0.0.0: line 4: expected row 2 of 6" hpc-read .
    with_data | sed 's/4 10 2 6 184/1e99 1 1 1e99 1/' >profile.0.0.0
    fails_with 1 "out of range" hpc-read .
    whole_paths | sed '1s/6/5/' >profile.0.0.0
    fails_with 1 "line 8: cut short or damaged: expected 'N aggregates'" hpc-read .
}

@test "timers, aggregates and events go through every later filter" {
    mkdir m
    with_data | tee m/profile.{0,1}.0.0 >/dev/null
    is "$(hpc-load -q m | hpc-export -f folded -m CALLS | sort | paste -sd ,)" \
        "main 2,main;a() 2,main;a();f 2,main;f 4"
    reaches_both_databases m "$TIME" 200
}

@test "a dump is a profile, unless the final one is there; so is a gzipped file" {
    tau <<<'main|1 0 10 10' >dump.0.0.0
    tau <<<'main|1 0 1 1' | gzip >dump.1.0.0.gz
    is "$(hpc-read . | total "$TIME")" 11
    tau <<<'main|1 0 20 20' >profile.0.0.0
    gzip -k profile.0.0.0
    is "$(hpc-read . | total "$TIME")" 21
    is "$(hpc-read ./* | total "$TIME")" 21
}

@test "the rest of an older file is left out with a warning, but a second profile is refused" {
    { tau <<<'main|1 0 10 10' && printf '%s\n' 'of an older row)" 1 0 5 5 0 GROUP="A" ' '0 aggregates'; } >profile.0.0.0
    is "$(hpc-read . 2>warnings | total "$TIME")" 10
    contains "$(cat warnings)" "from line 5, is left out"
    { whole_paths && whole_paths; } >profile.0.0.0
    fails_with 1 "another profile starts here" hpc-read .
}

@test "--skip-damaged skips one row or foreign line, and an event that is not finite needs no option" {
    printf '%s\n' 'main|1 0 10 10' 'f|1 0 nan 5' 'g|1 0 3 3' | tau >profile.0.0.0
    fails_with 1 "line 4: expected row 2 of 3" hpc-read .
    is "$(hpc-read -q --skip-damaged . | total "$TIME")" 13
    printf '%s\n' 'main|1 0 10 10' 'g|1 0 3 3' | tau | sed '3a Segmentation fault' >profile.0.0.0
    is "$(hpc-read -q --skip-damaged . | total "$TIME")" 13
    { tau <<<'main|1 0 10 10' && printf '%s\n' '2 userevents' '"a" 1 4 4 -nan inf' '"b" 2 4 4 4 32'; } >profile.0.0.0
    is "$(hpc-read . 2>warnings | total EVENTS)" 2
    contains "$(cat warnings)" "left out 1 value that is not finite"
}

merged() {
    cat <<'EOF'
<profile_xml>
<definitions thread="*">
<metric id="0"><name>TIME</name><units>unknown</units></metric>
<metric id="1"><name>PAPI_TOT_INS</name></metric>
<event id="0"><name>main</name><group>A</group></event>
<event id="1"><name>f&lt;int&gt;</name><group>A</group></event>
<event id="2"><name>main =&gt; f&lt;int&gt;</name><group>TAU_CALLPATH</group></event>
<userevent id="0"><name>size</name></userevent>
</definitions>
</profile_xml>
EOF
    for rank in 0 1; do
        cat <<EOF
<profile_xml>
<thread id="$rank.0.0.9" node="$rank" context="0" thread="0">
<metadata><attribute><name>Hostname</name><value>node$rank</value></attribute></metadata>
</thread>
<profile thread="$rank.0.0.9">
<name>final</name>
<interval_data metrics="0 1 ">
0 1 2 10 40 100 400
1 2 0 30 30 300 300
2 2 0 30 30 300 300
</interval_data>
<atomic_data>
0 2 5 3 4 34
</atomic_data>
</profile>
</profile_xml>
EOF
        printf '\0'
    done
    echo '<profile_xml><derivedprofile derivedentity="total"><derivedinterval_data metrics="0 1">'
    echo '0 2 4 20 80 200 800</derivedinterval_data></derivedprofile></profile_xml>'
}

@test "the merged format gives each thread its profile, without TAU's own statistics" {
    merged >tauprofile.xml
    are "$(hpc-read . | costs "$TIME")" "main 20" "main > f<int> 60"
    are "$(hpc-read . | costs PAPI_TOT_INS)" "main 200" "main > f<int> 600"
    is "$(hpc-read . | total CALLS) $(hpc-read . | total 'EVENT SUM')" "6 16"
    are "$(hpc-read --list . | cut -f 2,3,5)" $'tau merged\t0\tnode0' $'tau merged\t1\tnode1'
    head -n 20 tauprofile.xml >cut.xml
    fails_with 1 "TAU's merged profile is cut short" hpc-read cut.xml
    tau <<<'main|1 0 7 7' >profile.0.0.0
    is "$(hpc-read . | total "$TIME")" 7
}

@test "OPARI's barriers and a worker's top timer are waiting, and constructs keep their kind and line" {
    where='[OpenMP location: file:/src/app.c <20, 30>]'
    printf '%s\n' '.TAU application|1 1 0 100' 'main|1 2 40 100' "parallelfor (loop body) $where|1 0 60 60" | tau >profile.0.0.0
    printf '%s\n' '.TAU application|1 2 40 100' "parallelfor (loop body) $where|1 0 20 20" \
        "parallelfor (barrier enter/exit) $where|1 0 40 40" | tau >profile.0.0.1
    is "$(hpc-report -q --json . | jq -c '[(.parallel_efficiency | round), (.activities[] | .name, .exclusive), (.functions[0] | .name, .line)]')" \
        "[60,\"compute\",120,\"OpenMP\",80,\"!\$omp parallelfor loop body @app.c:20\",20]"
}

@test "a timer hands its time down to its samples, which tell work from waiting" {
    tau >profile.0.0.0 <<'EOF'
OpenMP_Implicit_Task|1 0 100 100
OpenMP_Implicit_Task => [CONTEXT] OpenMP_Implicit_Task => [SAMPLE] solve [{/app} {0}]|2 0 20 20
OpenMP_Implicit_Task => [CONTEXT] OpenMP_Implicit_Task => [SAMPLE] __GI___sched_yield [{} {0}]|8 0 80 80
EOF
    is "$(hpc-report --json . | jq -c '[.activities[] | .name, .exclusive]')" '["waiting",80,"compute",20]'
}

@test "OMPT's timer of a parallel region, which only the main thread has, is no imbalance" {
    printf '%s\n' 'OpenMP_Parallel_Region main|1 1 0 9000000' 'OpenMP_Implicit_Task|1 1 4000000 9000000' \
        'OpenMP_Sync_Region_Barrier main|1 0 5000000 5000000' \
        'OpenMP_Parallel_Region main => OpenMP_Implicit_Task|1 1 4000000 9000000' \
        'OpenMP_Implicit_Task => OpenMP_Sync_Region_Barrier main|1 0 5000000 5000000' | tau >profile.0.0.0
    printf '%s\n' 'OpenMP_Implicit_Task|1 1 4000000 9000000' 'OpenMP_Sync_Region_Barrier main|1 0 5000000 5000000' \
        'OpenMP_Implicit_Task => OpenMP_Sync_Region_Barrier main|1 0 5000000 5000000' | tau >profile.0.0.1
    is "$(hpc-report -q --json . | jq -c '[.findings[].rule]')" '["openmp"]'
}
