#!/usr/bin/env python3
"""Write first inputs for a fuzz target into the current directory: seeds.py TARGET"""

import lzma
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cubex
import gpu_traces
import hpcrun_files as files
import odd_streams
import otf2_files
import perf_data as perf
import traces
from hpcrun_files import Epoch, Metric, Node, pack, string

DATA = Path(__file__).resolve().parent.parent / "data"
SCRATCH = Path("scratch")


def parts(*texts):
    return b"\n--\n".join(text.encode() if isinstance(text, str) else text for text in texts)


def stored(pattern):
    return [path.read_bytes() for path in sorted(DATA.glob(pattern))]


def written(write, *arguments, **options):
    write(SCRATCH, *arguments, **options)
    contents = SCRATCH.read_bytes()
    SCRATCH.unlink()
    return contents


def through(command, stream):
    return subprocess.run(command.split(), input=stream, stdout=subprocess.PIPE, check=True).stdout


def stream_json():
    odd = [odd_streams.Stream(random.Random(seed), size=8).text() for seed in range(8)]
    summarized = [through("hpc-summarize --json", odd_streams.overlaid(stream)) for stream in odd[:4]]
    return stored("streams/*.ndjson") + odd + summarized + [odd[0] + odd[1], through("hpc-cat -z", odd[0])]


def stream_binary():
    return [through("hpc-cat", stream) for stream in stream_json()]


def epochs():
    metrics = [Metric("A", 10, samples=3), Metric("Start", 1, files.ADDRESS, "min($1)"),
               Metric("R", 2, files.REAL, "$0/2"), Metric("S", formula="#0+#2"), Metric("RETCNT")]
    nodes = [Node(4, 2, 1, 0x111, [1], association=0x136, logical_ip=(1, 0x200)),
             Node(6, 4, 1, 0x210, [10, 0, 0.5, 0, 1], files.LEAF),
             Node(8, 2, 1, 0x901, type=files.SEPARATE_ROOT), Node(10, 8, 1, 0x4000, [0, 9], files.VARIABLE),
             Node(12, 10, 1, 0x121, [7], files.ALLOCATION), Node(15, 12, 0, 0x931, [1], files.ACCESS)]
    return Epoch([files.ROOT] + nodes, metrics), Epoch([files.ROOT] + nodes[:2], is_logical=True)


def hpcrun_dense():
    made = [written(files.dense, *epochs(), layout=layout) for layout in files.LAYOUTS]
    named = b"@app-000001-002-7f01-9-0.hpcrun\n" + made[3]
    return made + [parts(made[0], made[3], named)] + stored("[br]*-20[12][09]/*-000-*.hpcrun")


def hpcrun_sparse():
    def sections(file):
        bounds = files.Cursor(file[-112:]).take("12Q")
        return parts(*(file[start:end] for start, end in zip(bounds[::2], bounds[1::2])))

    epoch = epochs()[0]
    epoch.nodes[0] = files.SPARSE_ROOT
    whole = [written(files.sparse, epoch)] + stored("[bcrs]*-2024/*-000-*.hpcrun")
    return whole[:1] + [sections(file) for file in whole]


def hpcrun_flat():
    events = [("PAPI_TOT_CYC", 1000, {0x10: 3, 0x20: 1}), ("PAPI_FP_OPS", 10, {0x10: 2})]
    file = written(files.flat, ("/app", 0x400000, events), ("/lib.so", 0x7F000000, events[:1]))
    return [file, b"@app.hpcrun-flat.host.9.0x1f.2\n" + file]


