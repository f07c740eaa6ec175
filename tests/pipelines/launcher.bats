# shellcheck disable=SC2154 # fails_with sets $message
load ../lib/helpers
load ../lib/pipelines

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
MPIRUN='mpirun --oversubscribe --mca btl self,vader --mca oob_tcp_if_include lo'
XARGS='xargs -n 1 -P 2'

# Open MPI 5 refuses to keep to the loopback interface while there is another.
needs_loopback_mpi() {
    [[ $(mpirun --version) == *"Open MPI) "[1-4].* ]] || $MPIRUN -n 1 true ||
        skip "this mpirun does not start on the loopback interface alone"
}

# A launcher in the manner of srun: "./srun N I..." runs the tasks I... of N.
make_srun() {
    cat >srun <<'END'
#!/bin/bash
export SLURM_STEP_NUM_TASKS=$1
for SLURM_PROCID in "${@:2:$# - 3}"; do
    SLURM_PROCID=$SLURM_PROCID "${@: -2}"
done
END
    chmod +x srun
}

# gives_serial_result OPTION...
gives_serial_result() {
    hpc-load "$EXAMPLE" | statistics >serial
    hpc-load "$@" "$EXAMPLE" | statistics | diff - serial
    lacks "$(listing)" .hpc-
}

@test "Open MPI gives the serial result" {
    needs_loopback_mpi
    gives_serial_result --launcher "$MPIRUN -n 3"
}

@test "GNU parallel gives the serial result, in a directory of any name" {
    mkdir "a 'b' \$c"
    cd "a 'b' \$c"
    HOME=$BATS_TEST_TMPDIR gives_serial_result --launcher 'parallel -j 2' --shards 3
}

@test "more shards than profiles, and dropped profiles, give the serial result" {
    gives_serial_result --launcher "$XARGS" --shards 30 --drop-profiles
}

@test "a job script's own task number does not reach the tasks" {
    make_srun
    OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=9 gives_serial_result --launcher './srun 2 1 0'
}

@test "a formula is evaluated over all shards" {
    for option in -q --drop-profiles; do
        set -- --foreign "$option" --derive "twice=2 * \${$CPUTIME}" "$DATA/serial-2024"
        diff <(hpc-load "$@" | statistics) <(hpc-load --launcher "$XARGS" --shards 3 "$@" | statistics)
    done
    contains "$(hpc-load "$@" | statistics)" twice
}

@test "hpc-prof under a launcher keeps every thread, trace and group, in their order" {
    for format in xml metadb; do
        set -- --foreign -f "$format" --metric-db yes "$DATA/mpi-2020" "$DATA/threads-2020"
        hpc-prof -O serial "$@"
        hpc-prof -O spread --launcher "$XARGS" --shards 3 "$@"
        is "$(listing spread)" "$(listing serial)"
        for file in serial/*.{db,hpctrace,metric-db}; do
            [[ ! -e $file ]] || cmp "$file" "spread/${file#*/}"
        done
    done
    is "$(listing)" "serial spread"
}

@test "tasks drop their profiles when only statistics are wanted" {
    cat >spy <<'END'
#!/bin/bash
xargs "$@" && hpc-cat --check .hpc-prof.*/0-of-1.0.cct >seen
END
    hpc-prof --launcher 'bash spy' --shards 1 -f xml -M stats --no-traces -o db "$EXAMPLE"
    contains "$(cat seen)" $'profiles\t0\n'
    hpc-prof --launcher 'bash spy' --shards 1 -f xml -M thread --no-traces -O db "$EXAMPLE"
    contains "$(cat seen)" $'profiles\t24\n'
}

@test "a task that never ran, or ran twice, is named and fails the whole" {
    make_srun
    fails_with 1 "of 4 tasks, these never ran: 1 3" hpc-prof --launcher './srun 4 0 2' -o db "$EXAMPLE"
    fails_with 1 "of 2 tasks, these were given twice: 1" \
        hpc-prof --launcher './srun 2 0 1 1' -o db "$EXAMPLE"
    fails_with 2 "--shards is 3, but 2 tasks ran" \
        hpc-prof --launcher './srun 2 0 1' --shards 3 -o db "$EXAMPLE"
    is "$(listing)" "failed.out srun"
}

@test "a launcher that starts nothing, numbers nothing or fails, fails the whole" {
    fails_with 1 "no task ran" hpc-load --launcher true "$EXAMPLE"
    fails_with 1 "neither an argument nor a number" hpc-load --launcher env "$EXAMPLE"
    echo 'xargs "$@"; exit 3' >failing
    fails_with 1 "the launcher ended with status 3" hpc-load --launcher 'bash failing' "$EXAMPLE"
    is "$(wc -c <failed.out)" 0
}

@test "failed tasks are named after their messages, each of which is shown once" {
    needs_loopback_mpi
    damaged_copy m
    fails_with 1 "of 3 tasks, these failed: " hpc-prof --launcher "$MPIRUN -n 3" -o db m
    is "$(grep -o 'lulesh-00000.' <<<"$message" | sort | xargs)" "lulesh-000002 lulesh-000005"
    fails_with 1 "these failed: 0 1 2" hpc-load --launcher "$XARGS" --shards 3 -S missing "$EXAMPLE"
    is "$(grep -c missing <<<"$message")" 1
    is "$(listing)" "failed.out m"
}

