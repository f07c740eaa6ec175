#!/usr/bin/env python3
"""Write a made-up trace as PyTorch's profiler or `nsys export` would: gpu_traces.py FILE [KEY=VALUE]...

FILE ends in .json or .sqlite. The keys are rank, base (nanoseconds) and pid. Each line of standard
input is "WHERE KIND START LENGTH NAME [| KEY=VALUE...]", with times in microseconds:

    1 range 0 90 step                      thread 1, the main one
    1 call 10 5 cudaLaunchKernel | id=7    also: python, operator, system, overhead, mpi, sample
    0.7 kernel 20 30 gemm | id=7           stream 7 of device 0; also: in, out, memset

`id` links an operation to its call. Copies take bytes= and pageable=1. A sample's name is its
stack, as a call's stack= is: "main;solve". With `example` for FILE, it prints the manual's trace.
"""

import json
import sqlite3
import sys
from decimal import Decimal
from pathlib import Path

CATEGORIES = {"python": "python_function", "range": "user_annotation", "operator": "cpu_op",
              "call": "cuda_runtime", "overhead": "overhead", "kernel": "kernel", "in": "gpu_memcpy",
              "out": "gpu_memcpy", "memset": "gpu_memset"}

OPERATION = "start, end, globalPid, deviceId, streamId, correlationId"
CALL = "start, end, globalTid, nameId, correlationId, callchainId"
CHAIN = "id, stackDepth, symbol, module"
TABLES = {
    "StringIds": "id, value",
    "CUPTI_ACTIVITY_KIND_KERNEL": OPERATION + ", demangledName, registersPerThread, blockX, blockY, blockZ",
    "CUPTI_ACTIVITY_KIND_MEMCPY": OPERATION + ", bytes, copyKind, srcKind, dstKind",
    "CUPTI_ACTIVITY_KIND_MEMSET": OPERATION + ", bytes",
    "CUPTI_ACTIVITY_KIND_RUNTIME": CALL,
    "OSRT_API": CALL,
    "PROFILER_OVERHEAD": CALL,
    "MPI_START_WAIT_EVENTS": "start, end, globalTid, textId",
    "NVTX_EVENTS": "start, end, globalTid, eventType, text",
    "COMPOSITE_EVENTS": "id, start, globalTid, cpuCycles",
    "CUDA_CALLCHAINS": CHAIN,
    "SAMPLING_CALLCHAINS": CHAIN,
    "META_DATA_CAPTURE": "name, value",
    "TARGET_INFO_SESSION_START_TIME": "utcEpochNs",
}


def settings(words):
    return dict(word.split("=", 1) for word in words)


def parse(script):
    for line in filter(str.strip, script.splitlines()):
        event, _, keys = line.partition("|")
        where, kind, start, length, *name = event.split(None, 4)
        yield where, kind, Decimal(start), Decimal(length), "".join(name).strip(), settings(keys.split())


def trace_events(script, **options):
    pid = int(options.get("pid", 100))
    lines = [json.dumps({"ph": "M", "name": "process_name", "pid": pid, "tid": 0, "args": {"name": "python3"}})]
    for where, kind, start, length, name, keys in parse(script):
        arguments = {"correlation": int(keys["id"])} if "id" in keys else {}
        if "." in where:
            place = [int(number) for number in where.split(".")]
            arguments.update(device=place[0], stream=place[1])
        else:
            place = [int(keys.get("pid", pid)), pid + int(where) - 1]
        if kind == "kernel":
            arguments.update({"registers per thread": 32, "block": [64, 2, 1]})
        elif "." in where:
            memory = "Pageable" if "pageable" in keys else "Pinned"
            name = {"in": f"Memcpy HtoD ({memory} -> Device)", "out": f"Memcpy DtoH (Device -> {memory})",
                    "memset": "Memset (Device)"}[kind]
            arguments["bytes"] = int(keys.get("bytes", 0))
        event = json.dumps({"ph": "X", "cat": CATEGORIES[kind], "name": name, "pid": place[0], "tid": place[1]})
        lines.append(f'{event[:-1]}, "ts": {start}, "dur": {length}, "args": {json.dumps(arguments)}}}')
    head = {"note": "The names and times in this trace are made up.", "schemaVersion": 1}
    if "rank" in options:
        head["distributedInfo"] = {"backend": "nccl", "rank": int(options["rank"])}
    events = ",\n".join(lines)
    return f'{json.dumps(head)[:-1]}, "traceEvents": [\n{events}\n], "baseTimeNanoseconds": {options.get("base", 0)}}}\n'


