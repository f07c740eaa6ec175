# The tools that answer questions take measurements, and refuse what is only a part.
# shellcheck disable=SC2154 # fails_with sets $message
load ../lib/helpers
load ../lib/pipelines

FINAL=('hpc-report' 'hpc-export -f '{folded,pprof,perfetto,html,hpcrun} 'hpc-emitxml'
    'hpc-emitdb -d db' 'hpc-prof -O whole')

@test "a measurement gives the answer of its stream, with the options that load it" {
    cp -r "$EXAMPLE" m
    mv m/structs/lulesh.hpcstruct .
    set -- --foreign -S lulesh.hpcstruct -j 1
    hpc-load "$@" -o run.cct m
    for command in 'hpc-report --by loop --csv' 'hpc-filter --rank 1 --json' \
        'hpc-export -f '{folded,pprof,perfetto,hpcrun}; do
        $command "$@" m | cmp - <($command run.cct)
    done
    contains "$(hpc-report "$@" --by loop m)" lulesh.cc
    hpc-diff -q --csv "$@" m run.cct | cmp - <(hpc-diff --csv run.cct run.cct)
}

@test "a question runs no hpc-summarize" {
    is "$(hpc-load --no-summaries --show-pipeline m)" "hpc-read --merge m | hpc-overlay"
    is "$(hpc-filter --foreign "$EXAMPLE" | hpc-cat --check | grep stages)" $'stages\tread merge overlay'
}

@test "a text profile comes from a file, standard input or a substitution" {
    echo 'main;solve 3' >stacks.txt
    is "$(hpc-export -f folded stacks.txt)" 'main;solve 3'
    is "$(hpc-export -f folded <stacks.txt)" 'main;solve 3'
    is "$(echo 'main;solve 3' | hpc-export -f folded)" 'main;solve 3'
    is "$(hpc-export -f folded <(cat stacks.txt))" 'main;solve 3'
    hpc-load -z stacks.txt >run.zst
    is "$(hpc-export -f folded stacks.txt run.zst <(hpc-cat --json run.zst))" 'main;solve 9'
    fails_with 2 "cannot go with measurements" hpc-export -f folded stacks.txt - <run.zst
}

@test "hpc-diff keeps its standard input while it loads the other side" {
    hpc-load --foreign -o run.cct "$EXAMPLE"
    is "$(hpc-diff -q --csv --foreign "$EXAMPLE" - <run.cct)" "$(hpc-diff --csv run.cct run.cct)"
}

@test "when loading fails, only the cause is told, with the tool's own status" {
    damaged_copy m
    fails_with 1 "--skip-damaged" hpc-report -o report.txt m
    is "$(cut -d : -f 1 <<<"$message" | xargs)" "hpc-read hpc-read hpc-read"
    fails_with 2 "--skip-damaged" hpc-diff "$EXAMPLE" m
    fails_with 1 "missing.hpcstruct" hpc-filter -S missing.hpcstruct -o part.cct "$EXAMPLE"
    lacks "$message" $'\n'
    fails_with 1 "No space left" hpc-filter --foreign -o /dev/full "$EXAMPLE"
    lacks "$message" $'\n'
    is "$(listing)" "failed.out m"
}

@test "an option for loading is not dropped in silence for a stream" {
    hpc-load --foreign -o run.cct "$EXAMPLE"
    contains "$(hpc-report --exe other run.cct 2>&1)" "--exe acts on measurements"
    fails_with 2 "--exe acts on measurements" hpc-load --exe other run.cct
}

@test "every final result refuses missing shards and names them, unless --partial is given" {
    for shard in 0 2; do
        hpc-load --foreign --shard $shard/4 "$EXAMPLE"
    done | hpc-merge | hpc-filter | hpc-summarize >part.cct
    for command in "${FINAL[@]}"; do
        # shellcheck disable=SC2086
        fails_with 1 "shards 1/4 3/4 are missing; --partial" $command part.cct
    done
    fails_with 1 "shards 1/4 3/4 are missing" hpc-trace-rewrite -d traces part.cct
    fails_with 2 "shards 1/4 3/4 are missing" hpc-diff part.cct "$EXAMPLE"
    is "$(find . -type f | sort | xargs)" "./failed.out ./part.cct"
    for command in "${FINAL[@]}"; do
        $command --partial part.cct 2>errors >out
        is "$command: $(grep -c 'warning: .* 1/4 3/4 are missing' errors)" "$command: 1"
    done
}

@test "shards of different counts can make a whole, and each measurement must be one" {
    for shard in 0/2 1/4 3/4; do
        hpc-load --foreign --shard $shard -o ${shard%/*}.cct "$EXAMPLE"
    done
    hpc-report {0,1,3}.cct >out
    fails_with 1 "shard 3/4 is missing" hpc-report {0,1}.cct
    hpc-load --foreign --block 7/4000000000 -o other.cct "$DATA/serial-2024"
    fails_with 1 "19/4000000000 20/4000000000 and 3999999979 more" hpc-report {0,1,3}.cct other.cct
    hpc-load --foreign --block 1/2 --json "$EXAMPLE" >block
    fails_with 1 "share profiles" hpc-merge 0.cct block
}

@test "an option that takes one value refuses another, in every tool" {
    fails_with 2 "--format takes one value, and was given both 'folded' and 'html'" \
        hpc-export -f folded --format html
    fails_with 2 "--sort takes one value" hpc-report --sort name --sort inclusive
    fails_with 2 "--shard takes one value" hpc-read --shard 0/2 --shard 1/2 m
    fails_with 2 "--output takes one value" hpc-prof -o a --db b m
    fails_with 2 "--agent takes one value" hpc-prof --agent-cilk --agent pthread m
    hpc-read -j 1 -j 1 "$EXAMPLE" >out
}

@test "a stream from zstd --long=31 opens" {
    hpc-load --foreign "$EXAMPLE" | zstd -q --long=31 >run.zst
    fails_with 1 "" zstd -t run.zst
    is_close "$(total "$CPUTIME" <run.zst)" "$EXAMPLE_TOTAL"
}

@test "a database needs only hpc-read, and can go with a measurement" {
    hpc-prof --foreign -o db "$EXAMPLE"
    hpc-prof -f xml --metric-db yes -o xml db
    is "$(hpc-load --no-summaries --foreign --show-pipeline db/meta.db)" "hpc-read --foreign db/meta.db"
    hpc-load --no-summaries -o run.cct xml
    is_close "$(total "$CPUTIME" <run.cct)" "$EXAMPLE_TOTAL" 1e-5
    for launcher in -q '--launcher=xargs -n 1'; do
        hpc-load --foreign "$launcher" db "$EXAMPLE" run.cct >three.cct
        is_close "$(total "$CPUTIME" <three.cct)" 27.91878 1e-5
    done
    hpc-prof -f xml --foreign -o groups db "$EXAMPLE"
    contains "$(xmllint --xpath '//Metric/@n' groups/experiment.xml)" 2.CPUTIME
    fails_with 2 "would be written into the input db" hpc-prof -f xml -O db db
}

@test "a launcher keeps the order of a database's profiles" {
    hpc-prof --foreign -o db "$EXAMPLE"
    hpc-prof -o serial db
    hpc-prof --launcher 'xargs -n 1' --shards 5 -o spread db
    cmp serial/trace.db spread/trace.db
    cmp serial/cct.db spread/cct.db
}
