#!/usr/bin/env bats
# The page of hpc-export -f html, in Chromium (light scheme) and Firefox (dark scheme)
# shellcheck disable=SC2016 # the steps are Python, and the "$" in them is JavaScript

load ../lib/helpers
load ../lib/known
load ../lib/paths

DRIVE=$ROOT/tests/export/page/drive.py

setup_file() {
    command -v chromium chromedriver firefox-esr | sed -n '3p' | grep . ||
        skip "Chromium, ChromeDriver or Firefox is not installed"
    ((EUID == 0)) || unshare --user true || skip "Chromium's sandbox is not allowed here"
    "$DRIVE" start "$BATS_FILE_TMPDIR"
    hpc-load --foreign "$EXAMPLE" >"$BATS_FILE_TMPDIR/example"
}

teardown_file() {
    "$DRIVE" stop "$BATS_FILE_TMPDIR"
}

setup() {
    prepare_test
    ln -s "$BATS_FILE_TMPDIR/example" example
}

# page [ARGUMENT...]: exports the page that browse opens.
page() {
    hpc-export -f html -o page.html "$@"
}

# browse FRAGMENT STEPS: what the steps of page/drive.py saw, joined by "|".
browse() {
    "$DRIVE" run "$BATS_FILE_TMPDIR" "file://$PWD/page.html#$1" "$2"
}

# reported FILTER ARGUMENT...: hpc-report's JSON through jq, where "s" writes seconds as a column
# of the page does, and "percent" a percentage.
reported() {
    hpc-report --json "${@:2}" | jq -r '
        def fixed($digits): (. * pow(10; $digits) | round) + pow(10; $digits + 3) | tostring
            | "\(.[1:4] | tonumber).\(.[4:])";
        def s: fixed(3) + " s";
        def percent: fixed(1) + "%"; '"$1"
}

two_ranks() {
    stream_of '0.0 t main/even 3' '0.0 t main/skewed/skewed 1' '0.0 misses main/even 5' \
        '1.0 t main/even 3' '1.1 t main/skewed 3'
}

# "wait" is called on three paths. Rank 0 has most of the widest, and rank 1 most of all together.
three_waits() {
    stream_of '0.0 t main/a/wait 5' '1.0 t main/a/wait 1' '1.0 t main/b/wait 4' \
        '1.0 t main/b/c/wait 3' '0.0 t main/work 7'
}

@test "the summary has the figures and findings of hpc-report, prepared or as measured" {
    page example
    is "$(browse '' 'see("#title", "#totals", "#preparation", ".headline div:nth-child(3)",
            ".mpi_calls td:first-child", ".finding span")')" \
        "lulesh|9.306 s · 8 ranks, $(reported .threads example) threads|$(hpc-report example | sed -n 2p)|$(
            reported '["Parallel efficiency \(.parallel_efficiency | round)%",
                (.mpi_calls | map(.exclusive | s) | join("; ")),
                (.findings | map(.text + ".") | join("; "))] | join("|")' -n 8 example)"
    contains "$(browse '' 'see(".headline div")')" \
        "$(reported '"MPI communication × \(.mpi_communication | round)%"' example)"
    page --as-measured example
    is "$(browse '' 'see("#totals", "#preparation")')" '9.306 s · 8 ranks, 24 threads|'
}

