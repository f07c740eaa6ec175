# Small traced streams. tests/lib/traces.py gives the notation of records.

traces() {
    "$ROOT/tests/lib/traces.py" "$@"
}

# traced FILE...: a stream with one profile for each trace file, or with none for "-". Its trace ids:
#   11 and 13: two instructions in line 3 of main (context 3)     21: idle (context 8)
#   15: line 7 of f, which main calls (contexts 7 and 6)           31: the root
traced() {
    jq -cn --arg format "${FORMAT:-hpcrun 04.00}" --arg last "${LAST_TIME:-0}" '
        def context($id; $parent; $kind): {type: "context", $id, $parent, $kind} + .;
        {type: "stream", version: 1, stages: ["read", "merge", "overlay"]},
        {type: "metric", name: "t"},
        ({name: "main thread"} | context(1; 0; "entry")),
        ({name: "main"} | context(2; 1; "function")),
        ({line: 3} | context(3; 2; "line")),
        ({address: "0x10"} | context(4; 3; "instruction")),
        ({address: "0x14", role: "call"} | context(5; 3; "instruction")),
        ({name: "f"} | context(6; 5; "function")),
        ({line: 7} | context(7; 6; "line")),
        ({name: "<no activity>", address: "0x4e6f416374767479"} | context(8; 0; "placeholder")),
        ($ARGS.positional | to_entries[] | (.key + 1) as $profile |
            {type: "profile", id: $profile, rank: .key, $format},
            {type: "value", $profile, context: 4, metric: "t", value: 1},
            (select(.value != "-") | {type: "trace", $profile, path: .value, "end": $last,
                ids: [11, 13, 15, 21, 31], contexts: [4, 5, 7, 8, 0]})),
        {type: "end"}' --args "$@"
}
