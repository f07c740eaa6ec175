"""Write .hpcrun profiles in every layout, and flat profiles, from a few lines in a test."""

import struct
from dataclasses import dataclass, field
from pathlib import Path

MAGIC = b"HPCRUN-profile____"
INTEGER, REAL, ADDRESS = 1, 2, 3
LEAF, ALLOCATION, VARIABLE, SEPARATE_ROOT, ACCESS = 1, 2, 4, 16, 32

# The version, whether descriptors end with sampling figures, and the struct code of a node's type.
LAYOUTS = {
    "A": (b"02.00", False, ""),
    "B": (b"02.00", True, ""),
    "D2": (b"02.00", True, "H"),
    "D4": (b"02.00", True, "I"),
    "02.10": (b"02.10", True, "I"),
    "C": (b"03.00", True, ""),
    "03.00-D4": (b"03.00", True, "I"),
    "03.10": (b"03.10", True, "I"),
}


def pack(codes, *numbers):
    return struct.pack(">" + codes, *numbers)


def string(text, order=">"):
    raw = text.encode() if isinstance(text, str) else text
    return struct.pack(order + "I", len(raw)) + raw


def counted(items):
    return pack("I", len(items)) + b"".join(items)


def code(characters):
    """The address of a placeholder."""
    return int.from_bytes(characters.encode(), "big")


@dataclass
class Metric:
    name: str
    period: int = 1
    format: int = INTEGER
    formula: str = ""
    samples: int = 0
    flags: bytes = None
    description: str = ""

    def encode(self, has_sampling):
        flags = self.flags or bytes([1, 0, self.format, 0, 0, 0, 1, 1])
        head = string(self.name) + string(self.description) + flags.ljust(16, b"\0")
        sampling = pack("HHdQ", 0, 0, self.period, self.samples) if has_sampling else b""
        return head + pack("Q", self.period) + string(self.formula) + string("") + sampling

    def value(self, number):
        return pack("d" if self.format == REAL else "Q", number)


@dataclass
class Node:
    id: int
    parent: int
    module: int
    address: int
    values: list = ()
    type: int = 0
    association: int = 0
    logical_ip: tuple = (0, 0)


ROOT = Node(2, 0, 0, 0)
SPARSE_ROOT = Node(2, 0, 0, code("^Primary"))


@dataclass
class Epoch:
    nodes: list
    metrics: list = field(default_factory=lambda: [Metric("T")])
    modules: list = ("/app",)
    is_logical: bool = False

    def load_map(self):
        entries = enumerate(self.modules, 1)
        return counted([pack("H", i) + string(path) + pack("Q", 0) for i, path in entries])

    def table(self, has_sampling):
        return counted([metric.encode(has_sampling) for metric in self.metrics])

    def encode_node(self, node, is_leaf, type_code):
        values = list(node.values) + [0] * len(self.metrics)
        return b"".join([
            pack(type_code, node.type) if type_code else b"",
            pack("ii", -node.id if is_leaf else node.id, node.parent),
            pack("I", node.association) if self.is_logical else b"",
            pack("HQ", node.module, node.address),
            pack("QQ", *node.logical_ip) if self.is_logical else b"",
            *(metric.value(number) for metric, number in zip(self.metrics, values)),
        ])

    def encode(self, has_sampling, type_code):
        parents = {node.parent for node in self.nodes}
        nodes = [self.encode_node(n, n.id not in parents, type_code) for n in self.nodes]
        start = b"EPOCH___" + pack("QQII", self.is_logical, 1, 1, 0)
        tables = self.table(has_sampling) + self.load_map()
        return start + tables + pack("Q", len(nodes)) + b"".join(nodes)


def header(version, pairs):
    return MAGIC + version + b"b" + counted([string(k) + string(v) for k, v in pairs])


def identity(program="app", rank=0, thread=0):
    return [("program-name", program), ("mpi-rank", str(rank)), ("thread-id", str(thread))]


def save(path, contents):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(contents)


def dense(path, *epochs, layout="C", pairs=None, **who):
    version, has_sampling, type_code = LAYOUTS[layout]
    body = b"".join(epoch.encode(has_sampling, type_code) for epoch in epochs)
    save(path, header(version, pairs or identity(**who)) + body)


def sparse_values(epoch):
    values, index = [], []
    for node in epoch.nodes:
        index.append(pack("IQ", node.id, len(values)))
        for column, number in enumerate(node.values):
            values.append(epoch.metrics[column].value(number) + pack("H", column))
    thread = pack("HHQQ", 1, 0xC003, 0, 0)
    counts = pack("QI", len(values), len(index))
    return thread + counts + b"".join(values + index) + pack("IQ", 0x656E6421, len(values))


def sparse(path, epoch, **who):
    nodes = [pack("IIHQB", n.id, n.parent, n.module, n.address, 1) for n in epoch.nodes]
    sections = [header(b"04.00", identity(**who)), epoch.load_map(),
                pack("Q", len(nodes)) + b"".join(nodes), epoch.table(True), pack("H", 0),
                sparse_values(epoch)]
    contents = footer = b""
    for section in sections:
        footer += pack("QQ", len(contents), len(contents) + len(section))
        contents += section
    save(path, contents + footer + pack("Q", len(contents)) + b"HPCRUNsm")


def flat(path, *modules):
    """A module is (path, load address, events); an event is (name, period, {offset: count})."""
    contents = b"HPCRUN-FLAT_______01.00l" + struct.pack("<I", len(modules))
    for name, load_address, events in modules:
        contents += string(name, "<") + struct.pack("<QI", load_address, len(events))
        for event, period, counts in events:
            contents += string(event, "<") + string("", "<")
            contents += struct.pack("<QQ", period, len(counts))
            contents += b"".join(struct.pack("<IQ", n, offset) for offset, n in counts.items())
    save(path, contents)


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, codes):
        fields = struct.unpack_from(">" + codes, self.data, self.at)
        self.at += struct.calcsize(">" + codes)
        return fields if len(fields) > 1 else fields[0]

    def string(self):
        return self.take(f"{self.take('I')}s")

    def list(self, take_item, count_code="I"):
        return [take_item() for _ in range(self.take(count_code))]

    def pairs(self):
        return self.list(lambda: (self.string(), self.string()))

    def metric(self):
        name, description, (flags, period) = self.string(), self.string(), self.take("16sQ")
        formula, _, samples = self.string(), self.string(), self.take("12xQ")
        return Metric(name, period, flags[2], formula, samples, flags, description)

    def node(self, metrics):
        number, parent, module, address = self.take("iiHQ")
        values = [self.take("d" if metric.format == REAL else "Q") for metric in metrics]
        return Node(abs(number), parent, module, address, values)

    def epoch(self):
        self.take("8sQQI")
        self.pairs()
        metrics = self.list(self.metric)
        modules = self.list(lambda: (self.take("H"), self.string(), self.take("Q"))[1])
        return Epoch(self.list(lambda: self.node(metrics), "Q"), metrics, modules)


def reencode(directory, layout):
    """Rewrites a directory's profiles of version 03.00 in another dense layout."""
    for path in Path(directory).glob("*.hpcrun"):
        cursor = Cursor(path.read_bytes())
        assert cursor.take("24s") == MAGIC + b"03.00b"
        pairs, epochs = cursor.pairs(), []
        while cursor.at < len(cursor.data):
            epochs.append(cursor.epoch())
        dense(path, *epochs, layout=layout, pairs=pairs)