def nsys_rows(script, options):
    strings = {"": 0}

    def string(text):
        return strings.setdefault(text, len(strings))

    def chain(table, number, stack):
        for depth, frame in enumerate(reversed(stack.split(";"))):
            name, _, module = frame.partition("@")
            yield table, (number, depth, string(name), string(module or "/home/me/app"))

    for number, (where, kind, start, length, name, keys) in enumerate(parse(script), 1):
        span = int(start * 1000), int((start + length) * 1000)
        pid = int(keys.get("pid", options.get("pid", 100)))
        link = int(keys["id"]) if "id" in keys else None
        if "." in where:
            operation = (*span, pid << 24, *map(int, where.split(".")), link)
        else:
            thread = pid << 24 | pid + int(where) - 1
        size, host = int(keys.get("bytes", 0)), 0 if "pageable" in keys else 1
        if kind == "kernel":
            yield "CUPTI_ACTIVITY_KIND_KERNEL", (*operation, string(name), 32, 64, 2, 1)
        elif kind in ("in", "out"):
            yield "CUPTI_ACTIVITY_KIND_MEMCPY", (*operation, size, *((1, host, 2) if kind == "in" else (2, 2, host)))
        elif kind == "memset":
            yield "CUPTI_ACTIVITY_KIND_MEMSET", (*operation, size)
        elif kind == "call":
            stack = number if "stack" in keys else None
            yield "CUPTI_ACTIVITY_KIND_RUNTIME", (*span, thread, string(name + "_v3020"), link, stack)
            yield from chain("CUDA_CALLCHAINS", number, keys["stack"]) if stack else []
        elif kind in ("system", "overhead"):
            yield "OSRT_API" if kind == "system" else "PROFILER_OVERHEAD", (*span, thread, string(name), None, None)
        elif kind == "mpi":
            yield "MPI_START_WAIT_EVENTS", (*span, thread, string(name))
        elif kind == "sample":
            yield "COMPOSITE_EVENTS", (number, span[0], thread, 1)
            yield from chain("SAMPLING_CALLCHAINS", number, name)
        else:
            yield "NVTX_EVENTS", (*span, thread, 59, name)
    if "rank" in options:
        yield "META_DATA_CAPTURE", ("PROCESS_0:ENVIRONMENT_VARIABLE", f'PMI_RANK="{options["rank"]}"')
    yield "TARGET_INFO_SESSION_START_TIME", (int(options.get("base", 0)),)
    yield from (("StringIds", (number, text)) for text, number in strings.items())


def write_nsys(path, script, **options):
    Path(path).unlink(missing_ok=True)
    file = sqlite3.connect(path)
    file.executescript("PRAGMA page_size = 512; PRAGMA synchronous = OFF")
    for table, row in nsys_rows(script, options):
        file.execute(f"CREATE TABLE IF NOT EXISTS {table} ({TABLES[table]})")
        file.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    file.commit()
    file.close()


def example():
    """Four steps of training, in each of which the GPU waits for the next batch."""
    lines = ["1 python 0 200000 train.py(31): main"]
    for step in range(4):
        def add(where, kind, start, length, rest):
            lines.append(f"{where} {kind} {50000 * step + start} {length} {rest}")

        def launch(start, operator, kind, begin, length, kernel):
            link = f"id={len(lines)}"
            is_copy = kind != "kernel"
            held = begin + length - start if is_copy else 20
            add(1, "operator", start, held + 40, operator)
            add(1, "call", start + 10, held, f"{'cudaMemcpyAsync' if is_copy else 'cudaLaunchKernel'} | {link}")
            add("0.7", kind, begin, length, f"{kernel} {link}" if is_copy else f"{kernel} | {link}")

        add(1, "python", 100, 26000, "data.py(12): load_batch")
        add(1, "python", 300, 3000, "data.py(25): read_images")
        add(1, "python", 3400, 22500, "data.py(40): augment")
        add(1, "python", 26200, 23700, "train.py(18): train_step")
        launch(26300, "aten::to", "in", 26400, 6400, "| bytes=38535168 pageable=1")
        add(1, "python", 33000, 400, "model.py(22): forward")
        launch(33050, "aten::conv2d", "kernel", 33100, 4800, "conv_forward")
        launch(33200, "aten::relu", "kernel", 37900, 700, "relu")
        launch(33500, "aten::convolution_backward", "kernel", 38600, 9900, "conv_backward")
        launch(33700, "aten::sub_", "kernel", 48500, 1100, "update_weights")
        launch(33900, "aten::item", "out", 49600, 2, "| bytes=4")
    return "\n".join(lines)


def main(path, *words):
    if path == "example":
        sys.stdout.write(trace_events(example()))
    elif path.endswith(".sqlite"):
        write_nsys(path, sys.stdin.read(), **settings(words))
    else:
        Path(path).write_text(trace_events(sys.stdin.read(), **settings(words)), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
