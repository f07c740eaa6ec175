#!/usr/bin/env python3
"""Write and read trace files. A record is TIME:ID, and a time counts from 2027-01-01.

  traces.py write FILE [us] [raw] [01.00] [flags=N] RECORD...
  traces.py hpctrace FILE [us|raw]     the records on one line
  traces.py tracedb FILE [raw]         a line for each profile, after checking the layout
  traces.py tracedb-times FILE         the times of each line, in the order of the lines
"""

import pathlib
import struct
import sys

EPOCH_SECONDS = 1798761600


def origin(words):
    return 0 if "raw" in words else EPOCH_SECONDS * (10**6 if "us" in words else 10**9)


def show(records, words):
    return " ".join(f"{time - origin(words)}:{number}" for time, number in records)


def write(file, words):
    flags = next((int(word[6:], 0) for word in words if word.startswith("flags=")), 0)
    data = [b"HPCRUN-trace______01.00b" if "01.00" in words else b"HPCRUN-trace______01.01b" + struct.pack(">Q", flags)]
    for time, number in (map(int, word.split(":")) for word in words if ":" in word):
        data.append(struct.pack(">QI", origin(words) + time, number))
        if flags & (1 | 1 << 63):
            data.append(struct.pack(">I", 0x7FFFFFFF))
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(b"".join(data))


def hpctrace(file, words):
    data = file.read_bytes()
    assert data[:24] == b"HPCRUN-trace______01.01b" and struct.unpack_from(">Q", data, 24)[0] in (0, 4)
    print(show(struct.iter_unpack(">QI", data[32:]), words))


def tracedb_times(file, _words):
    data = file.read_bytes()
    headers, count, stride = struct.unpack_from("<QIB", data, struct.unpack_from("<Q", data, 24)[0])
    for k in range(count):
        start, end = struct.unpack_from("<8xQQ", data, headers + k * stride)
        print(*(time for time, _ in struct.iter_unpack("<QI", data[start:end])))


def tracedb(file, words):
    data = file.read_bytes()
    assert data[:16] == b"HPCTOOLKITtrce\4\0" and data[-8:] == b"trace.db"
    size, section = struct.unpack_from("<QQ", data, 16)
    headers, count, stride, least, greatest = struct.unpack_from("<QIB3xQQ", data, section)
    assert section % 8 == 0 and headers % 8 == 0 and headers + count * stride <= section + size
    times = []
    for k in range(count):
        profile, start, end = struct.unpack_from("<I4xQQ", data, headers + k * stride)
        assert profile == k + 1 and start % 12 == 0
        records = list(struct.iter_unpack("<QI", data[start:end]))
        times += [time for time, _ in records]
        print(show(records, words) or "-")
    assert (least, greatest) == (min(times), max(times))


if __name__ == "__main__":
    COMMANDS = {"write": write, "hpctrace": hpctrace, "tracedb": tracedb, "tracedb-times": tracedb_times}
    COMMANDS[sys.argv[1]](pathlib.Path(sys.argv[2]), sys.argv[3:])