@test "a task that is killed is named" {
    mkfifo stuck
    cat >killer <<'END'
"$@" 0/1 &
exec 9>stuck
kill $!
wait
END
    fails_with 1 "of 1 tasks, these were stopped before their end: 0" \
        hpc-load --launcher 'bash killer' -S stuck "$EXAMPLE"
}

@test "a signal to hpc-prof alone ends the tasks of xargs, also within a script" {
    mkfifo stuck
    echo 'xargs -n 1 -P 2 "$@"; true' >script
    for launcher in "$XARGS" 'sh script'; do
        hpc-prof --launcher "$launcher" --shards 2 -S "$PWD/stuck" -o db "$EXAMPLE" 3>&- &
        exec 9>stuck
        kill $!
        wait $! || status=$?
        is "$status $(pgrep -fc -- "$PWD/" || true) $(listing)" "143 0 script stuck"
        exec 9>&-
    done
}

@test "what no task could do is refused before any starts" {
    fails_with 1 "no profile is left" hpc-load --launcher 'touch started' --exe other "$EXAMPLE"
    fails_with 2 "from a pipe" hpc-load --launcher 'touch started' --files-from - </dev/null
    fails_with 2 "--shard cannot go with" hpc-load --launcher 'touch started' --shard 0/2 "$EXAMPLE"
    for option in '--prune abc' '--prune 101' '-M none' '-R x' '--derive x=(' '--dwarf-max-size y'; do
        # shellcheck disable=SC2086
        fails_with 2 "hpc-prof: " hpc-prof --launcher 'touch started' -f xml $option "$EXAMPLE"
    done
    is "$(listing)" failed.out
}

@test "--scratch holds the shards, which may not lie in the input" {
    cp -r "$EXAMPLE" m
    cd m
    fails_with 2 "name another place with --scratch" hpc-load --launcher "$XARGS" .
    is_close "$(hpc-load --launcher "$XARGS" --scratch ../scratch . | total "$CPUTIME")" \
        "$EXAMPLE_TOTAL"
    is "$(listing ../scratch)" ""
}

@test "metrics keep their numbers and profiles their order, whatever the shards" {
    for rank in 0 1 2 3; do
        mkdir -p m
        printf 'app %s [000] 1.0: 5 event%s:\n\t10 work (/bin/app)\n\n' 10$rank $rank >m/$rank.txt
    done
    set -- -q --foreign --json --derive 'first=#0' m/*.txt
    # shellcheck disable=SC2016 # a jq program
    records='("metric", "profile", "summary") as $type | .[] | select(.type == $type)'
    hpc-load "$@" | jq -sc "$records" >serial
    contains "$(cat serial)" event3
    for shards in 2 3 7; do
        hpc-load --launcher "$XARGS" --shards $shards "$@" |
            jq -sc "$records" | diff - serial
    done
}

@test "PALS, which tells no count, takes it from --shards" {
    # shellcheck disable=SC2016
    echo 'for rank in 2 0 1; do PALS_RANKID=$rank "$@" || exit; done' >mpiexec
    SLURM_STEP_NUM_TASKS=1 gives_serial_result --launcher 'SLURM_PROCID=0 sh mpiexec' --shards 3
    fails_with 1 "give that number with --shards" hpc-load --launcher 'sh mpiexec' "$EXAMPLE"
    fails_with 1 "started more tasks" hpc-load --launcher 'sh mpiexec' --shards 2 "$EXAMPLE"
    fails_with 1 "never ran: 3" hpc-load --launcher 'sh mpiexec' --shards 4 "$EXAMPLE"
}

@test "started by mpirun itself, one task makes the database and says so" {
    needs_loopback_mpi
    $MPIRUN -n 3 "$BUILD/bin/hpc-prof" -v --foreign -o db "$EXAMPLE" 2>messages
    is "$(grep -c 'only task 0 makes db' messages) $(grep -c 'read 24 profiles' messages)" "1 1"
    hpc-prof --foreign -o serial "$EXAMPLE"
    diff -r db serial
    is "$(listing)" "db messages serial"
}

@test "a task whose database bears its number makes it" {
    export SLURM_STEP_NUM_TASKS=4
    SLURM_PROCID=3 hpc-prof -o db-13 "$EXAMPLE"
    SLURM_PROCID=3 hpc-prof -o db-03 "$EXAMPLE"
    is "$(echo ./*/meta.db)" ./db-03/meta.db
}

@test "--agent mpi, which compares all ranks, follows the merge of the shards" {
    set -- --foreign --agent mpi --drop-profiles "$DATA/mpi-2020"
    hpc-load "$@" | statistics >serial
    contains "$(cat serial)" imbalance
    hpc-load --launcher "$XARGS" --shards 3 "$@" | statistics | diff - serial
}
