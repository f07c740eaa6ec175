#!/usr/bin/env python3
"""Read what hpc-export writes, on standard input, checking the rules of the format.

  exports.py pprof       "TYPE/UNIT ..." and then "FUNCTION:LINE;... VALUE ... LABEL ..." for each sample
  exports.py perfetto    "THREAD: FRAME;FRAME START+DURATION" for each slice
"""

import collections
import decimal
import gzip
import json
import sys


def varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return number - (number >> 63 << 64), at


def packed(data):
    at = 0
    while at < len(data):
        number, at = varint(data, at)
        yield number


def message(data):
    fields, at = collections.defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        assert key & 7 in (0, 2)
        if key & 7 == 2:
            value, at = data[at : at + value], at + value
        fields[key >> 3].append(value)
    assert at == len(data)
    return fields


def pprof(data):
    profile = message(gzip.decompress(data))
    strings = [text.decode() for text in profile[6]]
    mappings, locations, functions = ({m[1][0]: m for m in map(message, profile[field])} for field in (3, 4, 5))
    assert strings[0] == "" and all(0 not in table for table in (mappings, locations, functions))
    types = [message(value_type) for value_type in profile[1]]
    assert profile[14] == types[0][1]
    print(*(f"{strings[t[1][0]]}/{strings[t[2][0]]}" for t in types))

    def name(location):
        assert location[2][0] == 0 or location[2][0] in mappings
        line = message(location[4][0])
        return f"{strings[functions[line[1][0]][2][0]]}:{line[2][0]}"

    for sample in map(message, profile[2]):
        values = list(packed(sample[2][0]))
        assert len(values) == len(types)
        labels = [f"{strings[label[1][0]]}={strings[label[2][0]]}" for label in map(message, sample[3])]
        print(";".join(name(locations[i]) for i in list(packed(sample[1][0]))[::-1]), *values, *labels)


def perfetto(data):
    names, stacks = {}, collections.defaultdict(list)
    for event in json.loads(data, parse_float=decimal.Decimal)["traceEvents"]:
        track = event["pid"], event["tid"]
        if event["ph"] == "M":
            key = track if event["name"] == "thread_name" else event["pid"]
            assert key not in names
            names[key] = event["args"]["name"]
            continue
        assert event["ph"] == "X" and event["dur"] > 0 and event["ts"] >= 0
        start, end, stack = event["ts"], event["ts"] + event["dur"], stacks[track]
        assert not stack or stack[-1][1] <= start
        while stack and stack[-1][2] <= start:
            stack.pop()
        assert not stack or end <= stack[-1][2]
        stack.append((event["name"], start, end))
        print(f"{names[event['pid']]} {names[track]}: {';'.join(frame[0] for frame in stack)} {start}+{event['dur']}")


if __name__ == "__main__":
    {"pprof": pprof, "perfetto": perfetto}[sys.argv[1]](sys.stdin.buffer.read())
