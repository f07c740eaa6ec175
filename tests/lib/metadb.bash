# Reading and making meta.db databases, for the tests of hpc-emitdb.

# db COMMAND [DIRECTORY]: see lib/metadb.py. The entry that paths_to_stream.py implies is left out.
db() {
    python3 -m metadb "$1" "${2:-out}" | sed 's,unknown entry/,,'
}

# last_fields PREFIX < ROWS: the last field of each row that starts so, on one line.
last_fields() {
    PREFIX=$1 awk -F '|' 'index($0, ENVIRON["PREFIX"]) == 1 { print $NF }' | paste -sd ' '
}

# records RECORD...: an overlaid stream of these records, each written as a jq object.
records() {
    local IFS=,
    jq -nc "{type: \"stream\", version: 1, stages: [\"read\", \"merge\", \"overlay\"]}, $*, {type: \"end\"}"
}

# with_metric NAME FIELDS < STREAM: adds the fields of a jq object to that metric.
with_metric() {
    jq -c --arg name "$1" "if .type == \"metric\" and .name == \$name then . + $2 else . end"
}
