#!/usr/bin/env python3
"""Print how often hpc-diff --fail-over 10 gives status 0, 1 and 3 in seeded trials: 20, or $TRIALS.

gate_rates.py real RUNS GLOB_A GLOB_B          draws RUNS a side, all different, from those files
gate_rates.py synthetic RUNS CLOCK LOAD CHANGE makes up runs of 5 seconds and 200 functions

$METRIC names a metric other than the default.
CLOCK is CPUTIME or REALTIME. LOAD is idle or busy. CHANGE is none, slower (a function of a tenth of
the time takes twice as long) or faster (libm's work shrinks and moves into its caller).
"""

import glob
import json
import os
import random
import subprocess
import sys

TRIALS = int(os.environ.get("TRIALS", 20))
METRIC = ["-m", os.environ["METRIC"]] if "METRIC" in os.environ else []
PERIOD = 0.005


def status_of(a, b):
    command = ["hpc-diff", "-q", "--fail-over", "10", *METRIC, *a, "--vs", *b]
    status = subprocess.run(command, stdout=subprocess.DEVNULL).returncode
    assert status in (0, 1, 3), command
    return status


def real_trial(rng, runs, glob_a, glob_b):
    a = rng.sample(sorted(glob.glob(glob_a)), runs)
    return a, rng.sample(sorted(set(glob.glob(glob_b)) - set(a)), runs)


def seconds_of_functions(change):
    tail = {f"f{i}": 1 / i for i in range(1, 197)}
    seconds = {name: 2 * weight / sum(tail.values()) for name, weight in tail.items()}
    seconds.update(tenth=0.5, pow=1.75, caller=0.25, MPI_Wait=0.5)
    seconds.update({"none": {}, "slower": {"tenth": 1}, "faster": {"pow": 0, "caller": 0.6}}[change])
    return seconds


def write_run(path, rng, clock, load, change):
    metric = f"{clock} (sec)"
    is_busy = load == "busy"
    slowdown = rng.uniform(1, 3 if clock == "REALTIME" else 1.1) if is_busy else rng.gauss(1, 0.01)
    seconds = seconds_of_functions(change)
    seconds["MPI_Wait"] *= rng.lognormvariate(0, 1 if is_busy else 0.1)
    records = [{"type": "stream", "version": 1, "stages": ["read", "merge", "overlay"]},
               {"type": "metric", "name": metric}]
    values = [{"type": "profile", "id": 1, "rank": 0, "thread": 0, "metrics": [metric]}]
    for context, (name, mean) in enumerate(seconds.items(), 1):
        cost, time = 0, rng.expovariate(1 / PERIOD)
        while time < mean:
            cost += PERIOD * slowdown * rng.uniform(0.7, 1.3) if is_busy else PERIOD
            time += rng.expovariate((1 if is_busy else slowdown) / PERIOD)
        records.append({"type": "context", "id": context, "parent": 0, "kind": "function", "name": name})
        values.append({"type": "value", "profile": 1, "context": context, "metric": metric, "value": cost})
    with open(path, "w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records + values + [{"type": "end"}])
    return path


def synthetic_trial(rng, runs, clock, load, change):
    return [[write_run(f"{side}{i}", rng, clock, load, kind) for i in range(runs)]
            for side, kind in (("a", "none"), ("b", change))]


if __name__ == "__main__":
    trial = {"real": real_trial, "synthetic": synthetic_trial}[sys.argv[1]]
    statuses = [status_of(*trial(random.Random(seed), int(sys.argv[2]), *sys.argv[3:])) for seed in range(TRIALS)]
    print(*(statuses.count(status) for status in (0, 1, 3)))
