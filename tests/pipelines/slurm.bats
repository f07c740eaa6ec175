#!/usr/bin/env bats
# hpc-record and hpc-prof under a real Slurm, with four nodes on this machine.

load ../lib/helpers
load ../lib/pipelines

# job < SCRIPT: runs the script in an allocation of all nodes.
job() {
    local status=0
    PATH=$PATH:/usr/sbin:/sbin
    command -v slurmctld || skip "Slurm is not installed"
    cat >script
    "$ROOT/tests/lib/in-slurm" cluster salloc --quiet -N 4 bash -e script 3>&- || status=$?
    ((status != 77)) || skip "a cluster cannot have its own namespaces here"
    is "$status" 0
}

@test "under srun, hpc-prof writes the same bytes as alone, and a failed step leaves nothing" {
    ln -s "$EXAMPLE" m
    damaged_copy damaged
    job <<'END'
hpc-prof --foreign --launcher 'srun -n 8 --export=NONE --chdir /' -o spread m
! hpc-prof --foreign --launcher 'srun -n 4' -o none damaged 2>message
END
    hpc-prof --foreign -o alone m
    is "$(listing spread)" "$(listing alone)"
    for file in {meta,profile,cct,trace}.db; do cmp "alone/$file" "spread/$file"; done
    contains "$(cat message)" "of 4 tasks, these failed: "
    is "$(listing)" "alone cluster damaged m message script spread"
}

@test "srun hpc-record gives each rank its profile, and a later step cannot overwrite them" {
    perf record -q -N -e cpu-clock:u -o /dev/null true || skip "perf cannot record here"
    cc -O1 -g -xc - -o app <<'END'
#include <stdlib.h>
#include <time.h>
__attribute__((noinline)) void only_rank_2(void) {
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 1000000; i++) {}
}
int main(void) {
    if (atoi(getenv("SLURM_PROCID")) == 2)
        only_rank_2();
    return 0;
}
END
    job <<'END'
srun -n 4 hpc-record -o run ./app
! srun -n 4 hpc-record -o run touch ran 2>message
END
    is "$(hpc-read --list run | cut -f 3 | sort | xargs)" "0 1 2 3"
    is "$(hpc-report --by rank --match only_rank_2 --json run |
        jq -c '[.rows[] | select(.inclusive > 0).rank]')" "[2]"
    contains "$(cat message)" "run holds another run"
    [[ ! -e ran ]]
}
