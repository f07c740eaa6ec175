# The tasks of a launcher write profile.db, cct.db and trace.db.
# shellcheck disable=SC2016,SC2154 # launchers are scripts; fails_with sets $message
load ../lib/helpers
load ../lib/pipelines

XARGS='xargs -n 1 -P 2'

# gives_serial_bytes SHARDS OPTION...
gives_serial_bytes() {
    local shards=$1
    shift
    hpc-prof -q -f metadb -O serial "$@"
    hpc-prof -v -f metadb -O spread --launcher "${LAUNCHER:-$XARGS}" --shards "$shards" "$@" 2>messages
    contains "$(cat messages)" "the tasks write their parts"
    diff -r serial spread
    lacks "$(listing)" .hpc-
}

# Several runs, so that each file has whole pages for each of three tasks.
make_runs() {
    for run in {10..49}; do
        cp -rs "$EXAMPLE" "m$run"
    done
}

# launcher_with COMMANDS: makes ./launcher, which runs one task at a time, the last first. Before
# each it runs the commands, with $step from 1 to 3 and $shard.
launcher_with() {
    cat >launcher <<END
#!/bin/bash
echo >>steps
step=\$(wc -l <steps)
for shard in \$(tac); do
    $1
    "\$@" "\$shard"
done
END
    chmod +x launcher
    rm -f steps
}

@test "any number of tasks gives the serial database, also more than there are profiles" {
    for shards in 1 3 30; do
        gives_serial_bytes $shards --foreign "$EXAMPLE"
    done
}

@test "statistics, formulas, titles and --no-traces reach the tasks' database" {
    gives_serial_bytes 3 --foreign -M stats --derive 'twice=2*#0' --title T "$DATA/mpi-2024"
    grep -q twice spread/metrics/default.yaml
    gives_serial_bytes 2 --foreign -M none,extrema --no-traces "$EXAMPLE"
    lacks "$(listing spread)" trace.db
}

@test "runs with other metrics, without traces or from a database become one database" {
    gives_serial_bytes 4 --foreign -M stats "$DATA"/{bytes-2024,mpi-2020,serial-2024,metadb/threads-2024}
}

@test "more metrics than a word has bits keep their places" {
    for rank in 0 1 2; do
        for event in $(seq $rank 2 40); do
            printf 'app %s [000] 1.0: 5 e%s:\n\t10 work (/bin/app)\n\n' 10$rank "$event"
        done >$rank.txt
    done
    gives_serial_bytes 3 --foreign -M stats ./?.txt
}

@test "tasks in any order write whole pages, and no page has two writers" {
    make_runs
    launcher_with '((step < 3)) || cp -r .hpc-prof.*/database "before-${shard%/*}"'
    echo '((step < 3)) || cp -r .hpc-prof.*/database after' >>launcher
    LAUNCHER=./launcher gives_serial_bytes 3 --foreign m??
    python3 - <<'END'
PAGE = 65536
for name in "profile.db", "cct.db", "trace.db":
    states = [open(f"{state}/{name}", "rb").read()
              for state in ("before-2", "before-1", "before-0", "after", "spread")]
    writers = set()
    for start in range(0, len(states[-1]), PAGE):
        pages = [state[start:start + PAGE].ljust(PAGE, b"\0") for state in states]
        changes = [i for i in range(4) if pages[i] != pages[i + 1]]
        assert len(changes) == 1, (name, start, changes)
        writers.update(changes)
    assert len(writers) > 1, name
END
}

@test "a task that is lost at any step leaves no database, and the earlier one whole" {
    hpc-prof --foreign -o db "$DATA/mpi-2024"
    cp -r db earlier
    for lost in 1 2 3; do
        launcher_with "[[ \$step/\$shard == $lost/1/3 ]] && continue"
        fails_with 1 "of 3 tasks, these never ran: 1" \
            hpc-prof --foreign --launcher ./launcher --shards 3 -O db "$EXAMPLE"
        diff -r db earlier
        is "$(listing)" "db earlier failed.out launcher steps"
    done
}

@test "a task that cannot write its pages fails the whole" {
    make_runs
    launcher_with '((step < 3)) || ln -sf /dev/full "$(echo .hpc-prof.*/database)/profile.db"'
    fails_with 1 "profile.db: No space left" \
        hpc-prof --foreign --launcher ./launcher --shards 2 -o db m??
    lacks "$(listing)" db
}

@test "a trace that changes between the steps fails the whole" {
    cp -r "$EXAMPLE" m
    launcher_with '((step < 3)) || truncate -s 32 m/lulesh-000000-000-*.hpctrace'
    fails_with 1 "has shrunk" hpc-prof --foreign --launcher ./launcher --shards 2 -o db m
    lacks "$(listing)" db
}

@test "a damaged trace is warned of once, and its unknown ids get their context" {
    cp -r "$EXAMPLE" m
    trace=$(echo m/lulesh-000007-000-*.hpctrace)
    printf '\177\177\177\177' | dd of="$trace" bs=1 seek=40 conv=notrunc status=none
    gives_serial_bytes 3 --foreign m
    is "$(grep -c 'unknown trace id' messages)" 1
    grep -q 'unknown trace id' spread/meta.db
}

@test "where a task does not see the database's directory, hpc-prof writes it" {
    launcher_with 'rmdir out/.hpc-prof.*/database 2>/dev/null'
    hpc-prof --foreign --launcher ./launcher --shards 2 --scratch shared -o out/db "$EXAMPLE" 2>messages
    contains "$(cat messages)" "not every task sees"
    hpc-prof --foreign -o serial "$EXAMPLE"
    diff -r serial out/db
}

@test "a stream among the paths, --agent mpi and a dry run work too" {
    hpc-load --foreign -o stream "$DATA/serial-2024"
    for more in stream --agent=mpi; do
        hpc-prof -q --foreign -f metadb -O serial "$DATA/mpi-2020" $more
        hpc-prof -q --foreign -f metadb -O spread --launcher "$XARGS" --shards 3 "$DATA/mpi-2020" $more
        diff -r serial spread
    done
    TMPDIR=$PWD hpc-prof --foreign -Q --launcher "$XARGS" --shards 2 "$EXAMPLE"
    is "$(listing)" "serial spread stream"
}
