#!/usr/bin/env python3
"""findings.py RUN...: checks that each finding's command succeeds, and shows its function and its figure."""

import json
import re
import shlex
import subprocess
import sys

TOLERANCE = 0.15


def bare_name(function):
    """"insert" for "Table::insert(int)", and "solve" for "solve_"."""
    return re.sub(r".*::", "", re.sub(r"(?<=.)[(<].*", "", function)).rstrip("_")


def report(words, run):
    done = subprocess.run([*words, "--quiet", "--wide", *run], capture_output=True, text=True)
    return done.stdout if done.returncode == 0 else None


def figures(text):
    return [float(word) for word in re.findall(r"(?<![\w.:])\d+\.\d+(?![\w.%])", text)]


def fault_of(finding, screen, run):
    """A command's total is over all threads, where a finding speaks of their mean."""
    shown = report(shlex.split(finding["command"]), run)
    if shown is None:
        return "fails"
    if bare_name(finding["function"] or "") not in shown:
        return "does not show the function"
    said = figures(" ".join(re.findall(r"[\d.]+ s\b", finding["text"])))
    said += [said[0] * int(part) / 100 for part in re.findall(r"(\d+)% of it", finding["text"]) if said]
    if "--efficiency" in finding["command"]:
        said, shown = [finding["percent"]], shown.replace("%", "")
    totals = figures(shown.splitlines()[0])
    means = [total / count for total in totals for count in (screen["ranks"], screen["threads"]) if count]
    if said and not any(abs(a - b) <= TOLERANCE * a for a in said for b in figures(shown) + means):
        return "does not show the seconds"
    return ""


def faults(screen, run):
    return [f"{finding['text']}: {finding['command']}: {fault}"
            for finding in screen["findings"] if (fault := fault_of(finding, screen, run))]


def main():
    count = 0
    for path in sys.argv[1:]:
        run = ["--foreign", path]
        screen = json.loads(report(["hpc-report", "--json"], run))
        count += len(screen["findings"])
        for fault in faults(screen, run):
            print(f"{path}: {fault}")
    print(f"{count} findings")


if __name__ == "__main__":
    main()
