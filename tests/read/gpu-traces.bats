#!/usr/bin/env bats
# Trace Event JSON, as PyTorch's profiler writes it, and the SQLite export of Nsight Systems.
# shellcheck disable=SC2154 # fails_with sets $message

load ../lib/helpers
load ../lib/gpu_traces

STEP='
    0.7 kernel 30 50 void gemm<float>(int) | id=1
    1 call 20 5 cudaLaunchKernel | id=1
    1 operator 10 20 aten::mm
    1 range 0 100 step
    1 call 40 55 cudaMemcpy | id=2
    0.7 out 80 10 | id=2 bytes=4000'

@test "each kernel and copy lies below the call that launched it, in whatever order they come" {
    both <<<"$STEP"
    for file in t.json t.sqlite; do
        is "$(paths GPUOP $file)" "step;aten::mm;cudaLaunchKernel;<gpu kernel>;gemm<float>(int) 50
step;cudaMemcpy;<gpu copyout> 10"
        is "$(paths time $file)" "step 25
step;aten::mm 15
step;aten::mm;cudaLaunchKernel 5
step;cudaMemcpy 55"
        is "$(hpc-read $file | total 'GXCOPY:D2H (B)')" 4000
    done
}

@test "JSON may be gzipped, piped, on one line, or have a mark and CRLF" {
    trace t.json <<<"$STEP"
    gzip -k t.json
    jq -cS . t.json >sorted
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' t.json; } >windows.json
    expected=$(paths GPUOP t.json)
    for file in t.json.gz sorted windows.json; do
        is "$(paths GPUOP $file)" "$expected"
    done
    is "$(gzip <t.json | paths GPUOP)" "$expected"
    is "$(paths GPUOP <t.json)" "$expected"
}

@test "a trace that is longer than a piece of the file loses nothing" {
    awk 'BEGIN { for (i = 1; i <= 3000; i++) print "1 call", 10 * i, 2, "launch | id=" i "\n0.7 kernel", 10 * i + 3, 4, "k | id=" i }' |
        trace t.json
    gzip -k t.json
    for file in t.json t.json.gz; do
        is "$(paths GPUOP $file)" "launch;<gpu kernel>;k 12000"
    done
}

@test "times since 1970 keep their nanoseconds, in any spelling" {
    echo '[{"ph": "X", "name": "a", "ts": 1700000000000000.001, "dur": 0.004},
        {"ph": "X", "name": "b", "ts": "1700000000000000.002", "dur": 1e-3}]' >t.json
    is "$(ask '[.rows[] | [.name, (.exclusive | us)]]' --by function t.json)" '[["a",0.003],["b",0.001]]'
    is "$(hpc-read --json t.json | jq -r 'select(.type == "profile") | .start')" 1700000000000000001
    echo '[{"ph": "X", "name": "early", "ts": -5, "dur": 8}]' >t.json
    is "$(paths time t.json)" "early 8"
}

@test "names lose their serial numbers, and Python's functions have a file and a line" {
    trace t.json <<'END'
        1 range 0 10 ProfilerStep#1
        1 range 10 10 ProfilerStep#2
        1 python 11 3 net/model.py(5): forward
        1 python 14 2 net/model.py(40): forward
        1 python 16 1 <built-in method add of Tensor object at 0x7f10>
        1 python 17 1 <built-in method add of Tensor object at 0x7f20>
END
    is "$(ask '[.rows[] | [.name, .file, .line, (.exclusive | us)]] | sort' --by function t.json)" \
        '[["<built-in method add of Tensor object>","",null,2],["ProfilerStep","",null,13],["forward","net/model.py",5,3],["forward","net/model.py",40,2]]'
    printf '1 range 0 1 aten::mm, seq = 3, op_id = 9\n1 range 1 1 aten::mm, op_id = 10\n' | trace t.sqlite
    is "$(paths time t.sqlite)" "aten::mm 2"
}

@test "a range that Python opens in __enter__ and closes in __exit__ keeps what is between" {
    trace t.json <<'END'
        1 python 0 100 a.py(1): main
        1 python 10 10 torch/p.py(1): __enter__
        1 range 15 60 loss
        1 operator 30 20 aten::sum
        1 python 70 10 torch/p.py(9): __exit__
END
    is "$(paths time t.json)" "main 30
main;__enter__ 10
main;__exit__ 10
main;loss 30
main;loss;aten::sum 20"
}

@test "the backward pass lies below the call that waits for it" {
    events='1 python 0 100 a.py(1): backward
        1 call 1 1 cudaLaunchKernel | id=1
        2 operator 10 30 autograd::engine::evaluate_function: MmBackward0
        2 call 20 5 cudaLaunchKernel | id=2
        0.7 kernel 30 40 gemm | id=2'
    trace t.json <<<"$events"
    is "$(paths GPUOP t.json)" \
        "backward;autograd::engine::evaluate_function: MmBackward0;cudaLaunchKernel;<gpu kernel>;gemm 40"
    is "$(ask '.total | us' t.json)" 100
    trace busy.json <<<"$events
        1 operator 15 5 aten::add"
    is "$(ask '.total | us' busy.json)" 130
}

