#!/usr/bin/env python3
"""gpu_samples.py BINARY KERNEL PATTERN: a launch of the kernel, and a sample every few bytes of the
functions whose symbols match, as lines for instructions_to_stream.py."""

import os
import re
import struct
import sys

NVIDIA, AMD, INTEL = 190, 224, 205


def functions(image):
    """Yield the name, address and size of each, in order."""
    machine, table, count = struct.unpack_from("<18xH20xQ12xH", image)
    sections = [struct.unpack_from("<4xI16xQQI", image, table + 64 * i) for i in range(count)]
    _, start, size, strings = next(section for section in sections if section[0] == 2)
    for at in range(start, start + size, 24):
        name, kind, section, value, length = struct.unpack_from("<IBxHQQ", image, at)
        name = image[sections[strings][1] + name :].split(b"\0", 1)[0].decode()
        if kind & 15 == 2 and section and name != "_entry":
            yield name, value + (sections[section][1] if machine == NVIDIA else 0), length


def main(path, kernel, pattern):
    with open(path, "rb") as file:
        image = file.read()
    module, step = os.path.abspath(path), {NVIDIA: 16, AMD: 4, INTEL: 8}[image[18]]
    found = sorted(functions(image), key=lambda function: function[1])
    for (name, start, size), (_, following, _) in zip(found, found[1:] + [(None, 1 << 64, 0)]):
        if name[0] != "$" and re.search(kernel, name):
            print(f"<gpu kernel> > {module}+{start:#x} = GKER:COUNT 1")
        if re.search(pattern, name.split("$")[-1]):
            for address in range(start, min(start + size, following), step):
                print(f"<gpu kernel> > ~{module}+{address:#x} = GINS 1")


main(*sys.argv[1:])
