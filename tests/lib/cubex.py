#!/usr/bin/env python3
"""Write a small .cubex profile: cubex.py FILE [big] [zlib] [gzip] [dense] [checksums] [odd]

Two ranks run main, which calls solve and MPI_Barrier; solve calls kernel. Rank 0 has a second
thread, which only works in kernel. A thread's own costs are those of OWN.
"""

import gzip
import io
import struct
import sys
import tarfile
import zlib
from pathlib import Path

# In preorder, which for inclusive metrics becomes main, solve, MPI_Barrier, kernel.
REGIONS = [("main", "/app/a.c", 3), ("solve&lt;int&gt;", "/app/a.c", 20), ("kernel", "k.c", 7), ("MPI_Barrier", "MPI", -1)]
INCLUSIVE_ORDER = [0, 1, 3, 2]
OWN = {
    "time": [[1, 0, 1], [2, 0, 3], [4, 8, 5.5], [0.5, 0, 0]],
    "visits": [[1, 0, 1], [2, 0, 2], [10, 10, 20], [1, 0, 1]],
    "min_time": [[7.5, sys.float_info.max, 9.5], [3, 0, 4], [0.25, 0.5, 0.125], [0.5, 0, 0]],
}


def element(name, attributes="", *children, **fields):
    texts = "".join(f"<{field}>{text}</{field}>" for field, text in fields.items())
    return f"<{name} {attributes}>{texts}\n{''.join(children)}</{name}>\n"


def named(tag, attributes, name, *children, **fields):
    return element(tag, attributes, *children, **fields).replace(">", f"><name>{name}</name>", 1)


def anchor(is_odd):
    metrics = [("EXCLUSIVE", "visits", "UINT64", "occ"), ("INCLUSIVE", "time", "DOUBLE", "sec"),
               ("EXCLUSIVE", "min_time", "MINDOUBLE", "sec"), ("EXCLUSIVE", "bytes_put", "UINT64", "bytes"),
               ("EXCLUSIVE", "sent", "UINT64", "bytes")]
    metrics += [("EXCLUSIVE", "bins", "HISTOGRAM(2)", ""), ("POSTDERIVED", "rate", "DOUBLE", "")] * is_odd
    text = "".join(element("metric", f'id="{number}" type="{kind}"', uniq_name=name, dtype=dtype, uom=unit, descr="All " + name)
                   for number, (kind, name, dtype, unit) in enumerate(metrics))
    regions = "".join(named("region", f'id="{number + 10}" mod="{file}" begin="{line}" end="-1"', name)
                      for number, (name, file, line) in enumerate(REGIONS))

    def node(number, *children):
        return element("cnode", f'id="{9 - number}" calleeId="{number + 10}"', *children)

    def location(number, rank, kind="thread"):
        return named("location", f'Id="{number}"', "thread", rank=rank, type=kind)

    def host(rank, *locations):
        process = named("locationgroup", f'Id="{rank}"', f"MPI Rank {rank}", *locations, rank=rank, type="process")
        return named("systemtreenode", f'Id="{rank}"', f"node n{rank}", process)

    system = host(0, location(0, 0), location(1, 1, "gpu" if is_odd else "thread")) + host(1, location(2, 0))
    body = element("metrics", "", text) + element("program", "", regions, node(0, node(1, node(2)), node(3)))
    return ('<?xml version="1.0" encoding="UTF-8"?>\n' + element("cube", 'version="4.4"', body, element("system", "", system))).encode()


def matrix(number, code, rows, words):
    """The two files of a metric; `rows` maps positions to values."""
    order = ">" if "big" in words else "<"
    index = b"CUBEX.INDEX" + struct.pack(order + "IH", 1, 0)
    if "dense" in words:
        index, rows = index + b"\3", {position: rows.get(position, [0, 0, 0]) for position in range(len(REGIONS))}
    else:
        index += b"\1" + struct.pack(f"{order}{len(rows) + 1}I", len(rows), *rows)
    packed = [struct.pack(order + 3 * code, *row) for row in rows.values()]
    data = b"CUBEX.DATA" + b"".join(packed)
    if "zlib" in words:
        streams = [zlib.compress(row) for row in packed]
        table = [number for stream in streams for number in (0, 0, len(stream))]
        data = b"ZCUBEX.DATA" + struct.pack(f"{order}{len(table) + 1}Q", len(streams), *table) + b"".join(streams)
    return {f"{number}.data": data, f"{number}.index": index}


def members(words):
    below = [(0, 1, 2, 3), (1, 2), (2,), (3,)]
    inclusive = [[sum(OWN["time"][node][thread] for node in nodes) for thread in range(3)] for nodes in below]
    files = matrix(0, "Q", dict(enumerate(OWN["visits"])), words)
    files.update(matrix(1, "d", {position: inclusive[node] for position, node in enumerate(INCLUSIVE_ORDER)}, words))
    files.update(matrix(2, "d", dict(enumerate(OWN["min_time"])), words))
    files.update(matrix(4, "Q", {3: [100, 0, 28]}, words))
    if "odd" in words:
        files.update(matrix(5, "d", {}, words))
    text = anchor("odd" in words)
    return {**files, "anchor.xml": gzip.compress(text, mtime=0) if "gzip" in words else text}


def write(path, files, words=()):
    contents = io.BytesIO()
    with tarfile.open(fileobj=contents, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    data = bytearray(contents.getvalue())
    if "checksums" in words:
        data[148:154] = b"000000"
    Path(path).write_bytes(gzip.compress(data, mtime=0) if "gzip" in words else data)


if __name__ == "__main__":
    write(sys.argv[1], members(sys.argv[2:]), sys.argv[2:])
