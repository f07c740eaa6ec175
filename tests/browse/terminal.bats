#!/usr/bin/env bats
# hpc-browse and the terminal that it runs in.
# shellcheck disable=SC2016 # commands are expanded by the shell in tmux

load ../lib/helpers
load ../lib/paths
load ../lib/known
load ../lib/browse

setup() {
    prepare_test
    small_run
}

@test "without a terminal it says to use hpc-report" {
    fails_with 1 "the output is no terminal; use hpc-report" hpc-browse small
}

@test "a terminal that is unknown, or cannot do it, gets a remedy" {
    open_terminal 120 24 'TERM=unheard-of hpc-browse small; TERM=dumb hpc-browse small; TERM= hpc-browse small'
    sees "no terminfo entry for 'unheard-of'; try TERM=xterm-256color" \
        "a 'dumb' terminal has no full screen" "TERM is not set" "status 1"
}

@test "it follows a resize, down to nothing" {
    WIDTH=80 HEIGHT=24 browse --foreign "$EXAMPLE"
    for view in 1 2 3 4 5 6; do
        press "$view"
        for size in "1 1" "20 3" "45 14" "200 50"; do
            read -r width height <<<"$size"
            terminal resize-window -t "s$SESSION" -x "$width" -y "$height"
            press j H p
        done
    done
    press 4
    bottom_has_keys() {
        contains "$(screen | sed -n "$1p")" "q quit"
    }
    eventually bottom_has_keys 50
    terminal resize-window -t "s$SESSION" -x 80 -y 24
    eventually bottom_has_keys 24
    quit
}

@test "a wide screen has the pane beside the list" {
    WIDTH=180 browse small
    press 4
    sees "Function 1 of 4 │ Excl. Incl. Line a.c"
    quit
}

@test "NO_COLOR leaves no colour" {
    colours() {
        screen -e | grep -ac $'\e\\[[0-9;]*[34][0-7]m' || true
    }
    known late-openmpi-c >late
    browse late
    (($(colours) > 0))
    open_terminal 80 24 'NO_COLOR=1 hpc-browse late'
    sees "q quit"
    is "$(colours)" 0
    press 6
    sees "Main activity"
    is "$(colours)" 0
}

@test "a locale without UTF-8, or one that is not installed, gives ASCII" {
    timed_stream '0.0 T main/größe 3' '0.0 T main/漢字 1' >names
    for locale in C xx_XX.UTF-8; do
        open_terminal 80 24 "LC_ALL=$locale hpc-browse names"
        sees "q quit"
        press 2
        sees "4.000 100% ##### 0.000 - main" "gr??e" "1.000 ????"
        is "$(screen | LC_ALL=C tr -d ' -~\n')" ""
    done
    browse names
    press 2 / größe Enter
    selects größe
    sees 漢字
    quit
}

@test "no name and no source line sends a control code" {
    printf 'one\033]2;taken\a\033[2J\302\233two\377\n' >a.c
    timed_stream '0.0 T NAME/:1 1' |
        jq -c 'if .name == "NAME" then .name = "a\u001b]2;taken\u0007\u001b[31m\u009b\nb" else . end' >odd
    browse odd
    for view in 1 2 3 4; do
        press "$view" z
        sees 'a\x1b]2;taken\x07\x1b[31m???b'
    done
    sees 'one\x1b]2;taken\x07\x1b[2J??two\xff'
    lacks "$(terminal display-message -p -t "s$SESSION" '#{pane_title}')" taken
    quit
}

needs_prompt_signals() {
    [[ $(nm "$BUILD/bin/hpc-browse") != *__tsan_init* ]] || skip "ThreadSanitizer holds signals back"
}

# GNU parallel, which runs the tests side by side, leaves SIGALRM ignored.
@test "the terminal is as it was after q and after any signal" {
    needs_prompt_signals
    for signal in none HUP INT QUIT TERM SEGV ABRT USR1 ALRM; do
        open_terminal 80 24 'ulimit -c 0; stty -g >before; echo earlier
            ASAN_OPTIONS=handle_segv=0 bash -c "echo \$\$ >pid; exec env --default-signal hpc-browse small"
            code=$?; stty -g >after; (exit $code)'
        sees "q quit"
        if [[ $signal == none ]]; then
            press q
            sees "status 0"
        else
            kill -s "$signal" "$(cat pid)"
            sees "status $((128 + $(kill -l "$signal")))"
        fi
        sees earlier
        is "$(cat after)" "$(cat before)"
        is "$(terminal display-message -p -t "s$SESSION" '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" "0 1 0"
    done
}

@test "it can be suspended, and goes on where it was" {
    needs_prompt_signals
    open_terminal 80 24 'set -m; hpc-browse small; echo stopped; read -r _; fg'
    sees "q quit"
    press 4 j
    selects dot
    press C-z
    sees stopped
    press Enter
    selects dot
    press Down
    selects setup
    quit
}

@test "warnings from loading stand on the summary, and reach standard error" {
    small_run
    WIDTH=80 HEIGHT=24 browse --skip-damaged small
    sees "Warning: --skip-damaged acts on measurements, and not on the stream small"
    grep -q 'hpc-browse: warning: --skip-damaged acts' errors
    press q
    sees "status 0"
}

@test "the summary has the warnings of the tools that load a measurement" {
    cp -r "$EXAMPLE" m
    for profile in m/lulesh-00000[1-4]-000-*.hpcrun; do
        truncate -s -50 "$profile"
    done
    WIDTH=300 HEIGHT=24 browse --foreign --skip-damaged m
    sees "Warning: $(sed -n '1s/^[^:]*: warning: //p' errors)"
    sees "And $(($(grep -c ': warning: ' errors) - 2)) more"
    press q
    sees "status 0"
}

@test "a narrow summary wraps the activities" {
    WIDTH=40 browse --foreign "$EXAMPLE"
    for share in $(hpc-report --foreign "$EXAMPLE" | grep '^Activity' | grep -o '[0-9.]*%'); do
        sees "$share"
    done
    quit
}

@test "a warning is shown on the bottom line, and again at the end" {
    cp -r "$EXAMPLE" m
    hpc-load --foreign m >stream
    truncate -s -5 m/lulesh-000003-000-*.hpctrace
    open_terminal 200 30 'hpc-browse stream'
    sees "q quit"
    press 6
    sees "hpc-browse: warning:" "rank 7"
    press q
    sees "status 0" "hpc-browse: warning:" lulesh-000003-000
}
