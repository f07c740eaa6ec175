"""Reads an experiment.xml database as a viewer would, and checks the rules of the format.

  tree DB COLUMN...   each element, indented, with the finished values of those columns
  thread DB FILE COLUMN...   the same from one *.metric-db file
  columns DB          the names of the columns
  grid DB             the ranks and threads of the *.metric-db files, if Hatchet can place them
  compare DB OTHER    how many figures agree with those of OTHER, by call path; fails on any other
  check DB            "ok" if ids, nesting, sums, *.metric-db files and trace ids all agree
"""

import collections
import math
import pathlib
import re
import struct
import sys
import xml.etree.ElementTree as ElementTree

FUNCTIONS = {"sqrt": math.sqrt, "pow": math.pow, "min": min, "max": max, "abs": abs}
INNER = {"Pr", "L", "C", "S"}
CHILDREN = {"SecCallPathProfileData": {"PF"}, "C": {"PF"}, "S": set(), "PF": INNER, "Pr": INNER, "L": INNER}


class Database:
    def __init__(self, path):
        self.folder = pathlib.Path(path)
        self.xml = ElementTree.parse(self.folder / "experiment.xml").getroot()
        self.metrics = {metric.get("n"): metric for metric in self.xml.iter("Metric")}
        self.procedures, self.files, self.modules = (
            {entry.get("i"): entry.get("n") for entry in self.xml.iter(tag)}
            for tag in ("Procedure", "File", "LoadModule"))
        self.nodes, stack = [], [(self.xml.find(".//SecCallPathProfileData"), 0)]
        while stack:
            node, depth = stack.pop()
            self.nodes.append((node, depth))
            stack.extend((child, depth + 1) for child in reversed(children(node)))

    def label(self, node):
        if node.get("i") is None:
            return "root"
        name = self.procedures[node.get("n")] if node.get("n") else ""
        return f"{node.tag} {name or node.get('l')}"

    def finished(self, node, column):
        metric, values = self.metrics[column], stored(node)
        formulas = [f.get("frm") for f in metric.iter("MetricFormula") if f.get("t") != "combine"]
        if not formulas:
            return values.get(metric.get("i"), 0)
        return eval(re.sub(r"\$(\d+)", lambda m: f"({values.get(m[1], 0)!r})", formulas[0]), dict(FUNCTIONS))

    def matrix(self, file):
        """The file's columns by name, each with a value for every node."""
        data = file.read_bytes()
        magic, rows, width = struct.unpack_from(">24sII", data)
        assert (magic, rows) == (b"HPCPROF-metricdb__00.10b", len(self.nodes)), file
        values = struct.unpack(f">{rows * width}d", data[32:])
        columns = [column for column in self.xml.iter("MetricDB") if file.match(column.get("db-glob"))]
        assert [int(column.get("db-num-metrics")) for column in columns] == [width] * width, file
        return {column.get("n"): values[int(column.get("db-id"))::width] for column in columns}

    def show(self, values_of):
        for row, (node, depth) in enumerate(self.nodes):
            print(" " * depth + " ".join([self.label(node)] + [f"{value:.10g}" for value in values_of(row, node)]))

    def measured_sums(self):
        return [name for name, metric in self.metrics.items()
                if name.endswith(":Sum (I)") and metric.find("MetricFormula[@t='view']") is None]


def children(node):
    return [child for child in node if child.tag != "M"]


def stored(node):
    return {value.get("n"): float(value.get("v")) for value in node.findall("M")}


def close(one, other):
    return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)


def check_elements(db):
    ids = {metric.get("i") for metric in db.metrics.values()}
    assert len(ids) == len(list(db.xml.iter("Metric"))), "columns share a name or an id"
    for row, (node, _) in enumerate(db.nodes):
        assert int(node.get("i", 1)) == row + 1, "ids are not in document order"
        assert {child.tag for child in children(node)} <= CHILDREN[node.tag], db.label(node)
        assert stored(node).keys() <= ids and len(stored(node)) == len(node.findall("M")), db.label(node)
        if node.tag in ("PF", "Pr"):
            assert node.get("s") == node.get("n") and node.get("lm") in db.modules, db.label(node)
        if node.tag in ("PF", "Pr", "L"):
            assert node.get("f") in db.files, db.label(node)


def check_sums(db):
    for column in db.measured_sums():
        for node, _ in db.nodes:
            below = sum(db.finished(child, column) for child in children(node))
            assert node.tag == "S" or close(db.finished(node, column), below), f"{column} of {db.label(node)}"


