# The part of pipeline.bash that only --launcher needs. The launcher starts a script that holds the
# options. Task I of N claims its shard by creating I-of-N.log in the work directory, and leaves
# I-of-N.cct there if it succeeds.
# shellcheck shell=bash disable=SC2034,SC2154 # pipeline.bash sets and uses these variables

# Where launchers put a task's number and the number of tasks. Slurm's come last, because they are
# also set, for the daemons, when another launcher runs inside a Slurm job.
rank_variables=(OMPI_COMM_WORLD_RANK PMI_RANK FLUX_TASK_RANK SLURM_PROCID)
size_variables=(OMPI_COMM_WORLD_SIZE PMI_SIZE FLUX_JOB_SIZE SLURM_STEP_NUM_TASKS)

# Runs in the background, so in a shell of its own.
run_shard() {
    trap clean_up EXIT
    read_flags+=(--shard "$1")
    # With formulas, whole profiles are summarized after the merge, where all metrics are known.
    if [[ $drops_profiles || ($summarizes && ${#formulas[@]} == 0) ]]; then
        start_overlaid stage
        last_stage hpc-summarize ${drops_profiles:+--drop-profiles} -o "$2"
    else
        start_overlaid last_stage -o "$2"
    fi
    finish_stages
}

# run_task [I/N...]. A failure is left for run_tasks to report: were the launcher to see it, it
# would kill the other tasks and add pages of its own.
run_task() {
    local i shard stem
    for i in "${!rank_variables[@]}"; do
        if [[ $# == 0 && ${!rank_variables[i]-} && ${!size_variables[i]-} ]]; then
            set -- "${!rank_variables[i]}/${!size_variables[i]}"
        fi
    done
    (($#)) || die "the launcher gave a task neither an argument nor a number; see $program(1)"
    for shard; do
        [[ $shard =~ ^[0-9]+/[0-9]+$ ]] || die "the launcher gave a task '$shard' in place of I/N"
        stem=$work/${shard/\//-of-}
        if (set -o noclobber && : >"$stem.log") 2>/dev/null; then
            run_shard "$shard" "$stem.cct" 2>"$stem.log" </dev/null &
            stage_pids=($!)
            wait $! || echo $? >"$stem.failed"
            stage_pids=()
        else
            : >"$stem.twice" || exit 1
        fi
    done
}

launch() {
    local task=$work/task
    # A job script is itself a task, and its number must not reach ours.
    unset "${rank_variables[@]}"
    # GNU parallel hands its command to a shell.
    [[ " $launcher " != *[\ /]parallel\ * ]] || printf -v task %q "$task"
    exec "$BASH" -c "$launcher \"\$@\"" "$program" "$BASH" "$task" <"$work/shards" >&2
}

# blame WHAT NUMBER...
blame() {
    local numbers=("${@:2:20}")
    (($# > 1)) || return 0
    (($# <= 21)) || numbers+=("and $(($# - 21)) more")
    say "of $count tasks, $1: ${numbers[*]}"
    failure=${failure:-1}
}

# Sets $streams, or exits naming the tasks at fault.
collect_shards() {
    local logs=("$work"/*.log) i stem count failure='' failed=() twice=() cut=() absent=()
    [[ -e ${logs[0]} ]] || die "no task ran; the launcher ended with status $1"
    # shellcheck disable=SC2016 # an awk program: what every task says is shown once
    command -p awk '!seen[$0]++' "${logs[@]}" >&2
    count=${logs[0]##*-of-} count=${count%.log}
    for stem in "${logs[@]}"; do
        [[ $stem == *-of-"$count".log ]] || die "the tasks disagree on how many they are"
    done
    [[ $count == "${shards:-$count}" ]] || die_usage "--shards is $shards, but $count tasks ran"
    for ((i = 0; i < count; i++)); do
        stem=$work/$i-of-$count
        streams+=("$stem.cct")
        if [[ -e $stem.twice ]]; then
            twice+=("$i")
        elif [[ -e $stem.failed ]]; then
            failed+=("$i")
            [[ $(<"$stem.failed") != 2 ]] || failure=2
        elif [[ ! -e $stem.cct ]]; then
            [[ -e $stem.log ]] && cut+=("$i") || absent+=("$i")
        fi
    done
    blame "these were given twice" "${twice[@]}"
    blame "these failed" "${failed[@]}"
    blame "these were stopped before their end" "${cut[@]}"
    blame "these never ran" "${absent[@]}"
    [[ ! $failure ]] || exit "$failure"
    (($1 == 0)) || die "the launcher ended with status $1"
}

run_tasks() {
    local i count=${shards:-$(command -p nproc)} work status
    input_is_on_disk || die_usage "tasks cannot share input that comes from a pipe"
    keep_out_of_input "$scratch" --scratch
    [[ ${first_format-} ]] || find_first_format
    make_temporary "$scratch"
    work=$temporary
    for ((i = 0; i < count; i++)); do
        echo "$i/$count"
    done >"$work/shards" || exit 1
    {
        printf 'program=%q bin=%q\n' "$program" "$bin"
        printf 'cd %q && source %q && source %q || exit\n' "$PWD" "$share"/{pipeline,launcher}.bash
        declare -p work paths lists read_flags overlay_flags formulas jobs verbosity \
            groups_directories summarizes drops_profiles
        echo 'run_task "$@"'
    } >"$work/task" || exit 1
    last_stage launch
    wait "${stage_pids[0]}" 2>/dev/null
    status=$?
    stage_names=() stage_pids=()
    collect_shards "$status"
}
