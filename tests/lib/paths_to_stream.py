#!/usr/bin/env python3
"""Turn lines "RANK.THREAD METRIC PATH VALUE" into an overlaid NDJSON stream.

A path is steps joined by "/": NAME is a called function, +NAME an inlined one, @10 a loop at that
line, and :12 a line. A path of "-" with the value 0 only says that the profile measures the metric.
"""

import json
import sys


def emit(**record):
    print(json.dumps(record))


def scope(step):
    if step[0] in "@:":
        return {"kind": "loop" if step[0] == "@" else "line", "file": "a.c", "line": int(step[1:])}
    relation = "inlined" if step[0] == "+" else "called"
    return {"kind": "function", "name": step.lstrip("+"), "module": "app", "relation": relation}


def convert(lines):
    rows = [line.split() for line in lines if line.strip()]
    emit(type="stream", version=1, stages=["read", "merge", "overlay"])
    for metric in dict.fromkeys(row[1] for row in rows):
        emit(type="metric", name=metric)
    ids, profiles = {}, {}
    for who, metric, path, value in rows:
        context = 0
        for step in path.split("/") if path != "-" else []:
            if (context, step) not in ids:
                ids[context, step] = len(ids) + 1
                emit(type="context", id=len(ids), parent=context, **scope(step))
            context = ids[context, step]
        profiles.setdefault(who, []).append((context, metric, float(value)))
    for number, (who, values) in enumerate(profiles.items(), 1):
        rank, thread = map(int, who.split("."))
        metrics = list(dict.fromkeys(metric for _, metric, _ in values))
        emit(type="profile", id=number, rank=rank, thread=thread, program="app", metrics=metrics)
        for context, metric, value in values:
            if value:
                emit(type="value", profile=number, context=context, metric=metric, value=value)
    emit(type="end")


if __name__ == "__main__":
    convert(sys.stdin)
