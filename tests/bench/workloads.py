"""Inputs for the benchmark: runs of made-up programs, and extreme shapes.

Each function fills a directory. Its size is a share of the full one.
"""

import random
import shutil
import struct
from pathlib import Path

import gpu_traces
import otf2_files
import perf_data
from hpcrun_files import REAL, SPARSE_ROOT, Epoch, Metric, Node, code, sparse

FUNCTION_SIZE = 0x100
MAIN = Node(4, 2, 0, code("| Main  "))
TIME = Metric("REALTIME (sec)", format=REAL)


def address(function, line):
    return 0x1000 + function * FUNCTION_SIZE + 0x10 * line


def procedure(number):
    """Sixteen lines: some plain, some in a loop, and some inlined there."""
    def lines(first, last):
        spans = ((line, address(number, line)) for line in range(first, last))
        return "".join(f'<S i="1" l="{line + 1}" v="{{[{at:#x}-{at + 16:#x})}}"/>\n' for line, at in spans)

    entry, loop, file = address(number, 0), address(number, 4), f"/src/part{number // 20}.c"
    return (f'<F i="1" n="{file}">\n<P i="1" n="function_{number}" l="1" v="{{[{entry:#x}-{entry + 1:#x})}}">\n'
            f'{lines(0, 4)}<L i="1" l="5" f="{file}" v="{{[{loop:#x}-{loop + 1:#x})}}">\n{lines(4, 12)}'
            f'<A i="1" l="13" f="{file}" n="" v="{{}}">\n'
            f'<A i="1" l="1" f="/src/inline.h" n="helper_{number % 50}" v="{{}}">\n'
            f"{lines(12, 16)}</A>\n</A>\n</L>\n</P>\n</F>\n")


def write_structure(directory, functions):
    (directory / "structs").mkdir(parents=True)
    with open(directory / "structs/app.hpcstruct", "w") as file:
        file.write('<?xml version="1.0"?>\n<HPCToolkitStructure i="0" version="4.9" n="">\n')
        file.write('<LM i="1" n="/app" v="{}">\n')
        file.writelines(map(procedure, range(functions)))
        file.write("</LM>\n</HPCToolkitStructure>\n")


def write_profile(directory, rank, nodes, metrics=(TIME,), records=0):
    stem = Path(directory, f"app-{rank:06d}-000-00000000-1-0")
    sparse(f"{stem}.hpcrun", Epoch([SPARSE_ROOT, MAIN, *nodes], list(metrics)), rank=rank)
    if records:
        ids = random.Random(rank).choices([node.id for node in nodes if node.id % 2], k=records)
        start = 1_700_000_000 * 10**9
        trace = b"".join(struct.pack(">QI", start + 5_000_000 * i, id) for i, id in enumerate(ids))
        Path(f"{stem}.hpctrace").write_bytes(b"HPCRUN-trace______01.01b" + bytes(8) + trace)


def parallel_run(directory, size):
    """1,024 traced ranks, each on 100 of 3,000 call paths."""
    rng, functions = random.Random(1), 4000
    write_structure(directory, functions)
    paths = [(address(0, 5),)]
    for _ in range(3000):
        start = rng.choice(paths)
        calls = (address(rng.randrange(functions), rng.randrange(16)) for _ in range(rng.randint(1, 5)))
        paths.append(start[: rng.randint(len(start) // 2 + 1, len(start))] + tuple(calls))
    for rank in range(int(1024 * size)):
        ids, nodes = {(): MAIN.id}, []
        for path in rng.sample(paths, 100):
            for depth in range(1, len(path) + 1):
                if path[:depth] not in ids:
                    is_leaf = depth == len(path)
                    ids[path[:depth]] = 6 + 2 * len(nodes) + is_leaf
                    nodes.append(Node(ids[path[:depth]], ids[path[: depth - 1]], 1, path[depth - 1],
                                      [rng.expovariate(3)] * is_leaf))
        write_profile(directory, rank, nodes, records=6000)


def event_trace(directory, size):
    """An OTF2 trace of 9 million events on 4 ranks."""
    otf2_files.ring(4, int(160_000 * size)).write(directory)


def recording(directory, size):
    """A recording of perf: 200,000 samples of 4 processes, on 3,000 call paths in hpc-report."""
    rng, binary = random.Random(1), shutil.which("hpc-report")
    entries = sorted(perf_data.symbols(binary, "tT").values())
    paths = [[rng.choice(entries)] + [entry + 1 for entry in rng.choices(entries, k=12)] for _ in range(3000)]
    made = perf_data.Recording()
    for pid in range(100, 104):
        made.start(0, pid, binary)
    for number in range(int(200_000 * size)):
        made.sample(1 + number // 4, 100 + number % 4, rng.choice(paths))
        if number % 1000 == 0:
            made.end_round()
    directory.mkdir()
    made.save(directory / "perf.data")


def launches(size):
    rng = random.Random(1)
    for number in range(int(100_000 * size)):
        time, kind = 50 * number, rng.randrange(200)
        yield f"1 range {time} 40 layer_{rng.randrange(50)}"
        yield f"1 operator {time + 5} 30 aten::operator_{kind}"
        yield f"1 call {time + 10} 5 cudaLaunchKernel | id={number + 1}"
        yield f"0.{kind % 4} kernel {time + 20} {rng.randint(1, 45)} void each<128, Functor{kind}>(int) | id={number + 1}"


def pytorch_trace(directory, size):
    """A trace of PyTorch's profiler: 100,000 launches of 200 kernels."""
    directory.mkdir()
    (directory / "trace.json").write_text(gpu_traces.trace_events("\n".join(launches(size))))


def nsys_export(directory, size):
    """An export of Nsight Systems: 100,000 launches of 200 kernels."""
    directory.mkdir()
    gpu_traces.write_nsys(directory / "report.sqlite", "\n".join(launches(size)))


def deep(directory, size):
    """A chain 100,000 calls deep."""
    write_structure(directory, 1000)
    depth = int(100_000 * size)
    nodes = [Node(6 + 2 * i, 4 + 2 * i, 1, address(i % 1000, i % 16), [0.01] * (i % (depth // 20) == 0))
             for i in range(depth)]
    write_profile(directory, 0, nodes + [Node(7 + 2 * depth, nodes[-1].id, 1, address(0, 0), [1.0])], records=10)


def wide(directory, size):
    """1,000,000 children of one node, none with structure."""
    write_structure(directory, 1000)
    nodes = [Node(7 + 2 * i, MAIN.id, 1, address(1000, 0) + i, [0.01]) for i in range(int(10**6 * size))]
    write_profile(directory, 0, nodes, records=1000)


def metrics(directory, size):
    """1,000 metrics on 8 ranks."""
    write_structure(directory, 100)
    table = [TIME] + [Metric(f"EVENT_{i}") for i in range(1, int(1000 * size))]
    for rank in range(8):
        nodes = [Node(7 + 2 * i, 5 + 2 * i if i % 10 else MAIN.id, 1, address(i, i % 16),
                      [rank + i + j + 1 for j in range(len(table))]) for i in range(100)]
        write_profile(directory, rank, nodes, table, records=100)


def structure(directory, size):
    """A structure file of 500 MB, with samples in one function of fifty."""
    functions = int(500e6 * size) // len(procedure(10**5))
    write_structure(directory, functions)
    nodes = [Node(7 + 2 * i, MAIN.id, 1, address(i, i % 16), [0.01]) for i in range(0, functions, 50)]
    write_profile(directory, 0, nodes, records=100)


SHAPES = deep, wide, metrics, structure
