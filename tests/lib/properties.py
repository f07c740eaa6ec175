#!/usr/bin/env python3
"""Check properties of the filters on random trees: properties.py NAME SEED..."""

import collections
import contextlib
import io
import json
import math
import random
import subprocess
import sys

import paths_to_stream


def run(command, stream=b""):
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], input=stream, check=True,
                          stdout=subprocess.PIPE).stdout


def records(stream, kind):
    found = map(json.loads, run("hpc-cat --json", stream).splitlines())
    return [record for record in found if record["type"] == kind]


def random_stream(rng, first_rank=0):
    lines = []
    for _ in range(rng.randint(1, 150)):
        steps = []
        for _ in range(rng.randint(1, 6)):
            steps += [rng.choice("abcde")] + [f"@{rng.randint(1, 2)}"] * rng.randint(0, 2)
            steps += [f":{rng.randint(1, 2)}"] + ["+" + rng.choice("ax"), ":9"] * rng.randint(0, 1)
        who = f"{first_rank + rng.randint(0, 3)}.{rng.randint(0, 1)}"
        lines.append(f"{who} {rng.choice('tuv')} {'/'.join(steps)} {rng.expovariate(1)}")
    with contextlib.redirect_stdout(io.StringIO()) as text:
        paths_to_stream.convert(lines)
    return text.getvalue().encode()


def totals(stream):
    sums = collections.Counter()
    for value in records(stream, "value"):
        sums[value["profile"], value["metric"]] += value["value"]
    return sums


def stages_keep_totals(rng):
    stream = random_stream(rng)
    before = totals(stream)
    unmerged = stream.replace(b'"read", "merge", "overlay"', b'"read"')
    stages = "hpc-merge | hpc-overlay --foreign | hpc-filter -q --elide '[bx]' --fold-recursion"
    after = totals(run(stages + " | hpc-summarize | hpc-trace-rewrite -d db", unmerged))
    assert before.keys() == after.keys()
    assert all(math.isclose(before[key], after[key]) for key in before)


def no_child_exceeds_its_parent(rng):
    stream = run("hpc-summarize", random_stream(rng))
    parents = {context["id"]: context["parent"] for context in records(stream, "context")}
    rows = {(row["context"], row["metric"]): row for row in records(stream, "summary")}
    for (context, metric), row in rows.items():
        for part in row["inclusive"], row["exclusive"]:
            assert 0 <= part["min"] <= part["mean"] <= part["max"] <= row["inclusive"]["max"]
        if context:
            parent = rows[parents[context], metric]["inclusive"]
            assert all(row["inclusive"][figure] <= parent[figure] for figure in ("sum", "min", "max"))


def sums_match_a_plain_walk(rng):
    stream = run("hpc-summarize", random_stream(rng))
    parents = {context["id"]: context["parent"] for context in records(stream, "context")}
    sums = collections.Counter()
    for value in records(stream, "value"):
        context = value["context"]
        while context is not None:
            sums[context, value["metric"]] += value["value"]
            context = parents.get(context)
    rows = {(row["context"], row["metric"]): row for row in records(stream, "summary")}
    assert rows.keys() == sums.keys()
    assert all(math.isclose(rows[key]["inclusive"]["sum"], sums[key]) for key in sums)


def merging_is_associative(rng):
    a, b, c = (random_stream(rng, rank) for rank in (0, 4, 8))
    left = run("hpc-merge", run("hpc-merge", a + b) + c)
    assert left == run("hpc-merge", a + run("hpc-merge", b + c))


def encodings_round_trip(rng):
    stream = run("hpc-summarize", random_stream(rng))
    assert run("hpc-cat --json | hpc-cat -z | hpc-cat --json | jq -c . | hpc-cat", stream) == stream


def folding_leaves_no_recursion(rng):
    stream = run("hpc-filter --fold-recursion", random_stream(rng))
    above = {0: frozenset()}
    for context in records(stream, "context"):
        name = context.get("name")
        assert name is None or name not in above[context["parent"]]
        above[context["id"]] = above[context["parent"]] | {name}


for seed in sys.argv[2:]:
    print("seed", seed)
    globals()[sys.argv[1]](random.Random(seed))
