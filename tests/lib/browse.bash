# Drives hpc-browse in a tmux server of the test's own. Nothing here waits for a fixed time: each
# check is tried until the screen satisfies it.
# shellcheck disable=SC2016 # commands are expanded by the shell in tmux

terminal() {
    tmux -u -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@"
}

teardown() {
    terminal kill-server 2>/dev/null || true
    [[ ! -e $BATS_TEST_TMPDIR.failures ]] || { cat "$BATS_TEST_TMPDIR.failures" >&2 && false; }
}

# open_terminal COLUMNS LINES COMMAND: runs a shell command, and then prints its status.
open_terminal() {
    SESSION=$((${SESSION:-0} + 1))
    : >errors
    printf '%s\n' 'export LC_ALL=C.UTF-8 TERM=screen; unset NO_COLOR' "$3" 'echo "status $?"' \
        'read -r _' >"command.$SESSION"
    terminal new-session -d -s "s$SESSION" -x "$1" -y "$2" -c "$PWD" "bash command.$SESSION"
}

# browse ARGUMENT...: on a screen of $WIDTH by $HEIGHT, as far as the first screen.
browse() {
    open_terminal "${WIDTH:-120}" "${HEIGHT:-50}" "hpc-browse ${*@Q} 2>errors"
    sees "q quit"
}

# press KEY...: as tmux names them; other words are typed.
press() {
    terminal send-keys -t "s$SESSION" -- "$@"
}

screen() {
    terminal capture-pane -p -t "s$SESSION" "$@"
}

# plain < TEXT: without bars and the marks of trees, and with single blanks.
plain() {
    LC_ALL=C.UTF-8 sed -E 's/[█▉▊▋▌▍▎▏▸▾]//g; s/ +/ /g; s/^ //; s/ $//'
}

# The reversed lines below the first, which has the views.
selected() {
    screen -e | sed -n '2,$p' | grep -a $'\e\\[[0-9;]*7m' | sed $'s/\e\\[[0-9;]*m//g' | plain || true
}

# eventually COMMAND...: gives up after $PATIENCE seconds.
eventually() {
    local deadline=$((SECONDS + ${PATIENCE:-60}))
    until "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || { screen >&2 && cat errors >&2; "$@"; return; }
        sleep 0.02
    done
}

screen_has() {
    contains "$(screen | plain)" "$1"
}

screen_lacks() {
    lacks "$(screen | plain)" "$1"
}

selection_has() {
    contains "$(selected)" "$1"
}

# sees TEXT...
sees() {
    local text
    for text; do
        eventually screen_has "$text"
    done
}

# selects TEXT: the selected line has it.
selects() {
    eventually selection_has "$1"
}

# rows_of ARGUMENT...: the rows of hpc-report's table, without the branches of a tree.
rows_of() {
    hpc-report "$@" | sed '1,/^$/d' | sed '1d; /^$/,$d; /more rows\?;/d' |
        sed -E 's/ [|+`] / /g; s/ [|+`] / /g' | plain
}

# sees_lines < LINES: each is on the screen, and there is at least one.
sees_lines() {
    local lines
    mapfile -t lines
    ((${#lines[@]} > 0)) && sees "${lines[@]}"
}

# Leaves with q, and checks the status, which also tells of leaks in a sanitized build.
quit() {
    press q
    sees status
    is "$(screen | grep status)$(cat errors)" "status 0"
}

# A small run with source, two ranks and two metrics, as the stream "small".
small_run() {
    seq -f 'statement_%g();' 40 >a.c
    timed_stream '0.0 T main/:3/solve/@10/:12 40' '1.0 T main/:3/solve/@10/:12 20' \
        '0.0 T main/:3/solve/@10/:13/+dot/:30 6' '1.0 T main/:3/solve/@10/:13/+dot/:30 10' \
        '0.0 T main/:4/setup/:20/+dot/:30 4' '1.0 T main/:4/setup/:21 15' '1.0 T main/:5 5' \
        '0.0 BYTES main/:4/setup/:21 300' '1.0 BYTES main/:3/solve/:9 100' >small
}