@test "a finding leads to its evidence, which has the rows of its command" {
    known late-openmpi-c >late
    page late
    command=$(hpc-report --json late | jq -r '.findings[0].command')
    IFS='|' read -r printed first < <(browse '' '
click(".finding .link"); see("#answer code", "#answer .card:first-of-type tr:first-child td:first-child")')
    is "$printed" "$command"
    contains "$(eval "$command late" | sed -n '/^$/,$p' | sed -n 3p)" "${first% s} "
}

# 200 ranks wait for rank 77, which alone spends a second in "setup".
one_late_rank() {
    seq 0 199 | awk '{ printf "%d.0 0:solve 1:%s 2:solve 3:solve\n", $1, $1 == 77 ? "setup" : "MPI_Barrier" }' |
        "$ROOT/tests/lib/timelines.py" write
}

@test "of 200 ranks, the late one and its function are in the answers and the timeline" {
    one_late_rank | page
    is "$(browse 'view=answers&answer=hpc-report+--blame' '
see("#answer tr:first-child td.name")
press("Right"); note("[...$$(`#answer tbody tr`)].find(row => row.innerText.includes(`199.0`)).cells[0].innerText")
click("#to-timeline"); see("#waited-for")')" \
        'setup app|77|Waited for, in the whole run: setup 199 s'
}

@test "the finding on a GPU's copies leads to --gpu, with its kernels" {
    page "$ROOT/pipelines/tutorial/made-up-gpu.json"
    seen=$(browse '' 'note("$$(`.finding`)[1].querySelector(`.link`).click()"); see("#answer code", "#answer td.name")')
    contains "$seen" "hpc-report --gpu|augment data.py:40"
    contains "$seen" "conv_backward in aten::convolution_backward"
}

@test "messages are a table, and a picture of who sends to whom" {
    stream_of '0.0 t main 1' '1.0 t main 1' | jq -c 'if .type == "stream" then .version = 3 else . end |
        if .type == "profile" then ., {type: "messages", profile: .id, receiver: (1 - .rank),
            count: (2 + .rank), bytes: (4000 - 3000 * .rank)} else . end' | page
    is "$(browse 'view=answers&answer=hpc-report+--messages' '
point("#matrix", 0.8, 100); see("#tip"); point("#matrix", 0.3, 300); see("#tip")
note("$$(`#printed tbody tr`).length")')" \
        'From rank 0 to rank 1 2 messages, 4 kB|From rank 1 to rank 0 3 messages, 1 kB|2'
}

@test "own code has tables of its own, to which the summary leads" {
    stream_of '0.0 t main/:3/flux/:7/pow 9' '0.0 t main/:3/flux/:8 1' '0.0 t main/:4 2' |
        jq -c 'if .name == "pow" then .module = "/usr/lib/libm.so.6" | del(.file) else . end' | page
    is "$(browse '' '
click(".functions .link"); see("#listing .selected td:first-child", "#selection h2")
choose("#kind", "Own lines"); see("#listing tr:first-child td:first-child", "#selection h2")
choose("#kind", "Functions"); see("#selection h2")')" '10|flux|9|a.c:7 in flux|pow'
}

@test "lines have a table without source, and with it a loop shows its hottest line and a caller its call" {
    seq -f 'line %g' 60 >a.c
    stream_of '0.0 t main/:50/f/@5/:6 1' '0.0 t main/:50/f/@5/:30 4' '0.0 t main/:40/g 6' |
        jq -c 'if .kind == "function" then .file = "a.c" else . end' >run
    page run
    is "$(browse 'view=table&kind=lines&search=a.c:30' 'see("#listing td:first-child", "#listing td.name")')" \
        '4|a.c:30 f'
    page --with-source run
    is "$(browse 'view=table&kind=loops' '
see(".source .selected .code"); click(".callers .link"); see(".source .selected .code")')" 'line 30|line 50'
}

@test "the source of a database is its own copy" {
    page --with-source "$ROOT/pipelines/tutorial/database"
    contains "$(browse view=table 'see(".source th.name")')" heat.c
}

@test "a search takes names as printed, files and modules, and not parameters; it says what it adds up" {
    stream_of '0.0 t main/MPI_Send 3' '0.0 t main/MPI_Recv 2' '0.0 t main/pack(ompi_datatype_t*) 4' \
        '0.0 t main/compilation 1' '0.0 t main/dot 5' '0.0 t main/dot_all 5' | page
    is "$(browse view=table '
for text in "MPI", "pack(ompi_datatype_t*)", "app":
    press("/", text); see("#listing td.name"); click("#to-table")
press("/", "MPI"); see("#table-note"); press("Enter", "Enter"); see("#selection h2")
press("/", "dot"); click("#listing tr:first-child"); click("#selection .note .link"); see("#matches")')" \
        'MPI_Send app; MPI_Recv app|pack(ompi_datatype_t*) app|dot app; dot_all app; pack(ompi_datatype_t*) app; MPI_Send app; MPI_Recv app; compilation app; main app|2 matching rows. Excl. 5 (25.0%) together. Adds up MPI_Send, MPI_Recv. Enter visits them.|MPI_Recv|5 (25.0%) in 1 call path of the whole run'
}

@test "a search is one step for Back, however many keys it takes" {
    two_ranks | page
    is "$(browse '' '
click("#to-table"); press("/", "skewed"); back(); see("[aria-current=true]"); note("$(`#search`).value")')" 'Table|'
}

@test "the table has the functions, loops and callers of hpc-report" {
    page example
    costs='.rows | map("\(.exclusive | s); \(.exclusive_percent | percent); \(.inclusive | s)") | join("; ")'
    is "$(browse view=table '
first = "#listing tr:nth-child(-n+5) td:nth-child(-n+3)"
see(first); choose("#kind", "Loops"); see(first)')" \
        "$(reported "$costs" --by function -n 5 example)|$(reported "$costs" --by loop -n 5 example)"
    is "$(browse 'view=table&search=^PMPI_Wait$' 'see(".callers td:first-child")')" \
        "$(reported '.rows[1:] | map(.inclusive | s) | join("; ")' \
            --callers '^PMPI_Wait$' --depth 1 --threshold 0 example)"
}

@test "the table sorts, and leads from a loop to its callers and to the flame graph" {
    stream_of '0.0 t main/:1/f/@5/:6 4' '1.0 t main/g/:2/f/@5/:6 2' '0.0 t main/g 3' '1.0 t main/g 4' \
        '0.0 t main/:1/f/:7/f/:8 0.5' | page
    is "$(browse view=table '
names = "#listing td.name"
see(names); click("#sort-inclusive"); see(names); click("#sort-name"); click("#sort-name"); see(names)
click("#sort-excess"); see("#listing tr:first-child td:nth-child(n+5)")
press("Down"); see("#selection h2")
choose("#kind", "Loops"); see("#selection h2", ".callers td")
click(".callers tr:last-child .link"); see("#selection h2")
click("#selection .note .link"); see("#matches")')" \
        'g app; f app; main app|main app; g app; f app|main app; g app; f app|1.5; g app|f|loop at a.c:5 in f|4; 66.7%; main a.c:1; 2; 33.3%; g a.c:2|g|9 (66.7%) in 1 call path of the whole run'
}

@test "the timeline has the cells of hpc-report, and zooms" {
    page example
    # Four cells of the first lane, which starts at about a tenth of the width.
    for layer in 0 2; do
        is "$(browse "view=timeline&layer=$layer&from=1000&to=1004" '
for share in 0.2, 0.42, 0.65, 0.9: point("#lanes", share, 30); see("#tip-name")')" \
            "$(reported '.rows[1000:1004] | map(.name) | join("|")' \
                --timeline --bins 2000 --depth $((2 * layer)) example)"
    done
    is "$(browse view=timeline '
drag("#lanes", 0.5, 0.6, 30); note("$(`#whole-run`).disabled")
press("Escape"); note("$(`#whole-run`).disabled")
choose("#layer", "innermost"); press("/", "sched_yield"); note("$$(`#subjects .key`).length")')" \
        'false|true|1'
    is "$(browse 'view=timeline&from=1000&to=1004' 'note(
        "Math.round($$(`#subjects .key`).reduce((sum, key) => sum + parseFloat(key.innerText.split(` `).pop()), 0))")')" 100
}

