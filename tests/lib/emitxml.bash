# Shared by the tests of hpc-emitxml; tests/lib/experiment_xml.py says what it can print.

xml() {
    python3 "$ROOT/tests/lib/experiment_xml.py" "$@"
}

# emit OPTION... < STREAM: summarizes an overlaid stream into the database "db".
emit() {
    hpc-summarize | hpc-emitxml -d db "$@"
}

# tree COLUMN...: the elements of "db" on one line, each with its values.
tree() {
    xml tree db "$@" | sed 's/^ *//' | paste -sd , | sed 's/,/, /g'
}

# attribute XPATH
attribute() {
    xmllint --xpath "string($1)" db/experiment.xml
}

# records RECORD...: an overlaid stream with the metric "t".
records() {
    printf '%s\n' '{"type":"stream","version":1,"stages":["read","merge","overlay"]}' \
        '{"type":"metric","name":"t"}' "$@" '{"type":"end"}'
}

# context ID PARENT KIND [FIELDS]
context() {
    printf '{"type":"context","id":%d,"parent":%d,"kind":"%s"%s}' "$1" "$2" "$3" "${4:+,$4}"
}

# profile ID [FIELDS]
profile() {
    printf '{"type":"profile","id":%d%s}' "$1" "${2:+,$2}"
}

# value PROFILE CONTEXT COST
value() {
    printf '{"type":"value","profile":%d,"context":%d,"metric":"t","value":%s}' "$@"
}
