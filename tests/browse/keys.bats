#!/usr/bin/env bats
# Moving about in hpc-browse.

load ../lib/helpers
load ../lib/paths
load ../lib/known
load ../lib/overlay
load ../lib/browse

setup() {
    prepare_test
    small_run
}

@test "arrows and hjkl move, open and close" {
    browse small
    for keys in "Down Right Left Up" "j l h k"; do
        read -r down right left up <<<"$keys"
        press 2 g "$down"
        selects solve
        press "$right" "$right"
        selects "loop at a.c:10"
        press "$left" "$left" "$left"
        selects solve
        eventually screen_lacks "loop at"
        press "$up"
        selects main
    done
    press G
    selects setup
    quit
}

@test "a long list scrolls by rows and pages" {
    mapfile -t paths < <(seq 100 | awk '{ print "0.0 T f" $1 " " 101 - $1 }')
    timed_stream "${paths[@]}" >long
    WIDTH=80 HEIGHT=24 browse long
    press 4 p p NPage
    selects " f20"
    press End
    selects " f100"
    sees "100 of 100"
    press PPage Home
    selects "100.000 f1"
    quit
}

@test "the selection comes along from view to view" {
    browse small
    press j Enter
    selects "16.000 16.0% 16.000 dot"
    press 4
    selects "20.000 20.0% 20.000 dot"
    press b b
    selects "a.c:30"
    press 2 G 4 B B
    selects "15.000 15.0% 19.000 setup"
    quit
}

@test "a zoom narrows every view, adds to another, and is taken back" {
    browse small
    press 2 G z
    sees "In setup: 19.000 s, 19.0% of REALTIME"
    eventually screen_lacks solve
    press 4
    sees "4.000 4.0% 4.000 dot" "15.000 15.0% 19.000 setup"
    press 5
    sees "1 1 15.000 15.0%" "0 1 4.000 4.0%"
    press j
    sees "rank 0: compute 100%"
    press Enter 4
    sees "In setup > rank 0: 4.000 s" "0.000 4.000 setup"
    press u
    sees "In setup: 19.000 s"
    press BSpace
    sees "Total 100.000 s" solve
    selects setup
    press u
    sees "There is no zoom or jump to go back from"
    quit
}

@test "the summary leads out of a zoom, and u back into it" {
    browse small
    press 2 G z 1 Enter
    selects solve
    sees "Total 100.000 s"
    press u 2
    sees "In setup"
    quit
}

@test "a key that the terminal's entry does not know does nothing" {
    browse small
    press 2 G z $'\e[1;9P' j
    selects dot
    sees "In setup"
    quit
}

@test "Enter on a finding shows what its command prints, and u goes back" {
    known late-openmpi-c >late
    browse late
    press g
    selects "! "
    command=$(hpc-report --json late | jq -r '.findings[0].command')
    press Enter
    sees "${command% --sort*}"
    eval "rows_of ${command#hpc-report } -n 1 late" | cut -d ' ' -f 1,2 | sees_lines
    press u
    selects "! "
    quit
}

@test "the list of further questions gives the answers of hpc-report" {
    browse small
    press 7
    sees Efficiency Imbalance
    press G Enter
    sees "hpc-report --by module"
    rows_of --by module small | sees_lines
    quit
}

@test "the first further question of a GPU's run is --gpu" {
    trace=$ROOT/pipelines/tutorial/made-up-gpu.json
    browse "$trace"
    press 7 Enter
    sees "hpc-report --gpu" "Device efficiency 33% = transfer 72% x orchestration 46%"
    rows_of --gpu "$trace" | sees_lines
    quit
}

@test "c chooses a metric from those that have cost" {
    browse small
    press 2 c
    selects "100 REALTIME"
    press Down
    selects "400 BYTES"
    press Enter
    rows_of --tree --depth 1 -m BYTES small | sees_lines
    quit
}

@test "a search opens the tree at each match, the costliest first, and goes round" {
    browse small
    press / 'd.x' BSpace t Enter
    sees "Match 1 of 2"
    selects "16.000 16.0% 16.000 dot"
    press n
    selects "4.000 4.0% 4.000 dot"
    press n
    sees "Match 1 of 2"
    press N
    sees "Match 2 of 2"
    press / nowhere Enter
    sees "Nothing here matches"
    press / solve Escape
    sees "q quit"
    selects "4.000 4.0% 4.000 dot"
    quit
}

@test "m goes to the next metric and keeps the place" {
    browse small
    press 2 G m
    sees "Total 400 BYTES" "Metric 2 of 2"
    selects "300 75.0% 300 setup"
    press 1
    sees "$(hpc-report -m BYTES small | sed -n 1p)"
    press m 2
    selects "19.000 19.0% 15.000 setup"
    quit
}

@test "a formula has hpc-report's values" {
    formula="rate=\$1 / \$0"
    browse --derive "$formula" -m rate small
    press 4 s
    sees "$(rows_of --derive "$formula" -m rate --by function --sort inclusive -n 1 small | cut -d ' ' -f 1)"
    press p 5 2 H z 3 1
    sees "Total 4.000 rate"
    quit
}

@test "s sorts by inclusive cost, by name and by exclusive cost" {
    names() {
        is "$(screen | plain | sed -n 4,7p | cut -d ' ' -f 4 | paste -sd ' ')" "$1"
    }
    browse small
    press 4 s
    eventually names "main solve dot setup"
    press s
    eventually names "dot main setup solve"
    press s
    eventually names "solve dot setup main"
    quit
}

@test "? lists the keys on 80 by 24, and leads back" {
    WIDTH=80 HEIGHT=24 browse small
    press 4 '?'
    sees "1 to 7 summary" "% of the whole run"
    press '?'
    selects solve
    quit
}

@test "o charges libraries to own code, and shows them again" {
    timed_stream '0.0 T main/:3/flux/:7/pow 9' '0.0 T main/:3/flux/:8 1' '0.0 T main/:4 2' |
        jq -c 'if .name == "pow" then .module = "/usr/lib/libm.so.6" | del(.file) else . end' >run
    browse run
    press 4 g
    selects "9.000 75.0% 9.000 pow"
    press o g
    selects "10.000 83.3% 10.000 flux"
    press o g
    selects pow
    quit
}

@test "i lists the selected function's instructions" {
    echo 'volatile int sink; int main(void) { sink = 7; }' >app.c
    gcc -O1 -g -o app app.c
    merged "$PWD/app+$(nm app | awk '$3 == "main" { print "0x" $1 }') = 3" | hpc-overlay >run
    browse run
    press 4 g
    selects main
    press i
    sees "hpc-report --asm main" "$(hpc-report --asm main --json run | jq -r '.rows[0].address')"
    quit
}