@test "a click or a key zooms, and shows the frame's cost by rank" {
    two_ranks | page
    is "$(browse view=flame '
click_frame(0.8, 2); see("#name", "#figures div"); point("#ranks", 0.05); see("#tip")
press("Left"); see("#name"); press("Up"); see("#name"); press("Escape"); see("#name")')" \
        'skewed|Incl. 4 (40.0%); Excl. 3 (30.0%); Mean of a rank 2; Greatest: rank 1 3; Imbalance 33.3%|rank 0 1|even|main|all'
}

@test "a search gives the ranks of all matches together, and then of each, saying which" {
    three_waits | page
    is "$(browse '' '
press("/", "WAIT", "Enter"); see("#name", "#figures div:nth-child(4)", "#matches")
press("n"); see("#place", "#figures div:nth-child(4)", "#matches")
press("N"); see("#matches")')" \
        'All matches of “WAIT” together|Greatest: rank 1 8|13 (65.0%) in 3 call paths of the whole run|This call path only · app · All its callers|Greatest: rank 0 5|Match 1 of 3; 13 (65.0%) in 3 call paths of the whole run|Match 3 of 3; 13 (65.0%) in 3 call paths of the whole run'
}

@test "a search counts recursion once, and adds several functions up by rank" {
    two_ranks | page
    is "$(browse search=skew 'see("#matches"); press("/", "^(ev|sk)"); see("#figures div")')" \
        '4 (40.0%) in 1 call path of the whole run|Incl. 10 (100.0%); Mean of a rank 5; Greatest: rank 1 6; Imbalance 16.7%'
}