@test "operations that overlap, touch or take no time on one stream all count, and their union once" {
    both <<'END'
        0.7 kernel 0 100 ncclKernel_AllReduce
        0.7 kernel 20 10 a
        0.7 kernel 30 10 a
        0.7 kernel 150 0 a
END
    for file in t.json t.sqlite; do
        is "$(ask '.devices[] | [.operations, (.span, .busy, .compute, .overlap | us)]' --gpu $file)" \
            "[4,150,100,20,20]"
    done
}

@test "a directory has a file for each rank, and each period of recording is a run" {
    mkdir d
    for rank in 0 1; do
        trace "d/node_$rank.1.pt.trace.json" rank=$rank <<<"$STEP"
        trace "d/node_$rank.2.pt.trace.json" rank=$rank base=5000000000 <<<"$STEP"
    done
    echo '{"learning_rate": 0.1}' >d/config.json
    is "$(ask '[.devices[] | [.rank, (.elapsed | us)]], ([.devices[].run] | unique | length)' --gpu d)" \
        "[[0,100],[1,100],[0,100],[1,100]]
2"
    is "$(hpc-read -j 1 d | cksum)" "$(hpc-read -j 4 d | cksum)"
    head -c 20 d/node_0.1.pt.trace.json >d/node_2.1.pt.trace.json
    fails_with 1 "node_2.1.pt.trace.json: " hpc-read d
}

@test "files without a rank are one run if their times overlap" {
    mkdir d
    for name in a b; do
        trace d/$name.sqlite <<<"$STEP"
    done
    trace d/later.sqlite base=5000000000 <<<"$STEP"
    is "$(ask '[.devices[] | [.rank, (.run | sub(".*/"; ""))]]' --gpu d)" '[[0,"d"],[1,"d"],[0,"later.sqlite"]]'
}

@test "nsys: the rank is the launcher's, and correlations count within a process" {
    trace t.sqlite rank=3 <<<"$STEP"
    is "$(ask '[.devices[].rank]' --gpu t.sqlite)" "[3]"
    trace two.sqlite rank=3 <<'END'
        1 call 0 1 first | id=1 pid=10
        1 call 0 1 second | id=1 pid=20
        0.7 kernel 2 3 a | id=1 pid=10
        1.7 kernel 2 4 b | id=1 pid=20
END
    is "$(paths GPUOP two.sqlite)" "first;<gpu kernel>;a 3
second;<gpu kernel>;b 4"
    is "$(ask '[.devices[] | [.rank, .device]]' --gpu two.sqlite)" "[[0,0],[1,1]]"
}

@test "nsys: a call has its own stack or that of a sample in it, and samples fill the time between" {
    trace t.sqlite <<'END'
        1 call 0 10 cudaLaunchKernel | id=1 stack=main;step;cudaLaunchKernel;0x7f@/lib/libcuda.so.1
        0.7 kernel 10 5 a | id=1
        1 sample 100 0 main;pack
        1 sample 200 0 main;pack
        1 sample 300 0 main;pack;0x71@/lib/libz.so;0x72@/lib/libz.so
        1 call 350 200 cudaMemcpy | id=2
        1 sample 400 0 main;fetch;cudaMemcpy;0x7f@/lib/libcuda.so.1
        1 sample 500 0 main;fetch;cudaMemcpy
        0.7 out 500 40 | id=2 bytes=8
        1 mpi 550 50 MPI_Waitall
        1 mpi 550 50 MPI_Waitall
END
    is "$(paths time t.sqlite)" "<untraced code> 90
MPI_Waitall 50
main;fetch;cudaMemcpy 200
main;pack 200
main;pack;[libz.so] 50
main;step;cudaLaunchKernel 10"
    is "$(hpc-read t.sqlite | total samples)" 5
    is "$(hpc-read t.sqlite | total visits)" 3
}

@test "other writers' slices give a tree, and what is left out is counted" {
    cat >t.json <<'END'
{"traceEvents": [
  {"ph": "B", "name": "outer", "pid": "p", "tid": "t", "ts": 0},
  {"ph": "X", "name": "irq", "cat": "kernel", "pid": "p", "tid": "t", "ts": 1, "dur": 2},
  {"ph": "E", "pid": "p", "tid": "t", "ts": 10},
  {"ph": "E", "pid": "p", "tid": "t", "ts": 11},
  {"ph": "b", "name": "request", "id": 1, "ts": 3},
  {"ph": "B", "name": "open", "pid": "p", "tid": "u", "ts": 7}]}
END
    is "$(paths time t.json 2>warnings)" "open 4
outer 8
outer;irq 2"
    contains "$(<warnings)" "slices that never end last until the trace does: 1"
    contains "$(<warnings)" "left out ends of slices that never began: 1"
    contains "$(<warnings)" "left out asynchronous slices, which belong to no thread: 1"
    is "$(ask .findings -q t.json)" "[]"
}

