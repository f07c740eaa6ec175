"""Writes OTF2 archives from a script, without libotf2.

    python3 -m otf2_files DIRECTORY < SCRIPT
    python3 -m otf2_files DIRECTORY RANKS STEPS      a ring exchange and a sum in each step

A script's line is a setting or the events of a location: "1:" is rank 1, "1.2:" its thread 2, and
"1.gpu:" its stream. Among events, a number sets the time in seconds, +NAME enters a region, - leaves
the innermost and -NAME the named one. The other events are the methods of Location, with their
arguments after colons. This rank works for 2 s and then sends to rank 1:

    0: 0 +main +work 2 - +MPI_Send send:1 2.5 - -

The settings are "comm RANK...", which defines communicator 2, 3 and so on (0 is the world, 1 self, and
a bar parts the groups of an inter-communicator); "offset RANK SECONDS"; "eztrace"; and "no-mpi".
"""

import random
import struct
import sys
from pathlib import Path

CHUNK = 1 << 20
UNDEFINED = b"\xff"
COLLECTIVES = {"barrier": 0, "bcast": 1, "gather": 2, "alltoallv": 9, "allreduce": 11, "reduce": 12, "scan": 14}
ROLES = {"!$omp_parallel": 5, "!$omp_barrier": 15}


def numbers(*values):
    encoded = b""
    for value in map(int, values):
        size = (value.bit_length() + 7) // 8 if value >= 0 else 8
        encoded += bytes([size]) + value.to_bytes(size, "little", signed=value < 0)
    return encoded


def record(kind, *fields):
    body = b"".join(fields)
    return bytes([kind]) + (bytes([len(body)]) if len(body) < 255 else struct.pack("<BQ", 255, len(body))) + body


def chunked(pieces):
    """Each piece is some bytes that must stay together, and the number of events in them."""
    chunks, body, first, count = [], bytearray(), 1, 0
    for piece, events in pieces:
        if len(body) + len(piece) > CHUNK - 64:
            chunks.append((struct.pack("<BBQQ", 3, 0x42, first, count) + body).ljust(CHUNK, b"\0"))
            body, first = bytearray(), count + 1
        body += piece
        count += events
    return b"".join(chunks) + struct.pack("<BBQQ", 3, 0x42, first, count) + body + b"\2\1"


def number_of(table, key):
    return table.setdefault(key, len(table))


class Location:
    def __init__(self, archive, rank, thread):
        self.archive, self.rank, self.is_stream = archive, rank, thread == "gpu"
        self.id = (99 if self.is_stream else int(thread or 0)) << 32 | rank
        self.pieces, self.stack, self.time = [], [], 0

    def add(self, event):
        self.pieces.append((struct.pack("<BQ", 5, self.time) + event, 1))

    def play(self, word):
        if word[0].isdigit():
            self.time = round(float(word) * 1e9)
        elif word[0] == "+":
            self.stack.append(word[1:])
            self.add(b"\x0c" + numbers(self.archive.region(word[1:])))
        elif word[0] == "-":
            self.add(b"\x0d" + numbers(self.archive.region(word[1:] or self.stack.pop())))
        else:
            name, *arguments = word.split(":")
            getattr(self, name)(*arguments)

    def send(self, peer, tag=0, comm=0, size=8):
        self.add(record(14, numbers(peer, comm, tag, size)))

    def recv(self, peer, tag=0, comm=0, size=8):
        self.add(record(18, numbers(peer, comm, tag, size)))

    def isend(self, request, peer, tag=0, comm=0, size=8):
        self.add(record(15, numbers(peer, comm, tag, size, request)))

    def sent(self, request):
        self.add(b"\x10" + numbers(request))

    def irecv(self, request):
        self.add(b"\x11" + numbers(request))

    def received(self, request, peer, tag=0, comm=0, size=8):
        self.add(record(19, numbers(peer, comm, tag, size, request)))

    def cancelled(self, request):
        self.add(b"\x15" + numbers(request))

    def begin(self):
        self.add(record(22))

    def end(self, name, root=0, comm=0, sent=8, received=8):
        self.add(record(23, bytes([COLLECTIVES[name]]), numbers(comm, root, sent, received)))

    def ibegin(self, request):
        self.add(record(85, numbers(request)))

    def iend(self, request, name):
        self.add(record(86, bytes([COLLECTIVES[name]]), numbers(0, 0, 8, 8, request)))

    def fork(self):
        self.add(record(53, b"\3", numbers(2)))

    def team(self):
        self.add(record(55, UNDEFINED))

    def flush(self, until):
        self.add(record(10, struct.pack("<Q", round(float(until) * 1e9))))

    def cycles(self, reading):
        self.add(record(31, numbers(0), b"\1\4", numbers(reading)))

    def site(self, number):
        self.add(record(34, numbers(0, number)))

    def copy_in(self, size):
        self.add(record(47, numbers(0, 0, size, 0)))

    def copied(self):
        self.add(record(49, numbers(0, 0)))

    def sample(self, path):
        self.add(record(68, numbers(self.archive.call_path(path), 1, 0)))

    def unwound(self, path):
        self.add(record(66, numbers(self.archive.call_path(path), 1)))

    def returned(self, path):
        self.add(record(67, numbers(self.archive.call_path(path))))