@test "a search says how many matches lie in the zoom, keeps imbalance colours, and knows a bad pattern" {
    three_waits | page
    is "$(browse 'view=flame&colour=imbalance' '
click_frame(0.1, 2); press("/", "wait"); see("#name", "#matches", "#legend .key:first-child")
see_colour(0.2, 3)
press("Enter", "/", "*MPI*"); see("#matches")')" \
        'All matches of “wait” together|2 of 3 in this zoom, 7 (35.0%); 13 (65.0%) in 3 call paths of the whole run|even|240,118,92|No match, and not a valid pattern; .* stands for any text'
}

@test "the browser's Back returns to the previous zoom and view" {
    two_ranks | page
    is "$(browse '' '
click("#to-flame"); click_frame(0.5, 1); click_frame(0.1, 2); see("#name")
back(); see("#name"); back(); see("#name"); back(); see("[aria-current=true]")')" 'even|main|all|Summary'
}

@test "after a search or the choice of a metric, the keys move in the graph" {
    two_ranks | page
    is "$(browse view=flame '
press("/", "even", "Down"); see("#name")
press("/", "Escape"); see("#name"); press("Escape"); see("#name")
choose("#metric", "misses"); press("Down", "Down"); see("#name", "#figures div"); note("$(`#metric`).value")')" \
        'main|All matches of “even” together|all|even|Incl. 5 (100.0%); Excl. 5 (100.0%)|misses'
}

@test "/ selects the old text" {
    two_ranks | page
    is "$(browse view=flame 'press("/", "even", "Enter", "/", "main"); note("$(`#search`).value")')" main
}

@test "every figure of a metric in bytes has a unit" {
    stream_of '0.0 B f 2500000' '1.0 B f 500000' '1.0 B g 12' | sed 's/"B"/"IO Bytes Read"/g' | page
    is "$(browse '' 'see("#totals", ".functions td:first-child")
click("#to-flame"); click_frame(0.5, 1); see("#figures dd", "#tip-text")
click("#to-table"); see("#listing td:nth-child(odd)")')" \
        '3 MB · 2 ranks, 2 threads|3.000 MB; <0.001 MB|3 MB (100.0%); 3 MB (100.0%); 1.5 MB; 2.5 MB; 40.0%|3 MB (100.0%), excl. 3 MB, imbalance 40.0% app|3.000 MB; 3.000 MB; 1.000 MB; <0.001 MB; <0.001 MB; <0.001 MB'
    page -m 'Bytes Leaked' --foreign "$DATA/bytes-2020"
    is "$(browse '' 'see(".headline dd:first-of-type")' | cut -d ';' -f 1)" '1.46 kB'
}

@test "in a narrow window a long name leaves room for all figures" {
    name=$(printf 'ns::Matrix<double>::%.0s' {1..19})solve
    stream_of "0.0 t $name 123456789" "1.0 t $name 987654321" | page
    is "$(browse 'view=flame&zoom=1' '
for width in 900, 520:
    resize(width)
    note("""$$("#figures dd").map(figure => {
        const {right, bottom} = figure.getBoundingClientRect();
        return figure === document.elementFromPoint(right - 2, bottom - 2);
    })""")')" 'true,true,true,true,true|true,true,true,true,true'
}

@test "the tooltip follows the graph under a pointer at rest" {
    stream_of "0.0 t $(seq -s / -f 'f%g' 80) 2" '0.0 t g 1' | page
    is "$(browse view=flame '
point_at_frame(0.9, 1); see("#tip-name"); press("Down"); see("#tip-name")
scroll("#scroller", 190); see("#tip-name")
press("Escape"); scroll("#scroller", 190); see("#tip-name")')" 'g|f1|f11|'
}

