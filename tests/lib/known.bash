# The runs with a known answer; tests/data/README.md describes them.

# known CASE: its stream, with the paths of its traces made whole.
known() {
    zstd -dc "$DATA/known/$1/run.ndjson.zst" |
        jq -c --arg directory "$DATA/known/$1/" 'if .type == "trace" then .path |= $directory + . else . end'
}
