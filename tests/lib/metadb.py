#!/usr/bin/env python3
"""Read a meta.db database as its specification describes it, and print parts of it.

Usage: metadb.py COMMAND DIRECTORY, with a COMMAND of:
  check    fail unless the files agree with each other and every value follows from the point values
  title    the title
  tree     ID PATH
  files    COPIED PATH
  tuples   KIND=LOGICAL[/PHYSICAL]...
  values   PROFILE PATH METRIC SCOPE VALUE
  summary  PATH METRIC SCOPE PARTIAL VALUE
  columns  PATH NAME VARIANT inclusive|exclusive VALUE, computed as default.yaml says
  viewer   the same for a reader that, like hpcviewer, applies each partial's formula again,
           and overflows as single precision does
  costs    TUPLE PATH METRIC SCOPE VALUE, free of what differs between writers: ids, order,
           siblings that look alike, and the scopes point and lex_aware
  samples  TUPLE TIME PATH, for each trace record
Fields are separated by "|". Paths are spelled as in paths_to_stream.py; the root is "-".
"""

import collections
import math
import operator
import pathlib
import re
import struct
import sys

FOOTERS = {"meta": b"_meta.db", "profile": b"_prof.db", "cct": b"__ctx.db", "trace": b"trace.db"}
PARTIALS = {
    ("$$", 0): ("sum", sum),
    ("1", 0): ("count", len),
    ("(1^2)", 0): ("probe", len),
    ("($$^2)", 0): ("squares", lambda costs: sum(cost * cost for cost in costs)),
    ("$$", 1): ("min", min),
    ("$$", 2): ("max", max),
}
SCALED_SQUARES = re.compile(r"\(\(\$\$/(\d+)\)\^2\)")
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "^": math.pow}
OPERATORS.update({"/": lambda a, b: a / b if b else math.nan, "sqrt": math.sqrt, "min": min, "max": max})
Context = collections.namedtuple("Context", "parent step is_enclosed is_loop")


class File:
    def __init__(self, directory, name):
        self.data = (directory / f"{name}.db").read_bytes()
        assert self.data.startswith(b"HPCTOOLKIT") and self.data[14:16] == b"\4\0"
        assert self.data.endswith(FOOTERS[name])

    def get(self, at, layout):
        assert at % 8 == 0
        return struct.unpack_from("<" + layout, self.data, at)

    def section(self, index, layout):
        return self.get(self.get(0x18 + 16 * index, "Q")[0], layout)

    def table(self, index, layout="QIB"):
        first, count, size = self.section(index, layout)
        return range(first, first + count * size, size)

    def string(self, pointer):
        at = self.get(pointer, "Q")[0]
        return self.data[at : self.data.index(b"\0", at)].decode()

    def array(self, at, count, layout):
        size = struct.calcsize("<" + layout)
        return list(struct.iter_unpack("<" + layout, self.data[at : at + count * size]))

    def block(self, at, value_layout, index_layout):
        """A sparse block as {(group, key): value}."""
        count, values_at, groups, index_at = self.get(at, "4Q")
        values = self.array(values_at, count, value_layout)
        assert values_at % 4 == index_at % 4 == 0
        assert 0 <= index_at - values_at - count * struct.calcsize("<" + value_layout) < 4
        index = self.array(index_at, groups, index_layout)
        spans = zip(index, [start for _, start in index[1:]] + [count])
        cells = {(group, key): value for (group, a), b in spans for key, value in values[a:b]}
        assert len(cells) == count and list(cells) == sorted(cells) and all(cells.values())
        assert len({group for group, _ in cells}) == groups
        return cells