class Archive:
    def __init__(self):
        self.strings, self.regions, self.call_paths, self.locations = {}, {}, {}, {}
        self.comms, self.offsets, self.settings = [], {}, set()

    def string(self, text):
        return numbers(number_of(self.strings, text))

    def region(self, name):
        return number_of(self.regions, name)

    def call_path(self, path):
        parent, _, name = path.rpartition("/")
        return number_of(self.call_paths, (self.call_path(parent) if parent else None, self.region(name)))

    def play(self, line):
        first, *words = line.split()
        if first.endswith(":"):
            rank, _, thread = first[:-1].partition(".")
            location = self.locations.setdefault(first, Location(self, int(rank), thread))
            for word in words:
                location.play(word)
        elif first == "comm":
            self.comms.append([part.split() for part in " ".join(words).split("|")])
        elif first == "offset":
            self.offsets[int(words[0])] = round(float(words[1]) * 1e9)
        else:
            self.settings.add(first)

    def define_region(self, name, number):
        is_mpi = name.startswith("MPI_")
        paradigm = 1 if "eztrace" in self.settings else 4 if is_mpi else 3 if name in ROLES else 2
        line = 0 if is_mpi else 10 * (number + 1)
        text, place = self.string(name), self.string("MPI" if is_mpi else "app.c")
        kind = bytes([ROLES.get(name, 1), paradigm])
        return record(15, numbers(number), text, text, b"\0", place, numbers(line, line), text, kind, numbers(0))

    def define_mpi(self, ranks):
        groups = [(4, range(ranks)), (5, range(ranks)), (6, [])]
        comms = [record(22, numbers(number), self.string(""), numbers(number + 1), UNDEFINED) for number in (0, 1)]
        for parts in self.comms:
            ids = numbers(*range(len(groups), len(groups) + len(parts)))
            groups += [(5, part) for part in parts]
            kind = 22 if len(parts) == 1 else 43
            comms.append(record(kind, numbers(len(comms)), self.string(""), ids, UNDEFINED, numbers(0)))
        return [
            record(18, numbers(number), self.string(""), b"\0", numbers(len(members), *members), bytes([kind, 4, 0]))
            for number, (kind, members) in enumerate(groups)
        ] + comms

    def definitions(self):
        ranks = 1 + max(location.rank for location in self.locations.values())
        found = [record(12, numbers(0), self.string("node1"), self.string("node"), UNDEFINED)]
        found += [record(13, numbers(rank), self.string("Rank"), b"\1", numbers(0)) for rank in range(ranks)]
        for own in self.locations.values():
            name, kind = ("CUDA[1:7]", b"\2") if own.is_stream else ("Thread", b"\1")
            events = sum(count for _, count in own.pieces)
            found.append(record(14, numbers(own.id), self.string(name), kind, numbers(events, own.rank)))
        found += [self.define_region(*region) for region in self.regions.items()]
        found += [] if "no-mpi" in self.settings else self.define_mpi(ranks)
        found.append(record(19, numbers(0), self.string("PAPI_TOT_CYC"), self.string(""), b"\1\0\4\1\0", self.string("#")))
        found.append(record(20, numbers(0), b"\1", numbers(0), b"\0\2"))
        found.append(record(23, numbers(0), self.string("callsite id"), b"\2"))
        for (parent, region), number in self.call_paths.items():
            found.append(record(34, numbers(number, region), UNDEFINED, UNDEFINED if parent is None else numbers(parent)))
        if "eztrace" in self.settings:
            self.string("EZTrace finalize")
        strings = [record(10, numbers(number), text.encode() + b"\0") for text, number in self.strings.items()]
        return [record(5, numbers(10**9, 0, 10**12)), *strings, *found]

    def local_definitions(self, rank):
        """Score-P gives every location a map of its regions, and two offsets of its clock."""
        found = [record(5, b"\3", numbers(len(self.regions)), b"\0", numbers(*self.regions.values()))]
        for time in (0, 10**12) if self.offsets else ():
            found.append(record(6, struct.pack("<Q", time), numbers(self.offsets.get(rank, 0)), bytes(8)))
        return found

    def files(self):
        definitions = self.definitions()
        sizes = struct.pack("<QQBBQQ", CHUNK, CHUNK, 1, 1, len(self.locations), len(definitions))
        yield "traces.otf2", b"\3\x42OTF2\0\3\2\3\0\2" + sizes + bytes(3 + 4 + 8 + 8) + b"\2\1\0"
        yield "traces.def", chunked((definition, 0) for definition in definitions)
        for location in self.locations.values():
            yield f"traces/{location.id}.def", chunked((one, 0) for one in self.local_definitions(location.rank))
            yield f"traces/{location.id}.evt", chunked(location.pieces)

    def write(self, directory):
        Path(directory, "traces").mkdir(parents=True)
        for name, contents in self.files():
            Path(directory, name).write_bytes(contents)


