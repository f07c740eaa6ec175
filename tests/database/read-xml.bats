#!/usr/bin/env bats
# Reading experiment.xml databases, and comparing ours with those of hpcprof in tests/data.

load ../lib/helpers
load ../lib/paths
load ../lib/emitxml

STORED=$DATA/experiment
CASES=(serial-2019 bytes-2019 mpi-2020 threads-2020 retcnt-2020)

# copy CASE: a database of hpcprof's, as "old".
copy() {
    rm -rf old && cp -r "$STORED/$1" old
}

# convert INPUT OPTION...: the database "db", with statistics and *.metric-db files.
convert() {
    hpc-prof -q --force --foreign -f xml -M stats --metric-db yes -o db "${@:2}" "$1"
}

# agrees CASE: "db" has hpcprof's figures, of which there are many.
agrees() {
    (($(xml compare db "$STORED/$1") > 50))
}

# identities INPUT: "RANK.THREAD" for each profile, with "=N" for a sum and "-" for only a trace.
identities() {
    hpc-read -q --json "$1" | jq -r 'select(.type == "profile") |
        if .sum_of then "=\(.sum_of)" else "\(.rank).\(.thread)" + (if .metrics == [] then "-" else "" end) end' | xargs
}

# root_statistics INPUT
root_statistics() {
    hpc-read -q "$1" | hpc-summarize --json | jq -r 'select(.type == "summary" and .context == 0 and .metric == "CPUTIME (sec)").inclusive |
        [.sum, .mean, .stddev, .max] | map(if . then . * 1000 | round else "-" end) | join(" ")'
}

# document COLUMNS TREE: the database "old", with the procedures 1 main and 2 f.
document() {
    mkdir -p old
    cat >old/experiment.xml <<EOF
<?xml version="1.0"?>
<HPCToolkitExperiment version="2.2"><Header n="app"/><SecCallPathProfile i="0" n="app"><SecHeader>
<MetricTable>$1</MetricTable>
<LoadModuleTable><LoadModule i="1" n="app"/></LoadModuleTable><FileTable><File i="1" n="a.c"/></FileTable>
<ProcedureTable><Procedure i="1" n="main"/><Procedure i="2" n="f"/></ProcedureTable></SecHeader>
<SecCallPathProfileData>$2</SecCallPathProfileData></SecCallPathProfile></HPCToolkitExperiment>
EOF
}

SUMS='<Metric i="0" n="t:Sum (I)" v="derived-incr" t="inclusive"/><Metric i="1" n="t:Sum (E)" v="derived-incr" t="exclusive"/>'

# costs INCLUSIVE [EXCLUSIVE]
costs() {
    printf '<M n="0" v="%s"/><M n="1" v="%s"/>' "$1" "${2:-0}"
}

@test "our database of a measurement has hpcprof's figures" {
    for case in "${CASES[@]}"; do
        convert "$DATA/$case"
        agrees "$case"
    done
}

@test "the comparison with hpcprof notices a changed value" {
    convert "$DATA/threads-2020"
    sed -i '/<S /{n;s/v="0\./v="1./}' db/experiment.xml
    fails_with 1 AssertionError xml compare db "$STORED/threads-2020"
}

@test "a database that is read and written again keeps its figures, also by way of meta.db" {
    for case in "${CASES[@]}"; do
        convert "$STORED/$case"
        agrees "$case"
    done
    hpc-prof -q -f metadb -o new "$STORED/threads-2020"
    convert new
    is "$(hpc-report --tree --csv db | cut -d , -f 1-3)" \
        "$(hpc-report --tree --csv "$STORED/threads-2020" | cut -d , -f 1-3)"
    is "$(root_statistics db)" "$(root_statistics "$STORED/threads-2020")"
}

@test "a database gives the same answers as its measurement" {
    for case in serial-2019 bytes-2019 mpi-2020 retcnt-2020; do
        for question in --tree '--by function' '--by line' '--by loop' '--by thread'; do
            # shellcheck disable=SC2086 # an option and its value
            is "$(hpc-report $question "$STORED/$case")" "$(hpc-report $question --foreign "$DATA/$case")"
        done
    done
}

@test "return counts stay on their frames, and leaks are a formula in every version" {
    is "$(hpc-read "$STORED/retcnt-2020" | total RETCNT)" 26
    for case in bytes-2019 bytes-2020-pruned; do
        contains "$(hpc-report -m 'Bytes Leaked' --match '^leak$' --by function "$STORED/$case")" ' 500 3'
    done
}