class Database:
    def __init__(self, directory):
        self.directory = directory
        self.meta, self.profile = File(directory, "meta"), File(directory, "profile")
        self.read_metrics()
        self.read_tree()
        self.blocks = [self.profile.block(at, "Hd", "IQ") for at in self.profile.table(0)]

    def read_metrics(self):
        meta, self.propagated, self.partials = self.meta, {}, {}
        for metric in meta.table(2):
            instances, summaries, instance_count, summary_count = meta.get(metric + 8, "QQHH")
            for scope, number in meta.array(instances, instance_count, "QH6x"):
                assert number not in self.propagated
                self.propagated[number] = meta.string(metric), meta.string(scope)
            for at in range(summaries, summaries + 24 * summary_count, 24):
                scope, _, combine, number = meta.get(at, "QQBxH")
                assert number not in self.partials
                self.partials[number] = meta.string(metric), meta.string(scope), (meta.string(at + 8), combine)

    def read_tree(self):
        meta, self.contexts, waiting = self.meta, {0: Context(None, "-", False, False)}, []
        for at in meta.table(3, "QHB"):
            size, children, number = meta.get(at, "QQI")
            self.add(number, Context(0, meta.string(at + 0x18), False, False))
            waiting.append((children, children + size, number))
        while waiting:
            at, end, parent = waiting.pop()
            while at < end:
                size, children, number, flags, relation, kind, words, mask = meta.get(at, "QQIBBBBH")
                assert mask == (relation == 0)
                step = "+" * (relation == 2) + self.step(at + 0x20, flags, kind)
                self.add(number, Context(parent, step, relation == 0, kind == 1))
                waiting.append((children, children + size, number))
                at += 0x20 + 8 * words

    def add(self, number, context):
        assert number not in self.contexts
        self.contexts[number] = context

    def step(self, at, flags, kind):
        pointer, number = self.meta.get(at, "QQ") if flags & 6 else (0, 0)
        if kind == 0:
            return self.meta.string(self.meta.get(at, "Q")[0]) if flags & 1 else "?"
        return f"{self.meta.string(pointer + 8)}+{number:#x}" if kind == 3 else f"{' @:'[kind]}{number}"

    def path(self, number):
        steps = []
        while number:
            steps.append(self.contexts[number].step)
            number = self.contexts[number].parent
        return "/".join(reversed(steps)) or "-"

    def propagate(self, block):
        """{(context, metric): {scope: cost}} from a thread's point values."""
        cells = collections.defaultdict(collections.Counter)
        for (context, number), cost in block.items():
            metric, scope = self.propagated[number]
            if scope != "point":
                continue
            cells[context, metric]["point"] = cost
            is_within, loops = True, 0
            while context is not None:
                node, cell = self.contexts[context], cells[context, metric]
                cell["execution"] += cost
                cell["function"] += cost * is_within
                cell["lex_aware"] += cost * (is_within and not (node.is_loop and loops))
                is_within, loops, context = is_within and node.is_enclosed, loops + node.is_loop, node.parent
        return cells


def partial_named(partial):
    """Its name, and how it follows from the threads' costs."""
    scaled = SCALED_SQUARES.fullmatch(partial[0])
    if scaled:
        return "scaled", lambda costs: sum((cost / int(scaled[1])) ** 2 for cost in costs)
    return PARTIALS[partial]


def assert_close(actual, expected):
    for key in actual.keys() | expected.keys():
        assert math.isclose(actual.get(key, 0), expected.get(key, 0)), (key, actual.get(key), expected.get(key))


