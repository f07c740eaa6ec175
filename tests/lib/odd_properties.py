#!/usr/bin/env python3
"""Run the tools on valid but odd streams: odd_properties.py NAME SEED...

Each seed works in a directory of its name, which stays if a check fails."""

import contextlib
import csv
import io
import json
import math
import os
import pathlib
import random
import re
import shlex
import shutil
import subprocess
import sys
import traceback
import xml.etree.ElementTree as ElementTree

import yaml

import experiment_xml
import exports
import metadb
import odd_streams

# What a tool may answer in place of a result.
REFUSALS = re.compile("not add up|no measured metric|has no traces|needs traces|no line of it has|has no imbalance|"
                      "would be cut to the microseconds|hpc-export: the values of .* are out of range", re.DOTALL)


class Refused(Exception):
    pass


def run(command):
    done = subprocess.run(["timeout", "600", "bash", "-o", "pipefail", "-c", command], capture_output=True)
    message = done.stderr.decode()
    if done.returncode == 1 and REFUSALS.search(message):
        raise Refused
    assert done.returncode == 0 and "Sanitizer" not in message, f"status {done.returncode}: {command}\n{message}"
    return done.stdout


def outputs(*commands):
    for command in commands:
        with contextlib.suppress(Refused):
            yield command, run(command)


def strict_json(text):
    def refuse(constant):
        raise ValueError(constant)

    return json.loads(text, parse_constant=refuse)


def printed(function, *arguments):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        function(*arguments)
    return text.getvalue().split("\n")[:-1]


def is_tame(stream):
    return stream.costs is odd_streams.TAME


def check_total(stream, metric, total, place):
    """Wild costs cancel, so their sum depends on the order."""
    if is_tame(stream) and metric in stream.totals:
        assert math.isclose(total, stream.totals[metric]), f"{place}: {metric!r} is {total}, not {stream.totals[metric]}"


def check_stream(stream, command, output, keeps_cost=True):
    records = [strict_json(line) for line in output.split(b"\n")[:-1]]
    for metric in stream.totals if keeps_cost else []:
        if "--elide" in command and metric.endswith(("CALLS", "RETCNT")):
            continue  # these go with their function
        values = [r["value"] for r in records if r["type"] == "value" and r["metric"] == metric]
        check_total(stream, metric, sum(values), command)


def filters(stream):
    keeping = ["hpc-merge in", "hpc-overlay --foreign merged", "hpc-overlay -I . -R /=/x merged",
               "hpc-summarize in | hpc-cat --json | hpc-summarize", "hpc-trace-rewrite -d traces in",
               "hpc-filter --elide 'f|<' in", "hpc-filter --fold-recursion in"]
    others = ["hpc-overlay --foreign --agent pthread merged", "hpc-overlay --foreign --agent cilk merged",
              "hpc-summarize --drop-profiles --derive x=1/0 in | hpc-merge", "hpc-merge in in",
              "hpc-filter --focus 'f|<' --drop g in", "hpc-filter --skip-idle --rank 0-16 in",
              "hpc-filter --time 0:2000 in"]
    for command, output in outputs(*(f"{command} | hpc-cat --json" for command in keeping + others)):
        check_stream(stream, command, output, command.rpartition(" |")[0] in keeping)


def counts_frames(metric):
    """Such a metric is on frames and not on their statements, so children do not add up."""
    return metric.get("moves_to_function") and metric.get("show") == "exclusive"


def xml_databases(stream):
    variants = ["-M stats --metric-db", "-M thread -M sum --prune 10", "-M thread"]
    for number, options in enumerate(variants):
        run(f"hpc-summarize in | hpc-trace-rewrite -d xml{number} | hpc-emitxml {options} -d xml{number}")
        db = experiment_xml.Database(f"xml{number}")
        experiment_xml.check_elements(db)
        experiment_xml.check_traces(db)
        for node, _ in db.nodes:
            assert all(map(math.isfinite, experiment_xml.stored(node).values())), options
        for column in db.measured_sums():
            check_total(stream, column.rpartition(":")[0], db.finished(db.nodes[0][0], column), options)
        if is_tame(stream) and number == 0 and not any(map(counts_frames, stream.metrics.values())):
            experiment_xml.check_sums(db)
            experiment_xml.check_metric_db(db)
    ElementTree.fromstring(run("hpc-summarize --drop-profiles in | hpc-emitxml -M stats"))


