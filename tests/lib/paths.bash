# Streams as lines of call paths; tests/lib/paths_to_stream.py gives the notation.

# stream_of LINE...
stream_of() {
    printf '%s\n' "$@" | "$ROOT/tests/lib/paths_to_stream.py"
}

# paths < STREAM: "PATH VALUE" for each path with a value, summed over profiles and metrics.
paths() {
    hpc-cat --json | jq -rn '
        def step: if .kind == "loop" then "@\(.line)" elif .kind == "line" then ":\(.line)"
            elif .relation == "inlined" then "+" + .name else .name // .role end;
        reduce inputs as $r ({path: {}, sum: {}};
            if $r.type == "context" then
                .path["\($r.id)"] = (.path["\($r.parent)"] | if . then . + "/" else "" end) + ($r | step)
            elif $r.type == "value" then .sum[.path["\($r.context)"]] += $r.value
            else . end)
        | .sum | to_entries | sort_by(.key) | map("\(.key) \(.value)") | join(", ")'
}

# timed_stream LINE...: as stream_of, where the metric T is wall-clock time in seconds.
timed_stream() {
    stream_of "$@" | sed 's/"T"/"REALTIME (sec)"/g'
}