def check(db):
    numbers, threads = {names: number for number, names in db.propagated.items()}, collections.defaultdict(list)
    for block in db.blocks[1:]:
        expected = {}
        for (context, metric), cell in db.propagate(block).items():
            threads[context, metric].append(cell)
            expected.update({(context, numbers[metric, s]): cell[s] for s in cell if (metric, s) in numbers})
        assert_close(block, expected)
    partials = collections.defaultdict(list)
    for number, (metric, scope, partial) in db.partials.items():
        partials[metric].append((number, scope, partial_named(partial)[1]))
    summary = {
        (context, number): combine([cell[scope] for cell in cells])
        for (context, metric), cells in threads.items()
        for number, scope, combine in partials[metric]
    }
    assert_close(db.blocks[0], summary)
    cct = File(db.directory, "cct")
    assert len(cct.table(0)) > max(db.contexts)
    by_context = {(c, m, p): v for c, at in enumerate(cct.table(0)) for (m, p), v in cct.block(at, "Id", "HQ").items()}
    assert by_context == {(c, m, p): v for p, block in enumerate(db.blocks) if p for (c, m), v in block.items()}
    if (db.directory / "trace.db").exists():
        trace = File(db.directory, "trace")
        headers = [trace.get(at, "I4xQQ") for at in trace.table(0)]
        assert sorted(profile for profile, _, _ in headers) == list(range(1, len(db.blocks)))
        for _, start, end in headers:
            assert {context for _, context in trace.array(start, (end - start) // 12, "QI")} <= db.contexts.keys()
    return []


def title(db):
    return [[db.meta.string(db.meta.get(0x18, "Q")[0])]]


def tree(db):
    return [(number, db.path(number)) for number in sorted(db.contexts) if number]


def files(db):
    return [(db.meta.get(at, "I")[0], db.meta.string(at + 8)) for at in db.meta.table(6, "QIH")]


def tuples(db):
    kinds = db.meta.section(1, "Q")[0]
    for record in db.profile.table(0)[1:]:
        at = db.profile.get(record + 0x20, "Q")[0]
        yield [
            f"{db.meta.string(kinds + 8 * kind)}={logical}" + f"/{physical:x}" * is_physical
            for kind, is_physical, logical, physical in db.profile.array(at + 8, db.profile.get(at, "H")[0], "BxHIQ")
        ]


def values(db):
    for profile, block in enumerate(db.blocks[1:], 1):
        for (context, number), value in block.items():
            yield profile, db.path(context), *db.propagated[number], value


def identities(db):
    return [None] + [",".join(row) for row in tuples(db)]


def costs(db):
    names, sums = identities(db), collections.Counter()
    for profile, block in enumerate(db.blocks[1:], 1):
        for (context, number), value in block.items():
            metric, scope = db.propagated[number]
            if context in db.contexts and scope in ("function", "execution"):
                sums[names[profile], db.path(context), metric, scope] += value
    return [(*key, value) for key, value in sorted(sums.items())]


def samples(db):
    trace, names = File(db.directory, "trace"), identities(db)
    lines = sorted((names[profile], start, end) for profile, start, end in (trace.get(at, "I4xQQ") for at in trace.table(0)))
    for name, start, end in lines:
        for time, context in trace.array(start, (end - start) // 12, "QI"):
            yield name, time, db.path(context)


def summary(db):
    for (context, number), value in db.blocks[0].items():
        metric, scope, partial = db.partials[number]
        yield db.path(context), metric, scope, partial_named(partial)[0], value


def columns(db, applies_again=False):
    import yaml

    numbers = {names: number for number, names in db.partials.items()}

    def evaluate(node, context):
        if not isinstance(node, dict):
            return node + 0.0
        if "metric" not in node:
            ((name, operands),) = node.items()
            return OPERATORS[name](*(evaluate(operand, context) for operand in operands))
        partial = str(node["formula"]), ["sum", "min", "max"].index(node["combine"])
        value = db.blocks[0].get((context, numbers[node["metric"], node["scope"], partial]), 0)
        if not applies_again:
            return value
        value = partial_named(partial)[1]([value]) if "^" in partial[0] else value
        return value if value < 3.4e38 else math.inf

    for root in yaml.safe_load((db.directory / "metrics/default.yaml").read_bytes())["roots"]:
        for variant, definition in root["variants"].items():
            for kind, formulas in definition["formula"].items():
                for context in db.contexts:
                    value = evaluate(formulas.get("custom", formulas["standard"]), context)
                    yield db.path(context), root["name"], variant, kind, float(value)


def viewer(db):
    return columns(db, applies_again=True)


if __name__ == "__main__":
    commands = {command.__name__: command for command in (check, title, tree, files, tuples, values, costs, samples, summary, columns, viewer)}
    sys.stdout.reconfigure(encoding="utf-8")
    for row in commands[sys.argv[1]](Database(pathlib.Path(sys.argv[2]))):
        print("|".join(f"{field:.10g}" if isinstance(field, float) else str(field) for field in row))