@test "files that hpcviewer has joined give the same as loose ones" {
    copy mpi-2020
    python3 "$ROOT/tests/lib/join_files.py" old/experiment-1.mdb old/*.metric-db
    python3 "$ROOT/tests/lib/join_files.py" old/experiment.mt old/*.hpctrace
    is "$(hpc-report --by thread --as-measured old | cut -c -30)" \
        "$(hpc-report --by thread --as-measured "$STORED/mpi-2020" | cut -c -30)"
    convert old
    is "$(xml check db) $(cat db/*.hpctrace | wc -c)" "ok $(cat "$STORED"/mpi-2020/*.hpctrace | wc -c)"
    truncate -s -1 old/experiment.mt
    fails_with 1 'experiment.mt: cut short' hpc-read old
}

@test "the cost of missing files becomes a sum, and the statistics stay whole" {
    copy threads-2020
    rm old/*-00[23]-*.metric-db
    is "$(identities old)" '0.0 0.1 0.4 =2 0.2- 0.3-'
    is "$(root_statistics old)" "$(root_statistics "$STORED/threads-2020")"
    hpc-read old 2>warnings >/dev/null
    contains "$(cat warnings)" 'only 3 of its threads'
    convert old
    is "$(xml grid db) $(identities db)" '2 ranks of 5 threads 0.0 0.1 0.4 =2 0.2- 0.3-'
}

@test "a database of sums keeps its stored statistics, and claims no others" {
    copy threads-2020
    rm old/*.metric-db old/*.hpctrace
    is "$(identities old) $(root_statistics old)" "=5 $(root_statistics "$STORED/threads-2020")"
    hpc-prof -q -f xml -M stats -o db old
    (($(xml compare db old) > 50))
    hpc-prof -q --force -f xml -o db old
    is "$(identities db) $(root_statistics db)" '=0 2722 - - -'
    hpc-prof -q -f xml -M stats -o again db
    lacks "$(xml columns again)" StdDev
}

@test "a report shows the stored statistics, whether all files by thread are gone or only some" {
    workers() {
        hpc-report -q --as-measured --by function --match '^worker$' --json "$1" |
            jq -c '.rows[0] | [.inclusive_mean, .inclusive_stddev, .inclusive_min, .inclusive_max | . * 1000 | round]'
    }
    copy threads-2020
    is "$(workers old)" '[530,270,0,755]'
    rm old/*-00[23]-*.metric-db
    is "$(workers old)" '[530,270,0,755]'
    rm old/*.metric-db
    is "$(workers old)" '[530,270,0,755]'
}

@test "a deviation that six digits of the squares hide is not shown as 0" {
    stream_of '0.0 t f 1000.01' '1.0 t f 1000.03' | hpc-summarize | hpc-emitxml -d db -M stats
    sed -i -E 's/v="2000080\.[0-9]*"/v="2.00008e+06"/g' db/experiment.xml
    contains "$(cat db/experiment.xml)" 2.00008e+06
    is "$(hpc-report --by function --json db | jq '.rows[0].inclusive_stddev * 1000 | round')" 10
}

@test "columns by thread are profiles, raw or finished, beside sums or alone" {
    stream_of '0.0 t f/:1 1' '0.0 t f/:1/g/:2 2' '1.3 t f/:1 4' | hpc-summarize >in
    for columns in thread thread,sum; do
        hpc-emitxml -d db -M $columns in
        is "$(identities db): $(hpc-read db | paths)" '0.0 1.3: f/:1 5, f/:1/call/g/:2 2'
    done
}

@test "groups keep their own threads" {
    hpc-prof -q --foreign -f xml -M stats --metric-db yes -o db "$DATA"/{threads,retcnt}-2020
    is "$(identities db)" '0.0 0.1 0.2 0.3 0.4 0.0'
    hpc-prof -q -f xml -M stats --metric-db yes -o again db
    (($(xml compare again db) > 50))
}

@test "what was pruned goes to its frame or to a placeholder, and is left out again" {
    document "$SUMS" "$(costs 100)<PF i=\"2\" l=\"1\" lm=\"1\" f=\"1\" n=\"1\">$(costs 100 70)
        <S i=\"3\" l=\"2\">$(costs 60 60)</S><C i=\"4\" l=\"3\">$(costs 25)</C></PF>"
    is "$(hpc-read old | paths)" 'main/:0 10, main/:2 60, main/:3/call/<pruned> 25, main/<pruned> 5'
    hpc-prof -q -f xml -o db old
    is "$(tree 't:Sum (I)' 't:Sum (E)')" 'root 100 0, PF main 100 70, S 2 60 60, C 3 25 0'
}

@test "rounding to six digits is not taken for pruning" {
    document "$SUMS" "$(costs 1e+06)<PF l=\"1\" n=\"1\">$(costs 1e+06 1e+06)
        <S l=\"2\">$(costs 666666 666666)</S><S l=\"3\">$(costs 333331 333331)</S></PF>"
    is "$(hpc-read old | paths)" 'main/:2 666666, main/:3 333331'
}

@test "the vDSO and its functions have the names that they have in the measurement" {
    document "$SUMS" "$(costs 1)<PF lm=\"1\" f=\"1\" n=\"2\">$(costs 1 1)<S l=\"0\">$(costs 1 1)</S></PF>"
    sed -i 's/i="1" n="app"/i="1" n="[vdso]"/; s/"a.c"/"[5b69.vdso]"/; s/n="f"/n="__vdso_time [5b69.vdso]"/' old/experiment.xml
    is "$(hpc-report --by function --json old | jq -r '.rows[0] | "\(.name) \(.module)"')" '__vdso_time 5b69.[vdso]'
}

@test "our pruned files by thread keep each thread's total" {
    stream_of '0.0 t f/:1 1' '0.0 t f/:1/g/:2 2' '0.1 t f/:3 97' | emit --prune 10 --metric-db
    is "$(hpc-read db | paths)" 'f/:3 97, f/:null 1, f/<pruned> 2'
}

@test "the oldest columns count samples of a period" {
    document '<Metric i="0" n="t"><Info><NV n="period" v="1000"/></Info></Metric>' \
        "<PF n='1' l='1'><!-- note --><L l='4-9'><S l='5'><M v='3' n='0'></M></S></L></PF>"
    is "$(hpc-read old | paths)" 'main/@4/:5 3000'
}

@test "a description that hpcprof did not escape is read as it stands" {
    document '<Metric i="0" n="t" md="a < b && "c" &amp; d" em="0"/>' ''
    is "$(hpc-read --json old | jq -r 'select(.type == "metric").description')" 'a < b && "c" & d'
}

@test "a formula that cannot be used is left out with a warning" {
    document "$SUMS"'<Metric i="2" n="r"><MetricFormula t="view" frm="log(#9)"/></Metric>' ''
    hpc-read old 2>warnings >/dev/null
    contains "$(cat warnings)" "metric 'r' is left out"
}

@test "sources come from the database" {
    seq -f 'line %g;' 9 >a.c
    stream_of '0.0 t f/:3 1' | sed "s,a\\.c,$PWD/a.c," | emit
    rm a.c
    contains "$(hpc-report --source a.c db)" 'line 3;'
    hpc-prof -f xml -o again db
    cmp "db/src$PWD/a.c" "again/src$PWD/a.c"
}

@test "XML 4.0 and flat profiles are refused by name" {
    document "$SUMS" ''
    sed 's/"2\.2"/"4.0"/' old/experiment.xml >four.xml
    fails_with 1 'experiment.xml 4.0' hpc-read four.xml
    sed -i 's/SecCallPathProfile/SecFlatProfile/g' old/experiment.xml
    fails_with 1 'a flat profile' hpc-read old
}

@test "an XML file that is cut anywhere is an error" {
    copy retcnt-2020
    size=$(stat -c %s old/experiment.xml)
    for ((length = size - 2; length > 0; length -= 1013)); do
        truncate -s $length old/experiment.xml
        fails_with 1 experiment.xml hpc-read old
    done
}

@test "impossible elements and costs are errors" {
    document "$SUMS" '<PF l="1" n="7"/>'
    fails_with 1 'line 6: no procedure has the id 7' hpc-read old
    document "$SUMS" '<PF l="1" n="1"><S l="1"></PF></S>'
    fails_with 1 'not well-formed' hpc-read old
    document "$SUMS" "$(costs nan)"
    fails_with 1 "'nan' is no valid number" hpc-read old
    document "$SUMS" "$(costs 1)<PF n=\"1\">$(costs 1)<S>$(costs 2)</S></PF>"
    fails_with 1 'costs less than what lies inside it' hpc-read old
}

@test "a metric-db file that is cut, changed, doubled or another database's is an error" {
    copy threads-2020
    files=(old/*.metric-db)
    truncate -s -8 "${files[1]}"
    fails_with 1 'metric-db: the file is cut short' hpc-read old
    cp "$STORED"/retcnt-2020/*.metric-db "${files[1]}"
    fails_with 1 'are not those of experiment.xml' hpc-read old
    cp "${files[2]}" "${files[1]}"
    fails_with 1 'but its threads add up to' hpc-read old
    copy threads-2020
    size=$(stat -c %s "${files[1]}")
    truncate -s 80 "${files[1]}" && truncate -s "$size" "${files[1]}"
    fails_with 1 'costs more than what lies inside it' hpc-read old
}

@test "a format that hpcviewer cannot apply is not written" {
    for format in '%6.2f %%' %d %6.2lf; do
        stream_of '0.0 t f 1' | jq -c --arg f "$format" 'if .type == "metric" then .format = $f else . end' | emit
        attribute //Metric/@fmt >>formats
    done
    is "$(tr -d '\n' <formats)" '%6.2f %%'
}
