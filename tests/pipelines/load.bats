# shellcheck disable=SC2154 # fails_with sets $message
load ../lib/helpers
load ../lib/pipelines

RECIPES=$BUILD/share/hpc-filters/jq

@test "hpc-load writes the bytes of the pipeline that it stands for" {
    hpc-read "$EXAMPLE" | hpc-merge | hpc-overlay --foreign | hpc-summarize >piped.cct
    hpc-load --foreign "$EXAMPLE" | cmp - piped.cct
    is_close "$(total "$CPUTIME" <piped.cct)" "$EXAMPLE_TOTAL"
}

@test "each option reaches its stage" {
    hpc-read --group a --shard 1/2 --exe lulesh "$EXAMPLE" | hpc-merge |
        hpc-overlay --foreign --ignore-structs -S "$EXAMPLE/structs/lulesh.hpcstruct" -R /tmp=/x |
        hpc-summarize --drop-profiles --derive 'one=1' --json >piped.json
    hpc-load --group a --shard 1/2 --exe lulesh --foreign --ignore-structs -R /tmp=/x -j 1 -q \
        -S "$EXAMPLE/structs/lulesh.hpcstruct" --drop-profiles --derive 'one=1' --json "$EXAMPLE" |
        cmp - piped.json
}

@test "groups, agents and the DWARF limit reach the overlay, in hpc-prof too" {
    echo '<HPCToolkitStructure><G n="C"><LM n="libc.so.6"/></G></HPCToolkitStructure>' >groups.xml
    set -- --foreign -G groups.xml --agent pthread
    hpc-read "$EXAMPLE" | hpc-merge | hpc-overlay "$@" | hpc-summarize --json >piped.json
    hpc-load --json "$@" "$EXAMPLE" | cmp - piped.json
    grep -q '"group":"C"' piped.json
    hpc-prof -f xml --agent-pthread -o db "$EXAMPLE"
    contains "$(xmllint --xpath '//Metric/@n' db/experiment.xml)" overhead
    fails_with 2 "hpc-load: --dwarf-max-size" hpc-load --dwarf-max-size big "$EXAMPLE"
}

@test "options are spelled as getopt spells them" {
    hpc-load --json -o plain.json "$EXAMPLE"
    hpc-load "$EXAMPLE" --js --output=equals.json -qj2
    hpc-load -qoattached.json --json -- "$EXAMPLE"
    cmp plain.json equals.json
    cmp plain.json attached.json
}

@test "-z and a name that ends in .zst compress" {
    hpc-load -o run.cct.zst "$EXAMPLE"
    hpc-load -z "$EXAMPLE" | cmp - run.cct.zst
    zstd -dc run.cct.zst | cmp - <(hpc-load "$EXAMPLE")
}

@test "a profile and a list of paths can come from standard input" {
    contains "$(hpc-load -q - <"$(find "$DATA/serial-2024" -name '*.hpcrun')" | hpc-cat --check)" $'profiles\t1\n'
    find "$EXAMPLE" -name '*.hpcrun' | hpc-load --files-from - >listed.cct
    is_close "$(total "$CPUTIME" <listed.cct)" "$EXAMPLE_TOTAL"
}

@test "bad usage is one line and status 2, whichever stage owns the option" {
    fails_with 2 "name a measurement" hpc-load
    fails_with 2 "unknown option '--frob'" hpc-load --frob "$EXAMPLE"
    fails_with 2 "unknown option '-x'" hpc-load -qx "$EXAMPLE"
    fails_with 2 "'--s' is ambiguous" hpc-load --s "$EXAMPLE"
    fails_with 2 "--output needs an argument" hpc-load "$EXAMPLE" -o
    fails_with 2 "--json takes no argument" hpc-load --json=yes "$EXAMPLE"
    fails_with 2 "hpc-load: --shard takes" hpc-load --shard 2/2 "$EXAMPLE"
    lacks "$message" $'\n'
    fails_with 2 "hpc-load: --derive takes" hpc-load --derive x "$EXAMPLE"
    lacks "$message" $'\n'
}

@test "only the stage that failed speaks" {
    fails_with 1 "" hpc-load missing
    is "$message" "hpc-read: missing: No such file or directory"
    fails_with 1 "hpc-overlay: missing.hpcstruct" hpc-load -S missing.hpcstruct "$EXAMPLE"
    lacks "$message" $'\n'
    fails_with 1 "No space left" hpc-load -o /dev/full "$EXAMPLE"
    lacks "$message" $'\n'
}