@test "the callers of a zoomed frame can be read in either scheme" {
    two_ranks | page
    is "$(browse view=flame '
click_frame(0.1, 2); seen.extend(contrast_of_label(row) > 4.5 for row in (1, 2))')" 'True|True'
}

@test "scrolling ends where the graph does, though narrow paths go deeper" {
    stream_of "0.0 t $(seq -s / -f 'f%g' 60) 100000" "0.0 t $(seq -s / -f 'g%g' 300) 1" | page
    is "$(browse view=flame '
scroll("#scroller", 100000)
point("#scroller", 0.5, evaluate("$(`#scroller`).clientHeight") - 8); see("#tip-name")')" f60
}

@test "modules keep their colours when the metric changes" {
    stream_of '0.0 t f 9' '0.0 t g 1' '0.0 u f 1' '0.0 u g 9' |
        jq -c 'if .name == "g" then .module = "libg.so" else . end' | page
    IFS='|' read -r f g f_later g_later < <(browse view=flame '
see_colour(0.5, 1); see_colour(0.95, 1); choose("#metric", "u"); see_colour(0.95, 1); see_colour(0.5, 1)')
    is "$f_later $g_later" "$f $g"
    lacks "$f" "$g"
}

@test "source is in the page only with --with-source, and only near lines with cost" {
    seq -f 'line %g </script>' 40 | sed 's/$/\r/' >a.c
    stream_of '0.0 t f/:10 3' '0.0 t f/:11/g/:12 1' |
        jq -c 'if .name == "f" then .file = "a.c" | .line = 8 else . end' >run
    page run
    lacks "$(<page.html)" 'line 10'
    page --with-source run
    lacks "$(<page.html)" 'line 19'
    is "$(browse view=table 'see(".source .selected td", ".source .selected + tr td")')" \
        '3; 3; 10; line 10 </script>|; 1; 11; line 11 </script>'
    rm a.c
    contains "$(page --with-source run 2>&1)" 'the page has no source'
}

@test "a large run is folded and binned to below 5 MB, says so, and keeps exact figures" {
    awk 'BEGIN { for (rank = 0; rank < 1100; rank++) printf "%d.0 t main/big %d\n", rank, rank == 777 ? 900 : 500
        for (i = 0; i < 45000; i++) printf "%d.0 t main/a%d/b%d/leaf 1\n", i % 1100, i % 300, i / 300 }' |
        "$ROOT/tests/lib/paths_to_stream.py" | page
    (($(wc -c <page.html) < 5000000))
    IFS='|' read -r folding binning big leaf < <(browse search=big '
see("#flame-note", "#aside-title", "#figures div:nth-child(4)"); press("/", "leaf"); see("#figures div:first-child")')
    contains "$folding" 'Folded to keep the page small'
    contains "$binning" 'in bins of 2 ranks'
    is "$big|$leaf" 'Greatest: rank 777 900|Incl. 45,000 (7.6%)'
}

@test "8,000 metrics fit into 5 MB" {
    seq 8000 | awk '{ printf "%d.0 m%d main/f%d 1\n", $1 % 4, $1, $1 % 50 }' | "$ROOT/tests/lib/paths_to_stream.py" | page
    (($(wc -c <page.html) < 5000000))
    is "$(browse 'view=table&metric=m8000' 'see("#listing tr:first-child td.name")')" 'f0 app'
}

@test "sums alone, several runs, and a run without traces or cost all give working pages" {
    hpc-summarize --drop-profiles example | page
    is "$(browse 'view=flame&colour=imbalance' 'see("#figures div", "#aside-title")')" \
        'Incl. 9.306 s (100.0%); Excl. 0 s (0.0%)|The input holds only sums over threads, so there are no costs by rank.'
    two_ranks | jq -c 'if .type == "stream" then .version = 2
        elif .type == "profile" then .run = "run\(.rank)" | .rank = 0 else . end' | page
    is "$(browse view=flame 'see("#totals", "#figures div:nth-child(4)"); click("#to-timeline"); see("#timeline p")')" \
        '10 · 2 runs, 2 ranks, 3 threads|Greatest: run 2 rank 0 6|This run has no traces. Measure with hpc-record or hpcrun -t to get a timeline.'
    stream_of '0.0 t - 0' | page
    is "$(browse '' 'click("#to-flame"); click_frame(0.5, 0); see("#totals", "#figures dd")
click("#to-table"); press("Down"); see("#table-note")')" '0 · 1 thread|0; 0|0 rows.'
}

@test "a search of the timeline finds a function's cells at any depth, where traces name only entries" {
    page example
    seen=$(browse 'view=timeline&search=EvalEOSForElems' 'see("#subjects .key")')
    # It has 46 % of the CPU time, and the ranks were on a CPU for a quarter of the run.
    is "$seen" '“EvalEOSForElems” 10.9%'
}

@test "a stream whose trace files have gone gives the rest of its page" {
    cp -r "$EXAMPLE" measured
    hpc-load --foreign measured >run
    rm -r measured
    contains "$(page run 2>&1)" 'the page has no timeline'
    is "$(browse view=timeline 'see("#timeline p")')" 'No timeline could be made from the traces of this run.'
}

@test "--vs shows what grew, fell, came and went" {
    stream_of '0.0 t main/grows 4' '0.0 t main/falls 6' '0.0 t main/stays 3' '0.0 t main/goes 2' >a
    stream_of '0.0 t main/grows 9' '0.0 t main/falls 3' '0.0 t main/stays 3' '0.0 t main/comes 1' >b
    page a --vs b
    is "$(browse '' '
see("#preparation p", "#changes tr")
for share in 0.2, 0.6, 0.8: see_colour(share, 2)
click_frame(0.9, 2); see("#name", "#figures div")
press("Escape"); choose("#width", "of B"); click_frame(0.98, 2); see("#name", "#figures div:nth-child(3)")')" \
        'A: 15 of t, a; B: 16 of t, b|+5 grows app; -3 falls app; -2 goes app; +1 comes app|240,118,92|98,162,230|195,200,207|goes|A 2; B 0; Change -2 (-100.0%); Change of excl. -2 (-100.0%)|comes|Change +1 (new)'
}

@test "--vs takes repeats, and has the interval of hpc-diff" {
    for cost in 10 14 11 16; do stream_of "0.0 t f $cost" >"run$cost"; done
    page run10 run14 --vs run11 run16
    is "$(browse zoom=1 'see("#figures div:nth-child(-n+3)"); see_colour(0.5, 1)')" \
        "A 12; B 13.5; Change +1.5 ± $(hpc-diff --json run10 run14 --vs run11 run16 |
            jq '.rows[0] | (.exclusive_high - .exclusive_change) * 1000 | round / 1000') (within noise)|195,200,207"
}

