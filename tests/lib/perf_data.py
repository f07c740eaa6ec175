"""Writes recordings as perf would, with known samples. Times are in milliseconds."""

import pathlib
import struct
import subprocess

IP, TID, TIME, READ, CALLCHAIN, PERIOD = 1, 2, 4, 16, 32, 256
BRANCH_STACK, REGS_USER, STACK_USER, IDENTIFIER = 1 << 11, 1 << 12, 1 << 13, 1 << 16
KERNEL, USER = 1, 2
BASE = 0x7F0000000000  # where binaries are mapped
MS = 1000000
ORIGIN = 5000 * MS


def padded(text, size=8):
    data = text.encode() + b"\0"
    return data + bytes(-len(data) % size)


def symbols(binary, types=None):
    """The address of each symbol, of these types of nm if any, once the binary is mapped."""
    lines = subprocess.check_output(["nm", "--defined-only", binary], text=True).splitlines()
    return {name: BASE + int(at, 16) for at, kind, name in map(str.split, lines) if not types or kind in types}


def build_id(binary):
    notes = subprocess.check_output(["readelf", "-n", binary], text=True)
    return bytes.fromhex(notes.split("Build ID: ")[1].split()[0])


class Recording:
    """Each event is a name. All have the same fields."""

    def __init__(self, *events, fields=CALLCHAIN, switches=False, order="<", arch="x86_64",
                 registers=0, attribute_size=128):
        self.events = events or ["cpu-clock"]
        self.fields = IDENTIFIER | IP | TID | TIME | PERIOD | fields
        self.switches, self.order, self.arch = switches, order, arch
        self.registers, self.attribute_size = registers, attribute_size
        self.records = []

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def framed(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body, time, pid, tid=None, misc=0):
        stamp = self.pack("IIQQ", pid, tid or pid, int(ORIGIN + time * MS), 1)
        self.records.append(self.framed(kind, body + stamp, misc))

    def command(self, time, pid, name):
        self.add(3, self.pack("II", pid, pid) + padded(name), time, pid, misc=1 << 13)

    def fork(self, time, pid, parent, tid=None):
        self.add(7, self.pack("IIIIQ", pid, parent, tid or pid, parent, 0), time, parent)

    def exit(self, time, pid, tid=None):
        self.add(4, self.pack("IIIIQ", pid, pid, tid or pid, pid, 0), time, pid, tid)

    def switch(self, time, pid, state, tid=None):
        self.add(14, b"", time, pid, tid, {"in": 0, "blocked": 1 << 13, "preempted": 3 << 13}[state])

    def lost(self, time, pid, count):
        self.add(2, self.words([1, count]), time, pid)

    def end_round(self):
        self.records.append(self.framed(68))

    def map(self, time, pid, path, start=BASE, size=1 << 24, offset=0, identity=None):
        """`identity` is a build id; without one, the record has the file's inode."""
        if identity:
            which = self.pack("B3x20s", len(identity), identity)
        else:
            which = self.words([0, pathlib.Path(path).stat().st_ino if pathlib.Path(path).exists() else 0, 0])
        body = self.pack("IIQQQ", pid, pid, start, size, offset) + which + self.pack("II", 5, 2)
        self.add(10, body + padded(str(path)), time, pid, misc=USER | bool(identity) << 14)

    def map_kernel(self, start, identity):
        body = self.pack("IIQQQB3x20sII", 2**32 - 1, 0, start, 1 << 24, start, 20, identity, 5, 2)
        self.add(10, body + padded("[kernel.kallsyms]_text"), 0, 0, misc=KERNEL | 1 << 14)

    def start(self, time, pid, binary):
        """The exec of a binary that was linked to lie at 0, with addresses equal to offsets."""
        path = pathlib.Path(binary).resolve()
        self.command(time, pid, path.name)
        self.map(time, pid, path, identity=build_id(path))

    def sample(self, time, pid, stack, tid=None, event=0, period=MS, kernel=(), counts=(), calls=(),
               registers=(), copy=b""):
        """The stacks run from the innermost address."""
        body = self.words([event + 1, [*kernel, *stack][0]])
        body += self.pack("IIQQ", pid, tid or pid, int(ORIGIN + time * MS), period)
        if self.fields & READ:
            body += self.words([len(counts)] + [x for i, count in enumerate(counts) for x in (count, i + 1)])
        if self.fields & CALLCHAIN:
            chain = ([2**64 - 128, *kernel] if kernel else []) + [2**64 - 512, *stack]
            body += self.words([len(chain), *chain])
        if self.fields & BRANCH_STACK:
            body += self.words([len(calls)] + [x for call in calls for x in (call, 0, 0)])
        if self.fields & STACK_USER:
            body += self.words([2, *registers, len(copy)]) + copy + self.words([len(copy)])
        self.records.append(self.framed(9, body, KERNEL if kernel else USER))

    def attribute(self):
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in [18] + [26] * self.switches)
        start = self.pack("IIQQQQQ", 1, self.attribute_size, 0, MS, self.fields, 4 | 8, flags)
        return (start + self.words([0, 0, 0, 1 << 11, self.registers])).ljust(self.attribute_size, b"\0")

    def features(self):
        def string(text):
            return self.pack("I", len(padded(text))) + padded(text)

        names = self.pack("II", len(self.events), self.attribute_size)
        for number, event in enumerate(self.events, 1):
            names += self.attribute() + self.pack("I", 1) + string(event) + self.words([number])
        return {3: string("node7"), 6: string(self.arch), 12: names}

    def data(self, compressed):
        data = b"".join(self.records)
        if not compressed:
            return data
        packed = subprocess.check_output(["zstd", "-c"], input=data)
        return b"".join(self.framed(81, packed[at:at + 100]) for at in range(0, len(packed), 100))

    def magic(self):
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def as_pipe(self, compressed=False):
        start = self.magic() + self.words([16])
        for number in range(1, len(self.events) + 1):
            start += self.framed(64, self.attribute() + self.words([number]))
        for feature, body in self.features().items():
            start += self.framed(80, self.words([feature]) + body)
        return start + self.data(compressed)

    def as_file(self, compressed=False, finished=True):
        count, data, features = len(self.events), self.data(compressed), self.features()
        ids = self.words(range(1, count + 1))
        attributes = b"".join(self.attribute() + self.words([104 + 8 * i, 8]) for i in range(count))
        first = 104 + len(ids) + len(attributes)
        start = self.magic() + self.words(
            [104, self.attribute_size + 16, 104 + len(ids), len(attributes), first, len(data) * finished,
             0, 0, sum(1 << feature for feature in features), 0, 0, 0]) + ids + attributes + data
        if not finished:
            return start
        table, bodies = b"", b""
        for body in features.values():
            table += self.words([len(start) + 16 * len(features) + len(bodies), len(body)])
            bodies += body
        return start + table + bodies

    def save(self, path, **options):
        pathlib.Path(path).write_bytes(self.as_file(**options))
