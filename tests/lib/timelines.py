#!/usr/bin/env python3
"""Traced runs for the timeline and the blame, and their answers worked out the slow way.

  timelines.py write < LINES   a stream and its traces; a line is RANK.THREAD SECOND:FUNCTION...
  timelines.py check SEED RECORDS [shuffled]   compares hpc-report with the slow answers on a random run
"""

import bisect
import collections
import json
import random
import struct
import subprocess
import sys

ORIGIN = 1798761600 * 10**9
# Each function's caller, module and activity.
FUNCTIONS = {
    "main": (None, "/app", "compute"),
    "solve": ("main", "/app", "compute"),
    "setup": ("main", "/app", "compute"),
    "memcpy": ("solve", "/lib/libc.so.6", "compute"),
    "write": ("setup", "/lib/libc.so.6", "I/O"),
    "nanosleep": ("main", "/lib/libc.so.6", "waiting"),
    "MPI_Barrier": ("main", "/lib/libmpi.so.40", "MPI"),
    "MPI_Finalize": ("main", "/lib/libmpi.so.40", "MPI"),
    "gomp_barrier_wait": ("main", "/lib/libgomp.so.1", "OpenMP"),
}
IDS = {name: number for number, name in enumerate(FUNCTIONS, 1)} | {"gap": 99}


def write(threads):
    """threads: {(rank, thread): [(nanoseconds, function)]}"""
    records = [dict(type="stream", version=2, stages=["read", "merge", "overlay"])]
    records.append(dict(type="metric", name="REALTIME (sec)"))
    for name, (caller, module, _) in FUNCTIONS.items():
        place = dict(kind="function", name=name, module=module)
        records.append(dict(type="context", id=IDS[name], parent=IDS.get(caller, 0), **place))
    for number, ((rank, thread), trace) in enumerate(threads.items()):
        path = f"{rank}.{thread}.hpctrace"
        with open(path, "wb") as file:
            file.write(b"HPCRUN-trace______01.01b" + bytes(8))
            file.writelines(struct.pack(">QI", ORIGIN + time, IDS[name]) for time, name in trace)
        records.append(dict(type="profile", id=number, rank=rank, thread=thread, pid=100 + rank))
        records.append(dict(type="value", profile=number, context=1, metric="REALTIME (sec)", value=1))
        ids = list(IDS.values())
        records.append(dict(type="trace", profile=number, path=path, ids=ids, contexts=ids[:-1] + [0]))
    return "".join(json.dumps(record) + "\n" for record in records + [dict(type="end")])


def stretches(threads):
    """(start, end, {(rank, thread): function}) for each time in which nothing changes."""
    traces = {key: sorted(trace) for key, trace in threads.items()}
    starts = {key: [time for time, _ in trace] for key, trace in traces.items()}
    times = sorted({time for trace in traces.values() for time, _ in trace})
    for start, end in zip(times, times[1:]):
        places = {key: bisect.bisect_right(starts[key], start) for key in traces}
        yield start, end, {key: traces[key][at - 1][1] for key, at in places.items() if 0 < at < len(traces[key])}


def slow_waiting(threads):
    """All that the blame shares out."""
    waiting = 0
    for start, end, functions in stretches(threads):
        count = sum(FUNCTIONS[name][2] in ("MPI", "OpenMP") for name in functions.values())
        waiting += count * (end - start) / 1e9
    return waiting


def slow_cells(threads, columns):
    spans = list(stretches(threads))
    first, width = spans[0][0], (spans[-1][1] - spans[0][0]) / columns
    cells = collections.defaultdict(collections.Counter)
    for start, end, functions in spans:
        for column in range(int((start - first) / width), min(int((end - first) / width) + 1, columns)):
            overlap = min(end, first + (column + 1) * width) - max(start, first + column * width)
            for (rank, _), name in functions.items():
                cells[rank, column][FUNCTIONS[name][2]] += overlap / 1e9
    return cells


def report(stream, *options):
    done = subprocess.run(["hpc-report", "--json", *options], input=stream, text=True, stdout=-1, check=True)
    return json.loads(done.stdout)["rows"]


def check(seed, count, shuffled):
    random.seed(seed)
    threads = {}
    names = [name for name in FUNCTIONS if name != "MPI_Finalize"]
    for key in [(rank, thread) for rank in range(2) for thread in range(2)]:
        times = sorted(random.sample(range(10**10), random.randint(count // 2, count)))
        threads[key] = [(time, random.choice(names)) for time in times]
        if shuffled:
            random.shuffle(threads[key])
    stream = write(threads)
    expected = slow_waiting(threads)
    actual = sum(row["exclusive"] for row in report(stream, "--blame"))
    assert abs(actual - expected) < 1e-6, (actual, expected)
    cells = slow_cells(threads, 7)
    rows = report(stream, "--timeline", "--bins", "7")
    assert len(rows) == 14
    for number, row in enumerate(rows):
        name, seconds = cells[row["rank"], number % 7].most_common(1)[0]
        assert row["name"] == name and abs(row["seconds"] - seconds) < 1e-6, (row, name, seconds)


if sys.argv[1] == "check":
    check(int(sys.argv[2]), int(sys.argv[3]), "shuffled" in sys.argv)
else:
    given = {}
    for owner, *steps in (line.split() for line in sys.stdin):
        pairs = (step.split(":") for step in steps)
        given[tuple(map(int, owner.split(".")))] = [(round(float(time) * 1e9), name) for time, name in pairs]
    print(write(given), end="")