@test "--vs lists a function that grew a little on many paths, and a search has its interval at any widths" {
    for run in 1 2 3 4; do
        awk -v run="$run" 'BEGIN { for (i = 1; i <= 30; i++) printf "0.0 t main/f%d/leaf %g\n", i, 10 + (run > 2) + (i + run) % 2 * 4 + run / 10 }' |
            "$ROOT/tests/lib/paths_to_stream.py" >"run$run"
    done
    page run1 run2 --vs run3 run4
    change="+36 ± $(hpc-diff --json run1 run2 --vs run3 run4 |
        jq '.rows[0] | (.exclusive_high - .exclusive_change) * 1000 | round / 1000') (+9.9%)"
    is "$(browse '' '
see("#changes tr"); click("#changes .link"); see("#figures div:nth-child(3) dd")
choose("#width", "of A"); see("#figures div:nth-child(3) dd")')" "+36 leaf app|$change|$change"
}

@test "a name cannot set the direction of writing" {
    stream_of $'0.0 t a\xe2\x80\xaeb 1' | jq -c . >run
    page run
    is "$(browse '' 'see(".functions .link")')" 'a???b'
}

@test "names are text in every view" {
    name='</script><!--<img src=x onerror=document.write(1)>&amp;"@DATA@ é'
    stream_of '0.0 t f 1' | jq -c --arg name "$name" 'walk(if IN("t", "f", "app") then $name else . end)' >run
    page run
    is "$(browse '' 'see(".functions .link"); click("#to-table"); see("#selection h2")
click("#to-flame"); click_frame(0.5, 1); see("#name", "#tip-name")
note("$(`#metric`).value"); note("document.images.length")')" "$name|$name|$name|$name|$name|0"
    page run --vs run
    is "$(browse zoom=1 'see("#name"); note("document.images.length")')" "$name|0"
}