@test "damaged profiles are all listed, and leave an earlier output as it was" {
    damaged_copy m
    echo earlier >run.cct
    fails_with 1 "2 of 24 files cannot be read; --skip-damaged" hpc-load -o run.cct m
    is "$(cut -d : -f 1 <<<"$message" | xargs)" "hpc-read hpc-read hpc-read"
    is "$(cat run.cct)" earlier
    is "$(listing)" "failed.out m run.cct"
    contains "$(hpc-load -q --skip-damaged m | hpc-cat --check)" $'profiles\t22\n'
}

@test "a reader that has seen enough ends hpc-load silently" {
    { hpc-load --json "$EXAMPLE" 2>errors || echo $? >status; } | head -n 1
    is "$(cat errors status)" 141
}

@test "so does a closed standard error, which a stage in the middle meets" {
    mkfifo pipe
    # shellcheck disable=SC2094 # the reading end is open only so that the other can be opened
    exec {reader}<>pipe {closed}>pipe {reader}<&-
    for command in 'hpc-load -v' 'hpc-prof -v -o db'; do
        status=0
        env --default-signal bash -c "exec $command \"\$0\"" "$EXAMPLE" 2>&"$closed" >out || status=$?
        is "$status $(listing)" "141 out pipe"
    done
}

@test "the output may not lie in the input" {
    cp -r "$DATA/serial-2024" m
    ln -s m link
    fails_with 2 "would be written into the input" hpc-load -o link/structs/run.cct m
    fails_with 2 "would be written into the input" hpc-load -o m/*.hpcrun m/*.hpcrun
    diff -r m "$DATA/serial-2024"
}

@test "paths are never taken for options or shell text" {
    # shellcheck disable=SC2016
    name='-a "b" $(touch x) é*'\'
    cp -r "$EXAMPLE" "./$name"
    hpc-load -o "$name.cct" -- "$name"
    is_close "$(total "$CPUTIME" <"$name.cct")" "$EXAMPLE_TOTAL"
}

@test "the drivers need no PATH, and work through a link" {
    ln -s "$BUILD/bin/hpc-load" load
    PATH=/nonexistent ./load -o run.cct "$EXAMPLE"
    PATH=/nonexistent "$BUILD/bin/hpc-prof" -o db "$EXAMPLE"
    is "$(listing)" "db load run.cct"
    is "$(./load -V)" "$(hpc-read -V | sed s/hpc-read/hpc-load/)"
}

@test "totals.jq and threads.jq add up to the measurement's total" {
    hpc-load --json -o run.json "$EXAMPLE"
    is_close "$(jq -nr -f "$RECIPES/totals.jq" run.json | awk -F '\t' 'NR == 2 { print $2 }')" \
        "$EXAMPLE_TOTAL"
    jq -nr -f "$RECIPES/threads.jq" run.json | tail -n +2 >threads
    is "$(cut -f 1 threads | xargs)" "0 1 2 3 4 5 6 7"
    is_close "$(awk -F '\t' '{ sum += $6 } END { print sum }' threads)" "$EXAMPLE_TOTAL"
}

@test "no recipe takes a database's sum of threads for rank 0" {
    mkdir sums
    cp "$DATA/experiment/mpi-2020/experiment.xml" sums
    hpc-load --json -o run.json sums
    is "$(jq -nr -f "$RECIPES/threads.jq" run.json | tail -n +2 | cut -f 1,2)" $'sum\tsum'
    is "$(jq -nr -f "$RECIPES/functions.jq" run.json | tail -n +2 | cut -f 5 | uniq)" sum
}

@test "paths.jq lists the costliest call paths" {
    hpc-load --json -o run.json "$EXAMPLE"
    jq -nr --argjson percent 10 -f "$RECIPES/paths.jq" run.json | tail -n +2 >paths
    is_close "$(cut -f 2 paths)" 1.168705
    contains "$(cut -f 3 paths)" "main > LagrangeLeapFrog > LagrangeElements > "
    jq -nr --argjson percent 0 -f "$RECIPES/paths.jq" run.json | tail -n +2 >paths
    is_close "$(awk -F '\t' '{ sum += $2 } END { print sum }' paths)" "$EXAMPLE_TOTAL"
}

@test "scale.jq gives a stream with the metric in another unit" {
    hpc-load --json "$EXAMPLE" |
        jq -c --arg metric "$CPUTIME" --argjson factor 1000 --arg name ms -f "$RECIPES/scale.jq" |
        hpc-summarize >scaled.cct
    is_close "$(total ms <scaled.cct)" 9306.26
}