def tau():
    def profile(*rows, rest="0 aggregates\n"):
        lines = "".join('"{}" {} 0 GROUP="TAU_DEFAULT"\n'.format(*row.split("|")) for row in rows)
        return (f"{len(rows)} templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls # "
                "<metadata><attribute><name>Executable</name><value>r&amp;d&#x41;</value></attribute>"
                f"</metadata>\n{lines}{rest}")

    flat = ["m|1 2 1 31", "a [{a.c} {1,1}-{2,1}]|1 1 2 22", "f|2 2 7 28", "g [THROTTLED]|2 1 21 21"]
    data = ('1 aggregates\n2 1000 2 8 3 50 18 7 "Vector" "long" "the \\"x\\""\n1 userevents\n'
            '# eventname numevents max min mean sumsqr\n"size" 4 10 2 6 184\n')
    profiles = [
        profile(*flat, rest=data),
        profile(*flat, rest='0 aggregates\n0 userevents\n1 counters\n3 "CALLS"\n1 aggregates\n1 9 1 8 3 5 "V" "" "x"\n'),
        profile(*flat, "m => a|1 1 2 22", "m => f|1 1 3 8", "a => f|1 1 4 20", "f => g|2 0 21 21", "f => f|1 0 1 1"),
        profile(*flat, "m => a|1 1 2 22", "m => a => f|1 1 4 20", "a => f => g|1 1 6 16"),
        profile("f|1 0 9 9", "f => [CONTEXT] f|9 0 0 8", "f => [CONTEXT] f => [SAMPLE] sin [{s.c} {7}]|9 0 8 8",
                "[CALLSITE] f [@] [m]|9 0 2 2", "f [ <size> = <4> ]|9 0 2 2"),
        '1 templated_functions\n# Name Calls Subrs Excl Incl SumExclSqr ProfileCalls\n"m" 2 0 2 2 2 1\n1 1\n0 aggregates\n',
        "3 func\n1 2.5E+06 4E+06\n0 0 0\n7 -300 0\n1 aggregates\n1 64 1 8 18 9  DVector double my grid\n",
    ]
    tables = "app.C\n3\n12 main\n-1 unused\n30 f(int)\n", '2\n3 "read"\n18 lock\n'
    joined = [f"@MULTI__{metric}/profile.0.0.0\n" + profiles[2].replace("TIME", metric) for metric in ("TIME", "OPS")]
    return [parts(*tables, one) for one in profiles] + [parts("", "", *profiles), parts("", "", *joined)]


def tau_merged():
    return [b'<profile_xml><definitions thread="*"><metric id="0"><name>TIME</name></metric>'
            b'<event id="0"><name>main</name><group>A</group></event><event id="1"><name>main =&gt; f</name></event>'
            b'<userevent id="0"><name>size</name></userevent></definitions></profile_xml>\0<profile_xml>'
            b'<thread id="1" node="1" thread="0"><attribute><name>pid</name><value>7</value></attribute></thread>'
            b'<profile thread="1"><interval_data metrics="0">\n0 1 1 10 15\n1 1 0 5 5\n</interval_data>'
            b'<atomic_data>\n0 2 5 3 4 34\n</atomic_data></profile></profile_xml>']


def perf_script():
    return [b"\n\n".join(stored("perf/*.perf")[0].split(b"\n\n")[:4]) + b"\n\n",
            b"# hostname : n\na b 10/12 [003] U 1.5: 300 cycles:u:\n\t11a4 f<int>(int)+0xe (/a (deleted))\n"
            b"  f.cc:7\n\t11d1 g+0x2a (inlined)\n\t0 [unknown] ([unknown])\n\n"
            b"sh 10/11 [000] 1.6: PERF_RECORD_COMM exec: a:10/11\n",
            b"# ========\n# cmdline : a\nb\n# ========\nio 1:  10 cycles: \n\t1 A->B+0x1 (/tmp/perf-1.map)\n"
            b"\t2 PMPI_Wait+0x2 (/libmpi.so)\n insn: 39\nWarning:\n",
            b"  app 7 [000] 2.5: 250 cpu-clock: 401136 add+0x1 (/app)\n  app 7 2.7: sched:switch: pid=7\n"]


def perf_data():
    every = perf.CALLCHAIN | perf.READ | perf.BRANCH_STACK | perf.REGS_USER | perf.STACK_USER
    for fields, order in (perf.CALLCHAIN, "<"), (every, "<"), (every, ">"):
        r = perf.Recording("cpu-clock", "cs", fields=fields, order=order, switches=True, registers=7 << 6)
        r.map_kernel(2**63, bytes(range(20)))
        r.command(0, 7, "app")
        r.map(0, 7, "/absent/app", identity=b"12345678")
        r.map(0, 7, "//anon", start=perf.BASE + 4096, size=4096)
        r.fork(1, 8, 7)
        for time, pid in (2, 7), (3, 8), (9, 7):
            r.sample(time, pid, [perf.BASE + 4100, perf.BASE + 8], event=time % 2, kernel=[2**63 + 9],
                     counts=[time, time], calls=[perf.BASE], registers=[64, 64, perf.BASE + 4100],
                     copy=r.words([80, perf.BASE + 8]))
            r.switch(time, pid, "blocked")
            r.end_round()
        r.lost(9, 7, 3)
        r.exit(10, 8)
        yield from (r.as_file(), r.as_pipe(), r.as_file(compressed=True, finished=False))


def folded():
    return [b"main;f(int, int);g 5\nmain 1\nmain;h_[k] 0.5\n 4\n", b"\xef\xbb\xbf# note\r\na;b 1e3\r\n\r\na\t2"]


