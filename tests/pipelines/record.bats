#!/usr/bin/env bats
# hpc-record, with the real perf.

load ../lib/helpers
load ../lib/read

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cc -O2 -g -fomit-frame-pointer -xc - -o app <<'EOF'
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
__attribute__((noinline)) void spin(void) {
    while (clock() < CLOCKS_PER_SEC / 10)
        for (volatile int i = 0; i < 1000000; i++) {}
}
int main(int count, char **words) {
    spin();
    usleep(100000);
    if (count > 1)
        raise(atoi(words[1]));
    return 0;
}
EOF
}

setup() {
    prepare_test
    APP=$BATS_FILE_TMPDIR/app
}

needs_perf() {
    perf record -q -N -e cpu-clock:u -o /dev/null true || skip "perf cannot record here"
}

@test "a run has whole call paths, its time off the CPU and a timeline" {
    needs_perf
    hpc-record -o run "$APP"
    hpc-load run | costs 'REALTIME (nsec)' >paths
    grep -qE '^main thread > .* > main > spin [0-9]+$' paths
    is "$(awk '/<blocked>/ { sum += $NF } END { print (sum >= 0.09e9) }' paths)" 1
    lacks "$(hpc-read run | records context .module)" hpc-record
    contains "$(hpc-report --timeline run)" "Main activity of 1 thread"
}

@test "ranks come from the launcher, and a second run is refused before it starts" {
    needs_perf
    for rank in 7 2; do SLURM_JOB_ID=1 SLURM_PROCID=$rank hpc-record -o run true; done
    is "$(hpc-read --list run | cut -f 3 | xargs)" "2 7"
    fails_with 125 "run holds another run" env SLURM_JOB_ID=1 SLURM_PROCID=2 hpc-record -o run touch ran
    fails_with 125 "run holds another run" env SLURM_JOB_ID=2 SLURM_PROCID=3 hpc-record -o run touch ran
    fails_with 125 "run holds another run" hpc-record -o run touch ran
    [[ ! -e ran ]]
}

@test "input, output, options and the exit status pass through" {
    needs_perf
    fails_with 3 "to errors" hpc-record -o run sh -c 'cat; echo to errors >&2; exit 3' <<<text
    is "$(cat failed.out)" text
    fails_with 127 "absent: No such file" hpc-record -o other ./absent
    is "$(ls other)" ""
}

@test "a crash and a scheduler's SIGTERM keep what was measured" {
    needs_perf
    fails_with 137 "" hpc-record -o crashed "$APP" 9
    # shellcheck disable=SC2016 # for the inner shell
    fails_with 143 "" hpc-record -o ended sh -c '"$0"; env kill $PPID; exec sleep 60' "$APP"
    for run in crashed ended; do
        contains "$(hpc-report --by function $run)" spin
    done
}

@test "-e and -F go to perf" {
    needs_perf
    hpc-record -o run -e task-clock -F 1000 "$APP"
    is "$(hpc-read run | records profile '.sampling[] | select(.metric | test("^task-clock")) | .mean_period')" 1000000
    fails_with 125 "perf cannot record: event syntax error" hpc-record -o other -e no-such-event touch ran
    [[ ! -e ran ]]
}

@test "without perf it says what to install, and starts nothing" {
    needs_perf
    fails_with 125 "perf is not in PATH; install" env PATH="$BUILD/bin" hpc-record -o run /bin/touch ran
    [[ ! -e ran ]]
}
