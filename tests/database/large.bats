#!/usr/bin/env bats
# A profile so large that it is read, and written, in pieces

load ../lib/helpers

# Rank 1 has 140,000 instructions. The one at address N costs N of metric A, and 1 of B.
setup_file() {
    export LARGE=$BATS_FILE_TMPDIR/large
    mkdir "$LARGE"
    PYTHONPATH=$BATS_TEST_DIRNAME/../lib python3 -B - <<'END'
import os
from hpcrun_files import SPARSE_ROOT, Epoch, Metric, Node, code, sparse

main = Node(4, 2, 0, code("| Main  "))
for rank, count in enumerate([3, 140_000, 5]):
    nodes = [Node(4 + 2 * n, main.id, 1, n, [n, 1]) for n in range(1, count + 1)]
    epoch = Epoch([SPARSE_ROOT, main, *nodes], [Metric("A"), Metric("B")])
    sparse(f"{os.environ['LARGE']}/app-{rank:06d}-000-00000000-1-0.hpcrun", epoch, rank=rank)
END
}

@test "a profile that outweighs all others keeps every value in the database" {
    hpc-prof --foreign -o db "$LARGE"
    contains "$(hpc-read db | hpc-cat --check)" $'total\tA\t9800070021\ntotal\tB\t140008'
    hpc-export -f folded -m A --foreign "$LARGE" | sort >expected
    hpc-export -f folded -m A db | sort | cmp - expected
}

@test "neither threads nor a launcher change the values of such a database" {
    hpc-prof --foreign -j 1 -o one "$LARGE"
    hpc-prof --foreign -j 16 -o many "$LARGE"
    hpc-prof --foreign --launcher 'xargs -n 1' --shards 2 -o spread "$LARGE"
    for file in {many,spread}/{profile,cct}.db; do
        cmp "$file" "one/${file#*/}"
    done
}

@test "blocks that were reserved for a large file, and not needed, are given back" {
    [[ $(stat -f -c %T .) == ext* ]] || skip "blocks are reserved only on ext4"
    hpc-prof --foreign -o db "$LARGE"
    for file in db/{profile,cct}.db; do
        read -r size blocks block_size < <(stat -c '%s %b %B' "$file")
        ((size > 4 << 20 && blocks * block_size < size + size / 50))
    done
}