def check_metric_db(db):
    matrices = [db.matrix(file) for file in db.folder.glob("*.metric-db")]
    for inclusive in db.measured_sums() if matrices else []:
        for column in inclusive, inclusive.replace("(I)", "(E)"):
            parts = [matrix[name] for matrix in matrices for name in matrix if name == column.replace(":Sum", "")]
            for row, (node, _) in enumerate(db.nodes):
                assert close(db.finished(node, column), sum(part[row] for part in parts)), f"{column}, row {row}"


def check_traces(db):
    ids = [int(node.get("it")) for node, _ in db.nodes if node.get("it")]
    records = [record for file in db.folder.glob("*.hpctrace")
               for record in struct.iter_unpack(">QI", file.read_bytes()[32:])]
    assert sorted(ids) == sorted({number for _, number in records}), "trace ids"
    table = db.xml.find(".//TraceDB")
    assert (table is None) == (not records), "TraceDB"
    if records:
        assert int(table.get("db-min-time")) == min(records)[0] and int(table.get("db-max-time")) == max(records)[0]


def show_grid(db):
    """Hatchet takes rank and thread from a file's name, and needs every combination once."""
    names = [file.name for file in db.folder.glob("*.metric-db")]
    places = sorted(tuple(map(int, re.search(r"-(\d+)-(\d+)-\w+-\d+-\d\.metric-db$", name).groups()))
                    for name in names)
    ranks = sum("-000-" in name for name in names)
    threads = sorted({thread for _, thread in places})
    assert places == [(rank, thread) for rank in range(ranks) for thread in threads], places
    assert all(thread in (0, 500) or thread - 1 in threads for thread in threads), threads
    print(f"{ranks} ranks of {len(threads)} threads")


def call_paths(db):
    """The path of each node. hpcprof names entries and guards in ways of its own."""
    paths, above = [], []
    for node, depth in db.nodes:
        step = re.sub(r" \[\S+\]$|(?<=<unknown procedure>).*", "", db.label(node))
        step = step.replace("monitor_main", "<program root>").replace("monitor_begin_thread", "<thread root>")
        above[depth:] = [None if step == "Pr <inline>" else step.replace("hpcrun_no_activity", "<no activity>")]
        paths.append(above[-1] and tuple(step for step in above if step))
    return paths


def figures(db):
    """Every cost and statistic by (source, call path, column), and the paths that come twice."""
    paths, found = call_paths(db), collections.Counter()
    names = {metric.get("i"): name for name, metric in db.metrics.items() if "num-src" not in name}
    for path, (node, _) in zip(paths, db.nodes):
        found.update({("xml", path, names[i]): value for i, value in stored(node).items() if i in names})
    for file in db.folder.glob("*.metric-db"):
        for column, values in db.matrix(file).items():
            for path, value in zip(paths, values):
                found[file.name, path, column] += value
    traced = {int(node.get("it")): path for path, (node, _) in zip(paths, db.nodes) if node.get("it")}
    for file in db.folder.glob("*.hpctrace"):
        for time, number in struct.iter_unpack(">QI", file.read_bytes()[32:]):
            found[file.name, traced[number], f"at {time}"] += 1
    return found, {path for path, count in collections.Counter(paths).items() if count > 1}


def compare(db, other):
    (ours, our_twins), (theirs, their_twins) = figures(db), figures(other)
    agreed = 0
    for key in ours.keys() | theirs.keys():
        source, path, column = key
        adds_up = source != "xml" or ":Sum" in column
        # hpcprof-mpi leaves copies of return counts below their frames, and stores no formula's values.
        is_unstored = column.startswith("Bytes Leaked") or (column.startswith("RETCNT") and path and path[-1][:2] != "PF")
        if path and not is_unstored and (adds_up or path not in our_twins | their_twins):
            assert math.isclose(ours[key], theirs[key], rel_tol=2e-5, abs_tol=1e-300), (key, ours[key], theirs[key])
            agreed += ours[key] != 0
    print(agreed)


def main(command, path, *arguments):
    db = Database(path)
    if command == "tree":
        db.show(lambda _, node: [db.finished(node, column) for column in arguments])
    elif command == "thread":
        matrix = db.matrix(db.folder / arguments[0])
        db.show(lambda row, _: [matrix[column][row] for column in arguments[1:]])
    elif command == "grid":
        show_grid(db)
    elif command == "compare":
        compare(db, Database(arguments[0]))
    elif command == "columns":
        print("\n".join(db.metrics))
    else:
        for check in check_elements, check_sums, check_metric_db, check_traces:
            check(db)
        print("ok")


if __name__ == "__main__":
    main(*sys.argv[1:])
