#!/usr/bin/env python3
"""Helpers for the tests of hpc-report and hpc-diff.

reports.py check SEED...                   compare hpc-report with a plain walk over random trees
reports.py terminal COLUMNS LINES COMMAND  run a command on a terminal of that size
reports.py chain DEPTH | star WIDTH        write a large stream
"""

import collections
import fcntl
import json
import math
import os
import random
import statistics
import struct
import subprocess
import sys
import termios

HEADER = [
    {"type": "stream", "version": 1, "stages": ["read", "merge", "overlay"]},
    {"type": "metric", "name": "t"},
]
GROUPS = {"f": "x", "g": "x/y", "h": "x/y/z", "i": "w"}


def encode(records):
    return "".join(json.dumps(record) + "\n" for record in HEADER + records + [{"type": "end"}])


def random_step(rng, path):
    """A scope that may follow the path, in the shape that hpc-overlay gives."""
    file, line = rng.choice(["a.c", "b.c"]), rng.randint(1, 3)
    if path and path[-1]["kind"] != "line":
        kind = rng.choice(["loop", "line", "line"])
        return {"kind": kind, "file": file, "line": line, "module": path[-1]["module"]}
    name = rng.choice("fghij")
    step = {"kind": "function", "name": name, "file": "a.c" if name < "h" else "b.c", "group": GROUPS.get(name, "")}
    if path and name != "j" and rng.random() < 0.4:
        return step | {"relation": "inlined", "module": path[-1]["module"]}
    return step | {"module": rng.choice(["m", "n"])}


def random_run(rng):
    """The stream, and for each sample its path, its (rank, thread) and its value."""
    paths, records, samples = [[]], [], []
    for _ in range(150):
        parent = rng.choice([rng.randrange(len(paths)), len(paths) - 1])
        step = random_step(rng, paths[parent])
        records.append({"type": "context", "id": len(paths), "parent": parent} | step)
        paths.append(paths[parent] + [step])
    lines = [context for context, path in enumerate(paths) if path and path[-1]["kind"] == "line"]
    threads = rng.sample([(rank, thread) for rank in range(3) for thread in range(2)], 6)
    for number, (rank, thread) in enumerate(threads, 1):
        records.append({"type": "profile", "id": number, "rank": rank, "thread": thread})
        for context in rng.sample(lines, rng.randint(0, 12)):
            value = {"context": context, "metric": "t", "value": rng.randint(1, 99)}
            records.append({"type": "value", "profile": number} | value)
            samples.append((paths[context], (rank, thread), value["value"]))
    return encode(records), samples, threads


def frames(path):
    return [(step["name"], step["module"]) for step in path if step["kind"] == "function"]


def places(path, kind):
    return [(step["file"], step["line"]) for step in path if step["kind"] == kind]


def loops(path):
    start = max(i for i, step in enumerate(path) if step["kind"] == "function")
    return places(path, "loop"), places(path[start:], "loop")[-1:]


def groups(path):
    def nest(name):
        parts = GROUPS.get(name, "").split("/")
        return ["/".join(parts[: i + 1]) for i in range(len(parts)) if parts[0]]

    names = [name for name, _ in frames(path)]
    return [group for name in names for group in nest(name)], nest(names[-1])


def callers(path):
    calls = [i for i, step in enumerate(path) if step["kind"] == "function"]
    keys = {}
    for level, i in enumerate(calls):
        key = frames(path)[level]
        if key[0] == "f" and key not in keys:
            sites = [(frames(path[:j])[-1], places(path[:j], "line")[-1]) for j in calls[1 : level + 1]]
            chain = [key] + sites[::-1][:3]
            keys[key] = [tuple(chain[: n + 1]) for n in range(len(chain))]
    return sum(keys.values(), []), keys.get(frames(path)[-1], [])


def innermost(keys):
    return keys, keys[-1:]


def name_and_module(row, _):
    return row["name"], row["module"]


def file_and_line(row, _):
    return row["file"], row["line"]


def caller_key(row, above):
    function = name_and_module(row, above)
    return above + ((function, file_and_line(row, above)) if above else function,)


# Options: the rows that a path is inclusive and exclusive cost of, and the key of a printed row.
VIEWS = {
    "--by function": (lambda path: innermost(frames(path)), name_and_module),
    "--by line": (lambda path: innermost(places(path, "line")), file_and_line),
    "--by loop": (loops, file_and_line),
    "--by file": (lambda path: innermost([s["file"] for s in path]), lambda row, _: row["file"]),
    "--by module": (lambda path: innermost([s["module"] for s in path]), lambda row, _: row["name"]),
    "--by group": (groups, lambda row, _: row["name"]),
    "--tree": (
        lambda path: innermost([tuple(frames(path)[: n + 1]) for n in range(len(frames(path)))]),
        lambda row, above: above + (name_and_module(row, above),),
    ),
    "--callers f": (callers, caller_key),
}


def printed_rows(stream, options, key_of):
    command = ["hpc-report", "--json", *options.split()]
    output = subprocess.run(command, input=stream, text=True, stdout=subprocess.PIPE, check=True)
    rows, above = {}, [()]
    for row in json.loads(output.stdout)["rows"]:
        depth = row.get("depth", 0)
        key = key_of(row, above[depth])
        above[depth + 1 :] = [key]
        assert key not in rows, key
        rows[key] = row
    rows.pop("<no group>", None)
    return rows


def check_view(run, options, across):
    stream, samples, threads = run
    keys_of, key_of = VIEWS[options]
    length = 1 if across == "rank" else 2
    units = {thread[:length] for thread in threads}
    costs = collections.defaultdict(collections.Counter)
    for path, thread, value in samples:
        for part, keys in zip(("inclusive", "exclusive"), keys_of(path)):
            for key in set(keys):
                costs[key][part, thread[:length]] += value
    rows = printed_rows(stream, f"{options} --across {across}", key_of)
    assert rows.keys() == costs.keys(), (options, rows.keys() ^ costs.keys())
    figures = {"": sum, "_mean": statistics.mean, "_stddev": statistics.pstdev, "_min": min, "_max": max}
    for key, row in rows.items():
        for part in "inclusive", "exclusive":
            for suffix, figure in figures.items():
                expected = figure([costs[key][part, unit] for unit in units])
                assert math.isclose(row[part + suffix], expected), (options, part + suffix, row, expected)


def check(*seeds):
    for seed in seeds:
        run = random_run(random.Random(seed))
        for options in VIEWS:
            for across in "rank", "thread":
                check_view(run, options, across)


def terminal(columns, lines, *command):
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", int(lines), int(columns), 0, 0))
    process = subprocess.Popen(command, stdout=theirs)
    os.close(theirs)
    try:
        while text := os.read(ours, 65536):
            sys.stdout.buffer.write(text.replace(b"\r", b""))
    except OSError:  # how Linux says that the other side has closed
        pass
    sys.exit(process.wait())


def large(count, parent_of):
    ids = range(1, int(count) + 1)
    records = [{"type": "context", "id": i, "parent": parent_of(i), "kind": "function", "name": f"f{i}"} for i in ids]
    records.append({"type": "profile", "id": 1})
    records += [{"type": "value", "profile": 1, "context": i, "metric": "t", "value": 1} for i in ids]
    sys.stdout.write(encode(records))


if __name__ == "__main__":
    {
        "check": check,
        "terminal": terminal,
        "chain": lambda depth: large(depth, lambda i: i - 1),
        "star": lambda width: large(width, lambda i: min(i - 1, 1)),
    }[sys.argv[1]](*sys.argv[2:])