def of_script(script):
    archive = Archive()
    for line in filter(str.strip, script.splitlines()):
        archive.play(line)
    return archive


def ring(ranks, steps):
    """As Score-P records it: 14 events a step on each rank. Ranks come late at random."""
    archive = of_script("offset 0 0\n" + "".join(f"{rank}: 0 +main +MPI_Init 0.001 -\n" for rank in range(ranks)))
    locations = list(archive.locations.values())
    layouts = []
    for own in locations:
        left, right = (own.rank - 1) % ranks, (own.rank + 1) % ranks
        step = Location(archive, own.rank, 0)
        for word in f"""+MPI_Irecv irecv:1 - +MPI_Isend isend:2:{right}:0:0:64 -
                        +MPI_Waitall received:1:{left}:0:0:64 sent:2 - +MPI_Allreduce begin end:allreduce -""".split():
            step.play(word)
        fields = [part for piece, _ in step.pieces for part in (5, 0, piece[9:])]
        layouts.append((struct.Struct("<" + "".join(f"BQ{len(piece) - 9}s" for piece, _ in step.pieces)), fields))
    chance = random.Random(1).randrange
    now = locations[0].time
    for _ in range(steps):
        starts = [now + chance(100, 5000) for _ in locations]
        arrivals = [max(starts[rank] + 700, starts[rank - 1] + 400) + chance(200) for rank in range(ranks)]
        now = max(arrivals) + 900
        for own, (layout, fields), start, arrival in zip(locations, layouts, starts, arrivals):
            fields[1::3] = *range(start, start + 700, 100), *range(arrival, arrival + 500, 100), now - chance(1, 200), now
            own.pieces.append((layout.pack(*fields), 14))
    for own in locations:
        own.time = now
        for word in "+MPI_Finalize", "-", "-":
            own.play(word)
    return archive


if __name__ == "__main__":
    (ring(*map(int, sys.argv[2:])) if sys.argv[2:] else of_script(sys.stdin.read())).write(sys.argv[1])
