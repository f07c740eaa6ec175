# OTF2 traces from scripts; tests/lib/otf2_files.py gives the notation.
# shellcheck disable=SC2034 # the tests use these variables

TRACE=$ROOT/pipelines/tutorial/trace

setup() {
    prepare_test
    [[ $(hpc-read "$TRACE" 2>&1 >/dev/null || true) != *"built without libotf2"* ]] || skip "no libotf2"
}

# trace LINE...: writes the archive "t".
trace() {
    rm -rf t && printf '%s\n' "$@" | python3 -m otf2_files t
}

# values METRIC_REGEX [ARCHIVE]: "RANK FUNCTION METRIC VALUE" for each value, to the microsecond. A
# thread other than the first is RANK.THREAD.
values() {
    hpc-read -q "${2:-t}" | hpc-cat --json | jq -rn --arg metric "$1" '
        reduce inputs as $r ({sum: {}};
            if $r.type == "context" then .name["\($r.id)"] = $r.name
            elif $r.type == "profile" then .who = "\($r.rank)" + (if $r.thread > 0 then ".\($r.thread)" else "" end)
            elif $r.type == "value" and ($r.metric | test($metric)) then
                .sum["\(.who) \(.name["\($r.context)"]) \($r.metric | sub(" .sec.$"; ""))"] += $r.value
            else . end)
        | .sum | to_entries | sort_by(.key) | map(.value |= (. * 1e6 | round) / 1e6 | select(.value > 0))
        | map("\(.key) \(.value)") | join(", ")'
}

# warnings: those of reading "t", one on each line, without the file's name.
warnings() {
    hpc-read t 2>&1 >/dev/null | sed 's/.*traces.otf2: //'
}

# collective NAME[:ROOT:COMM:SENT:RECEIVED] FROM TO: the events of such a call.
collective() {
    local name=${1%%:*}
    echo "$2 +MPI_${name^} begin $3 end:$1 -"
}
