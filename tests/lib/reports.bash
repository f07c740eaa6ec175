# For the tests of hpc-report and hpc-diff.

load ../lib/paths

unset COLUMNS LINES NO_COLOR

# rows TEMPLATE COMMAND...: the rows of a JSON report as jq's string template, joined by commas.
rows() {
    "${@:2}" --json | jq -r "[.rows[] | \"$1\"] | join(\", \")"
}

# squeezed COMMAND...: its output with runs of blanks as one.
squeezed() {
    "$@" | tr -s ' '
}

# on_terminal COLUMNS LINES COMMAND...
on_terminal() {
    TERM=xterm "$ROOT/tests/lib/reports.py" terminal "$@"
}

# edited FILTER < STREAM: with jq's FILTER applied to each record.
edited() {
    jq -c "$1"
}

# renamed OLD NEW < STREAM: gives a function or a metric another name.
renamed() {
    jq -c --arg old "$1" --arg new "$2" 'walk(if . == $old then $new else . end)'
}

# timed CLOCK LINE...: as stream_of, with the metric t as seconds of that clock.
timed() {
    stream_of "${@:2}" | sed "s/\"t\"/\"$1 (sec)\"/g"
}
