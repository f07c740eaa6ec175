#!/usr/bin/env python3
"""Hold the documentation to the product.

manual.py examples PAGE   runs the lines of its examples that start with "$ ", in the current
                          directory; the lines shown after one must occur in its output
manual.py options PAGE    compares the options of a page with those of the command's --help
"""

import pathlib
import re
import subprocess
import sys

ESCAPES = {"\\e": "\\", "\\&": "", "\\-": "-", "\\(aq": "'", "\\(dq": '"', "\\(ti": "~", "\\(ha": "^"}


def blocks(page):
    text = page.read_text()
    if page.suffix == ".md":
        return re.findall(r"^```\w*\n(.*?)^```", text, re.S | re.M)
    found = re.findall(r"^\.Bd -literal.*?\n(.*?)^\.Ed", text, re.S | re.M)
    pattern = "|".join(map(re.escape, ESCAPES))
    return [re.sub(pattern, lambda escape: ESCAPES[escape[0]], block) for block in found]


def examples(page):
    for block in blocks(page):
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command = re.match(r"(?:.*[\\|]\n)*.*", example)[0]
            yield command, example[len(command):].splitlines()


def run_examples(page):
    for command, shown in examples(page):
        result = subprocess.run(["bash", "-o", "pipefail", "-c", command], text=True,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, errors="replace")
        output = " ".join(result.stdout.split())
        missing = [line for line in shown if line.strip() != "..." and " ".join(line.split()) not in output]
        if result.returncode or missing:
            sys.exit(f"{page.name}: $ {command}\nstatus {result.returncode}, missing {missing}\n{result.stdout[:3000]}")


def options_in_help(text):
    lines = re.findall(r"^ +(-\S.*?)(?:  |$)", text, re.M)
    return {option for line in lines for option in re.findall(r"(?:^|, )(--?\w[\w-]*)", line)}


def options_in_item(line):
    return {"-" + name for name in re.findall(r"\bFl (-?\w[\w-]*)", line.replace("\\&", ""))}


def options_in_page(page):
    return set().union(*map(options_in_item, re.findall(r"^\.It Fl .*", page.read_text(), re.M)))


def compare_options(page):
    helped = subprocess.run([page.stem, "--help"], text=True, check=True, stdout=subprocess.PIPE).stdout
    in_help = options_in_help(helped)
    own = options_in_help(helped.split("\nAs for ")[0])  # the others are on their owners' pages
    in_page = options_in_page(page)
    shared = re.findall(r"^It (?:also )?takes\n(\.Fl .*\nand\n.*)", page.read_text(), re.M)
    for line in re.findall(r"^\.It Fl .*", page.with_name("hpc-filters.7").read_text(), re.M):
        if set(re.findall(r"-[\w-]+", line)) & set("".join(shared).split()):
            in_page |= options_in_item(line)
    if not own or not own <= in_page <= in_help:
        sys.exit(f"{page.name}: only in --help {sorted(own - in_page)}, only in the page {sorted(in_page - in_help)}")


{"examples": run_examples, "options": compare_options}[sys.argv[1]](pathlib.Path(sys.argv[2]))
