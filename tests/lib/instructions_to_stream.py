#!/usr/bin/env python3
"""Turn lines "STEP > STEP = VALUES" into a merged NDJSON stream; a blank line starts a profile.

A step is MODULE+ADDRESS for an instruction, with ~ in front for a GPU sample and & for a variable;
NAME() for a function, as TAU gives them; or <NAME> for a placeholder. VALUES is a number, for the
metric in $METRIC, or "METRIC NUMBER, ...". $MEASUREMENTS lists directories, one a line, and
$FORMULA gives a metric "derived".
"""

import json
import os
import sys


def emit(**record):
    print(json.dumps(record))


def scope(step, is_last):
    if step.endswith("()"):
        return {"kind": "function", "name": step[:-2]}
    if step.startswith("<") and step.endswith(">"):
        return {"kind": "placeholder", "name": step}
    module, address = step.lstrip("~&").rsplit("+", 1)
    if step[0] == "&":
        return {"kind": "variable", "module": module, "address": address}
    role = "gpu-sample" if step[0] == "~" else "sample" if is_last else "call"
    return {"kind": "instruction", "module": module, "address": address, "role": role}


def convert(text):
    emit(type="stream", version=1, stages=["read", "merge"])
    for directory in os.environ.get("MEASUREMENTS", "").splitlines():
        emit(type="measurement", directory=directory)
    ids, metrics = {}, set()
    for number, lines in enumerate(text.strip().split("\n\n"), 1):
        values = []
        for line in lines.splitlines():
            path, costs = line.rsplit(" = ", 1)
            steps, context = path.split(" > "), 0
            for position, step in enumerate(steps, 1):
                fields = scope(step, position == len(steps))
                key = context, step, fields.get("role")
                if key not in ids:
                    ids[key] = len(ids) + 1
                    emit(type="context", id=ids[key], parent=context, **fields)
                context = ids[key]
            for cost in costs.split(", "):
                metric, _, value = cost.rpartition(" ")
                values.append((context, metric or os.environ.get("METRIC", "t"), float(value)))
        own = list(dict.fromkeys(metric for _, metric, _ in values))
        for metric in (metric for metric in own if metric not in metrics):
            emit(type="metric", name=metric, moves_to_function=metric.startswith("GKER"))
        if number == 1 and "FORMULA" in os.environ:
            emit(type="metric", name="derived", formula=os.environ["FORMULA"])
        metrics.update(own)
        emit(type="profile", id=number, rank=number - 1, thread=0, metrics=own)
        for context, metric, value in values:
            emit(type="value", profile=number, context=context, metric=metric, value=value)
    emit(type="end")


if __name__ == "__main__":
    convert(sys.stdin.read())