def meta_databases(stream):
    run("hpc-trace-rewrite -f tracedb -d db in | hpc-emitdb -M stats -d db")
    db = metadb.Database(pathlib.Path("db"))
    yaml.safe_load(pathlib.Path("db/metrics/default.yaml").read_bytes())
    assert all(math.isfinite(value) for block in db.blocks for value in block.values())
    if is_tame(stream):
        metadb.check(db)
    for number, (metric, scope) in db.propagated.items():
        if scope == "execution":
            check_total(stream, metric, sum(block.get((0, number), 0) for block in db.blocks[1:]), "profile.db")


def reports(stream):
    adding_up = [f"--by {rows}" for rows in ("function", "line", "file", "module", "rank", "thread")]
    others = ["", "--by loop --stats", "--by group", "--by variable", "--tree --loops --stats", "--hot-path",
              "--callers .", "--imbalance", "--by rank --match f", "--source a.c"]
    pathlib.Path("a.c").write_text("one\ntwo\n")
    for view in adding_up + others:
        metric = stream.rng.choice([""] + [shlex.quote(f"--metric={name}") for name in stream.metrics])
        for command, output in outputs(f"hpc-report {metric} {view} --json in"):
            report = strict_json(output)
            check_total(stream, report.get("metric"), report.get("total"), command)
            if view in adding_up and report.get("metric") in stream.totals:
                check_total(stream, report["metric"], sum(row["exclusive"] or 0 for row in report["rows"]), command)
        check_tables(f"hpc-report {metric} {view} in", has_csv=bool(view))
    for options in "--by function", "--by path --inclusive", "--scaling weak":
        command = f"hpc-diff {options} in <(hpc-filter -q --elide f --thread 0-2 in)"
        for _, output in outputs(f"{{ {command} --json || exit $(($? == 2 ? 1 : $?)); }}"):
            strict_json(output)
            check_tables(command)


def check_tables(command, has_csv=True):
    for _, output in outputs(command):
        assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]|\b(nan|inf)\b", output.decode()), command
    for _, output in outputs(*[command + " --csv"] * has_csv):
        assert len({len(row) for row in csv.reader(io.StringIO(output.decode(), newline=""))}) <= 1, command


def exported(stream):
    for metric in stream.metrics:
        option, unit = shlex.quote(f"--metric={metric}"), {"(sec": 1e9, "usec": 1e3}.get(metric[-5:-1], 1)
        for command, output in outputs(f"hpc-export -f folded {option} in"):
            check_total(stream, metric, sum(int(line.split()[-1]) for line in output.split(b"\n")[:-1]) / unit, command)
        for command, output in outputs(f"hpc-export -f pprof {option} in"):
            printed(exports.pprof, output)
            samples = map(exports.message, exports.message(exports.gzip.decompress(output))[2])
            check_total(stream, metric, sum(next(exports.packed(sample[2][0])) for sample in samples) / unit, command)
    for _, output in outputs("hpc-export -f perfetto in"):
        strict_json(output)
        printed(exports.perfetto, output)
    for _, output in outputs("hpc-export -f html in"):
        assert output.count(b"<script") == output.count(b"</script") and b"<!--&" not in output
        strict_json(re.search(rb'(?s)<script[^>]*json[^>]*>(.*?)</script', output)[1])
    for name in "in", "merged":
        run(f"hpc-export -f hpcrun -o {name}.hpcrun {name}")
        if is_tame(stream):
            check_stream(stream, name, run(f"hpc-read --json {name}.hpcrun"))


def main(name, *seeds):
    start, failures = pathlib.Path.cwd(), 0
    for seed in seeds:
        directory = start / seed
        directory.mkdir()
        os.chdir(directory)
        stream = odd_streams.Stream(random.Random(seed), directory)
        pathlib.Path("merged").write_bytes(stream.text())
        pathlib.Path("in").write_bytes(odd_streams.overlaid(stream.text()))
        try:
            with contextlib.suppress(Refused):
                globals()[name](stream)
            shutil.rmtree(directory)
        except Exception:
            failures += 1
            print("seed", seed, traceback.format_exc(limit=-2))
    sys.exit(failures > 0)


main(*sys.argv[1:])
