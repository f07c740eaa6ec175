"""Joins files by thread as hpcviewer does, and deletes them: join_files.py JOINED FILE..."""

import pathlib
import struct
import sys

files = sorted(map(pathlib.Path, sys.argv[2:]))
index, offset = b"", 8 + 16 * len(files)
for file in files:
    rank, thread = map(int, file.stem.split("-")[-5:-3])
    index += struct.pack(">IIQ", rank, thread, offset)
    offset += file.stat().st_size
pathlib.Path(sys.argv[1]).write_bytes(
    struct.pack(">II", 3, len(files)) + index + b"".join(file.read_bytes() for file in files)
    + struct.pack(">Q", 0xFFFFFFFFDEADF00D))
for file in files:
    file.unlink()
