# For the tests of hpc-read.

# write_profiles < PYTHON: runs it with everything in tests/lib/hpcrun_files.py at hand.
write_profiles() {
    python3 -c "from hpcrun_files import *; $(printf '\n%s' "$(cat)")"
}

# costs METRIC < STREAM: a line "PATH VALUE" for each path with a value, summed over profiles. A
# step is a name, or MODULE+ADDRESS; loops, lines and the instructions in them are left out.
costs() {
    hpc-merge --json | jq -rn --arg metric "$1" '
        def step: if .relation == "enclosed" then empty
            else .name // "\(.module // "?" | sub(".*/"; ""))+\(.address // "0x0")" end;
        reduce inputs as $r ({path: {"0": []}, sum: {}};
            if $r.type == "context" then .path["\($r.id)"] = .path["\($r.parent)"] + [$r | step]
            elif $r.type == "value" and $r.metric == $metric then
                .sum[.path["\($r.context)"] | join(" > ")] += $r.value
            else . end)
        | .sum | to_entries | sort_by(.key)[] | "\(.key) \(.value)"'
}

# are ACTUAL LINE...
are() {
    is "$1" "$(printf '%s\n' "${@:2}")"
}

# records TYPE JQ_FILTER < STREAM
records() {
    hpc-cat --json | jq -rc "select(.type == \"$1\") | $2"
}

# inclusive NAME METRIC < SUMMARIZED_STREAM: added up over the contexts of that name.
inclusive() {
    hpc-cat --json | jq -n --arg name "$1" --arg metric "$2" '[inputs |
        select(.type == "summary" and (.name // .kind) == $name and .metric == $metric) |
        .inclusive.sum] | add'
}

# structure MODULE < ELEMENTS: a structure file with those in one source file.
structure() {
    printf '<HPCToolkitStructure i="0" version="4.7" n=""><LM i="1" n="%s" v="{}">' "$1"
    printf '<F i="2" n="app.c">%s</F></LM></HPCToolkitStructure>\n' "$(cat)"
}

# refuses_every_cut FILE [LENGTH...]: every start of the file is refused, but those of these lengths.
refuses_every_cut() {
    python3 -c '
import sys, pathlib
source = pathlib.Path(sys.argv[1])
whole = source.read_bytes()
for length in set(range(len(whole))) - set(map(int, sys.argv[2:])):
    pathlib.Path("cuts", str(length)).mkdir(parents=True)
    pathlib.Path("cuts", str(length), source.name).write_bytes(whole[:length])' "$@"
    local cuts=(cuts/*/*)
    fails_with 1 "${#cuts[@]} of ${#cuts[@]} files cannot be read" hpc-read "${cuts[@]}"
    rm -r cuts
}

# reaches_both_databases PATH METRIC TOTAL
reaches_both_databases() {
    hpc-prof -q -f xml -M stats -o xml "$1"
    xmllint --noout xml/experiment.xml
    local id
    id=$(xmllint --xpath "string(//Metric[@n='$2:Sum (I)']/@i)" xml/experiment.xml)
    is_close "$(xmllint --xpath "string(//SecCallPathProfileData/M[@n=$id]/@v)" xml/experiment.xml)" \
        "$3" 1e-5
    hpc-prof -q -f metadb -o metadb "$1"
    python3 -c '
import struct, sys
assert struct.pack("<d", float(sys.argv[1])) in open("metadb/profile.db", "rb").read()' "$3"
    grep -qaF "$2" metadb/meta.db
}