def hpctrace():
    variants = [], ["us"], ["01.00", "us"], ["flags=1"], ["flags=4", "raw"]
    return [written(traces.write, words + ["5:1", "3:2", "9:70", "3:9"]) for words in variants]


def structure(body, version="4.9"):
    return f'<HPCToolkitStructure version="{version}">{body}</HPCToolkitStructure>'.encode()


def hpcstruct():
    def procedure(entry, *targets):
        calls = "".join(f'<C l="2" v="{{[{entry + i:#x}-{entry + i + 1:#x})}}" t="{target:#x}" d="NVIDIA"/>'
                        for i, target in enumerate(targets, 1))
        return f'<P n="p{entry}" l="1" v="{{[{entry:#x}-{entry + 1:#x})}}">{calls}</P>'

    graph = procedure(16, 32, 48) + procedure(32, 48) + procedure(48, 32, 64) + procedure(64, 64)
    old = ('<V n="grid" v="{[0x90-0x98)}"/><F n="a.c"><P n="f" ln="_f" l="1-9" v="{[0x10-0x40)}"><L l="2-3" v="{}">'
           '<A n="g" f="a.h" l="4-4"><S l="5-5" v="{[0x10-0x18) [0x20-0x28)}"/></A></L></P></F>')
    real = [re.sub(rb"(?s)<!DOCTYPE.*?\]>", b"", file) for file in stored("[cr]*/structs/*")]
    return [file for file in real if len(file) < 5000] + [
        structure(f'<LM n="/gpu" has-calls="1"><F n="k.cu">{graph}</F></LM>'),
        structure(f'<LM n="/a">{old}</LM><G n="g"><LM n="/b">{old}</LM></G>', "4.6")]


def code():
    """Functions with switches and computed gotos, each followed by the rest of its program."""
    seeds = []
    programs = sorted(str(path) for path in (DATA.parent / "code" / "programs").glob("*.c"))
    for number, architecture in enumerate(["x86_64", "aarch64", "powerpc64le"]):
        subprocess.run([f"{architecture}-linux-gnu-gcc", "-O2", "-fPIC", "-shared", "-nostdlib", "-o", SCRATCH,
                        "-Wl,-z,noseparate-code", *programs], check=True)
        image = SCRATCH.read_bytes()
        symbols = subprocess.check_output([f"{architecture}-linux-gnu-nm", "-S", SCRATCH], text=True)
        for start, size in re.findall(r"(\w+) (\w+) T (?:\w*switch|computed|threaded|fatal|rare)", symbols):
            rest = image[int(start, 16):][:8000]
            end = int(size, 16)  # the separator replaces four bytes, so that the tables stay in place
            seeds.append(bytes([number]) + parts(rest[:end], rest[end + 4:]))
    SCRATCH.unlink()
    return seeds


def executable():
    source = DATA.parent / "overlay" / "programs" / "nests.c"
    seeds = []
    for flags in (["-gdwarf-4"], ["-gdwarf-5", "-Wl,--no-eh-frame-hdr"], ["-g", "-gz"], ["-s"]):
        subprocess.run(["gcc", "-O2", "-fPIC", "-shared", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro",
                        *flags, "-o", SCRATCH, source], check=True)
        seeds.append(SCRATCH.read_bytes())
    SCRATCH.unlink()
    return seeds


def gpu_binary():
    subprocess.run(["tar", "--zstd", "-xf", DATA / "gpu" / "binaries.tar.zst"], check=True)
    seeds = [path.read_bytes() for path in sorted(Path("gpubins").iterdir())]
    shutil.rmtree("gpubins")
    return seeds


def groups():
    one = structure('<G n="a"><LM n="/app"><F n="x/a.c"><P n="f"><S l="1"/></P></F></LM><G n="b"/></G>')
    return [parts(one, structure('<G n="b"><G n="c"><F n="a.c"/><P n="f(int)"/></G><LM n="libm.so"/></G>'))]


def kernel_symbols():
    text = b"0 A percpu\nffffffff81000200 t second\nffffffff81000100 T first\r\nffffffffc0000000 t poll\t[mlx5]\n"
    return [text, lzma.compress(text, preset=0)]


def logical_frames():
    frames = [("step", 0, "sim.py"), ("_Z1fi", 1, ""), ("", 0, "top.py")]
    return [b"HPCLOGICAL" + b"".join(pack("I", number) + string(name) + bytes([mangling]) + string(file) + pack("I", 9)
                                     for number, (name, mangling, file) in enumerate(frames, 1))]