@test "our own Perfetto export comes back with its ranks and slices" {
    hpc-export --foreign -f perfetto "$DATA/mpi-2024" >t.json
    is "$(ask '[.rows[].rank] | sort' --by rank t.json)" "[0,1,2,3]"
    is_close "$(ask '.rows[] | select(.name == "main") | .inclusive * 1e6' --by function t.json)" \
        "$(jq '[.traceEvents[] | select(.ph == "X" and .name == "main") | .dur] | add' t.json)"
}

@test "a stream and a database keep what the trace says about the GPU" {
    trace t.json <<<"$STEP"
    hpc-load -o t.cct t.json
    hpc-prof -o database t.json
    for input in t.cct database; do
        is "$(ask '.devices[] | [.operations, (.span, .busy, .kernel | us)]' --gpu $input)" "[2,60,60,50]"
    done
}

@test "JSON that is cut, damaged or foreign is refused with the file and the cause" {
    trace t.json <<<"$STEP"
    head -c 400 t.json >cut.json
    fails_with 1 "cut.json: the JSON is cut short, after 400 bytes" hpc-report cut.json
    gzip <t.json | head -c -20 >cut.json.gz
    fails_with 1 "cut.json.gz: its gzipped data is cut short" hpc-report cut.json.gz
    sed '4s/"pid":/"pid"/' t.json >bad.json
    fails_with 1 "bad.json: line 4, byte " hpc-report bad.json
    contains "$message" "damaged JSON"
    sed 's/"ts": 20/"ts": "20,5"/' t.json >bad.json
    fails_with 1 "the event's ts is '20,5', which is no time in microseconds" hpc-read bad.json
    sed 's/"ts": 20/"ts": 1e30/' t.json >bad.json
    fails_with 1 "the event's ts is '1e30'" hpc-read bad.json
    echo '{"traceEvents": [7]}' >bad.json
    fails_with 1 "an event must be a JSON object" hpc-read bad.json
    echo '{"traceEvents": []}' >bad.json
    fails_with 1 "bad.json: the trace has no event with a start and an end" hpc-read bad.json
    echo '{"nodes": [1]}' >other.json
    fails_with 1 "other.json: not a profile in any known format" hpc-read other.json
    fails_with 1 "other.json: line 1: this JSON is no profile or trace in any known format" hpc-report other.json
    trace joined.json <<<"$STEP
        1 call 0 1 cudaLaunchKernel | id=1 pid=200"
    fails_with 1 "the traces of several processes have been joined" hpc-read joined.json
}

@test "an export that is cut or foreign is refused, and a report with the command that exports it" {
    trace 't?#%.sqlite' <<<"$STEP"
    rm -f lines && before=$(ls && cksum ./*.sqlite)
    hpc-read ./*.sqlite >/dev/null
    is "$(ls && cksum ./*.sqlite)" "$before"
    mv ./*.sqlite t.sqlite
    for size in 100 1024 -1; do
        head -c $size t.sqlite >cut.sqlite
        fails_with 1 "cut.sqlite: cut short" hpc-report cut.sqlite
    done
    python3 -c 'import sqlite3; sqlite3.connect("other.sqlite").execute("CREATE TABLE a (b)")'
    fails_with 1 "other.sqlite: this SQLite file is no export of Nsight Systems" hpc-read other.sqlite
    gzip -k t.sqlite
    fails_with 1 "SQLite needs a file on disk that is not compressed" hpc-read t.sqlite.gz
    mkdir d
    echo 'NVIDIA Tegra Profiler Report 2024@5@1' | tee d/a.nsys-rep >d/b.nsys-rep
    cp t.sqlite d/a.sqlite
    fails_with 1 "nsys export --type sqlite $PWD/d/b.nsys-rep" hpc-report d
    lacks "$message" a.nsys-rep
}

@test "the manual's made-up trace is what its script writes" {
    trace example | cmp - "$ROOT/pipelines/tutorial/made-up-gpu.json"
}

@test "a process's label may lack its name" {
    echo '[{"ph": "M", "name": "process_name", "pid": 1, "args": {}},
        {"ph": "X", "name": "work", "pid": 1, "tid": 1, "ts": 0, "dur": 2000000}]' >t.json
    is "$(hpc-report --by function --json t.json | jq -c '.rows[0] | [.name, .exclusive]')" '["work",2]'
}