def metadb():
    names = "meta.db", "profile.db", "metrics/default.yaml", "trace.db"
    folders = [DATA / "metadb" / case for case in ("bytes-2024", "cxx-2024", "threads-2024")]
    return [parts(*((folder / name).read_bytes() for name in names if (folder / name).exists())) for folder in folders]


def cube():
    variants = [], ["big", "zlib"], ["gzip"], ["dense", "odd"]
    return [written(cubex.write, cubex.members(words), words)[:16384] for words in variants]


def experiment():
    def seed(folder):
        files = [next(folder.glob(pattern), None) for pattern in ("experiment.xml", "*.metric-db", "*.hpctrace")]
        xml, costs, trace = (file.read_bytes() if file else b"" for file in files)
        xml = re.sub(rb"<!DOCTYPE.*?\]>", b"", xml, flags=re.DOTALL)
        joined = pack("IIIIQ", 0, 1, 0, 0, 24) + costs + pack("Q", 0xFFFFFFFFDEADF00D)
        return [parts(xml, costs, trace[:200]), parts(xml, b"", b"", joined), xml]

    seeds = []
    for case, options in (("retcnt-2020", "-M stats --prune 20"), ("retcnt-2020", "-M thread"), ("serial-2020", "--prune 20")):
        subprocess.run(["hpc-prof", "-q", "--foreign", "--force", "-f", "xml", "--metric-db", "yes", *options.split(),
                        "-o", "database", DATA / case], check=True)
        seeds += seed(Path("database"))
    shutil.rmtree("database")
    return seeds


def otf2():
    otf2_files.CHUNK = 1 << 18  # the least; libotf2 clears one for each file
    script = """comm 1 0
        comm 0 | 1
        0: 0 cycles:1 +main +MPI_Init 1 - fork +MPI_Irecv irecv:1 - +MPI_Isend isend:2:1 - +MPI_Waitall 3 sent:2
        0: received:1:1 - +MPI_Bcast begin 4 end:bcast:1:2 - +MPI_Barrier begin 6 end:barrier - cycles:9 flush:7 8 -
        1: 0 +main +work site:1 2 - +MPI_Sendrecv send:0 3 recv:0 - +MPI_Bcast begin 4 end:bcast:1:2 -
        1: 5 +MPI_Barrier begin 6 end:barrier - send:0:1:3 +MPI_Finalize 7 - -
        0.1: 1 team sample:main/a 2 unwound:main/b 3 returned:main/b +MPI_Iallreduce ibegin:1 iend:1:allreduce -
        1.gpu: 1 copy_in:8 2 copied +kernel site:1 3 -"""
    archives = [otf2_files.of_script(script + setting) for setting in ("", "\neztrace", "\noffset 1 0.5")]
    for archive in archives:
        for number, location in enumerate(archive.locations.values()):
            location.id = number
    archives.append(otf2_files.ring(3, 12))
    return [parts(*(contents for _, contents in archive.files())) for archive in archives]


GPU_TRACE = """1 range 0 100 ProfilerStep#1
    1 python 1 90 a.py(1): f
    1 python 2 1 <built-in method acquire of _thread.lock object at 0x1>
    1 call 10 5 cudaMemcpy | id=1
    2 operator 20 9 autograd::engine::evaluate_function, seq = 1
    2 call 21 1 cudaLaunchKernel | id=2
    0.7 in 11 2 | id=1 bytes=8 pageable=1
    0.7 kernel 12 9.5 void k | id=2
    1.8 memset 3 0 | bytes=4
"""


def trace_event():
    edges = (b'[{"ph": "B", "name": "a", "pid": "p", "ts": -1}, {"ph": "E", "pid": "p", "ts": 1e2},'
             b'{"ph": "M", "name": "process_name", "pid": "p", "args": {"name": "a rank 3, pid 1"}}]')
    whole = gpu_traces.trace_events(GPU_TRACE, rank=1, base=5).encode()
    return [whole, edges, parts(whole, edges)]


def nsys():
    samples = "".join(f"1 sample {9 * time} 0 main;cudaMemcpy;0x1@libcupti.so\n" for time in range(6))
    calls = "1 call 3 1 cudaFree | stack=main;cudaFree\n1 mpi 5 1 MPI_Wait\n3 system 0 1 poll\n"
    return [written(gpu_traces.write_nsys, script, rank=1) for script in (GPU_TRACE, samples + calls)]


def formula():
    return [parts("", "", "a/b + -2.5e3^(c - 1)", "min(a, sqrt(c), 3) * max(#0, $1)", r"${odd \} \\ name} - (d - e)")]


for index, seed in enumerate(globals()[sys.argv[1].replace("-", "_")]()):
    Path(f"seed-{index}").write_bytes(seed)
