#!/usr/bin/env bats
# The first screen of a GPU run, --gpu, and the blame, efficiency and timeline of devices.

load ../lib/helpers
load ../lib/gpu_traces

# Of 100 ms, a copy takes 10 and kernels 30, of which two overlap for 5.
RUN='
    1 python 0 100000 app.py(1): main
    1 python 0 40000 app.py(20): prepare
    1 python 40000 12000 torch/nn/module.py(9): to
    1 call 40000 12000 cudaMemcpy | id=1
    0.7 in 42000 10000 | id=1 bytes=50000000 pageable=1
    1 operator 52000 1000 aten::mm
    1 call 52000 100 cudaLaunchKernel | id=2
    1 call 52500 100 cudaLaunchKernel | id=3
    0.7 kernel 52000 20000 gemm | id=2
    0.8 kernel 67000 15000 gemm | id=3'

findings() {
    ask '[.findings[] | [.rule, .function, .line, (.seconds | us)]]' "$@"
}

# launches COUNT PERIOD LENGTH
launches() {
    echo "1 python 0 $(($1 * $2)) app.py(7): sweep"
    for ((i = 0; i < $1; i++)); do
        echo "1 call $((i * $2)) 1 cudaLaunchKernel | id=$((i + 1))"
        echo "0.7 kernel $((i * $2)) $3 k | id=$((i + 1))"
    done
}

# sampled METRIC=VALUE...: a stream with one kernel of 2 s, whose loop at line 5 has these values.
sampled() {
    {
        echo '{"type": "stream", "version": 1, "stages": ["read", "merge", "overlay"]}'
        printf '{"type": "metric", "name": "%s"}\n' "GPUOP (sec)" "${@%=*}"
        echo '{"type": "context", "id": 1, "parent": 0, "kind": "placeholder", "name": "<gpu kernel>"}
            {"type": "context", "id": 2, "parent": 1, "kind": "function", "name": "k", "file": "k.cu", "line": 1}
            {"type": "context", "id": 3, "parent": 2, "kind": "loop", "file": "k.cu", "line": 5}
            {"type": "context", "id": 4, "parent": 3, "kind": "line", "file": "k.cu", "line": 6}
            {"type": "profile", "id": 1, "rank": 0, "thread": 0}
            {"type": "value", "profile": 1, "context": 2, "metric": "GPUOP (sec)", "value": 2}'
        for value; do
            printf '{"type": "value", "profile": 1, "context": 4, "metric": "%s", "value": %s}\n' "${value%=*}" "${value#*=}"
        done
        echo '{"type": "end"}'
    } >sampled.json
}

@test "--gpu has each device's times, and the factors of its efficiency" {
    trace t.json <<<"$RUN"
    is "$(ask '.devices[] | [.rank, .operations, (.span, .busy, .kernel, .idle_before, .idle_between, .idle_after | us)]' --gpu t.json)" \
        "[0,3,40000,40000,30000,42000,0,18000]"
    for question in --gpu --efficiency --rows=1; do
        is "$(ask '[.device_efficiency, .device_load_balance, .device_transfer, .device_orchestration, .offload_efficiency | . * 10 | round / 10]' $question t.json)" \
            "[30,100,75,40,87.8]"
    done
    contains "$(hpc-report t.json)" "Device efficiency 30% = transfer 75% x orchestration 40%"
    lacks "$(hpc-report t.json && hpc-report --efficiency t.json)" "arallel efficiency"
}

@test "kernels have launches, mean time and caller, and copies their rate at the user's own code" {
    trace t.json <<<"$RUN"
    is "$(ask '.kernels[] | [.name, .caller, .launches, (.mean_seconds | us), .registers, .block_threads]' --gpu t.json)" \
        '["gemm","aten::mm",2,17500,32,128]'
    is "$(ask '.copies[] | [.caller, .direction, .bytes, .pageable_bytes, (.bytes_per_second | round)]' --gpu t.json)" \
        '["main","in",50000000,50000000,5000000000]'
}

@test "idleness goes to what the host runs meanwhile, in --gpu and in --blame" {
    trace t.json <<<"$RUN"
    expected='[["prepare",40000],["main",18000],["cudaMemcpy",2000]]'
    is "$(ask '[.idle[] | [.name, (.seconds | us)]]' --gpu t.json)" "$expected"
    is "$(ask '[.rows[] | select(.exclusive > 0) | [.name, (.exclusive | us)]]' --blame t.json)" "$expected"
    is "$(ask '[.rows[].exclusive | us]' --blame --by rank t.json)" "[60000]"
    is "$(ask '.total | us' --blame --time 0.03:0.09 t.json)" 20000
}

@test "findings name the function that keeps the GPU idle and the copy, and their commands work" {
    trace t.json <<<"$RUN"
    is "$(findings t.json)" '[["gpu-idle","prepare",20,40000],["gpu-copies","main",1,10000]]'
    contains "$(hpc-report t.json | tr -s '\n ' ' ')" "at 5.00 GB/s with pageable memory: hpc-report --gpu"
    read -ra command <<<"$(ask '.findings[0].command' t.json | tr -d '"')"
    contains "$("${command[@]}" t.json)" prepare
}

@test "a thread that has nothing to do with the GPU is neither blamed nor out of balance" {
    trace t.json <<<"$RUN
        2 operator 0 30000 aten::pin_memory
        3 python 0 100000 threading.py(359): wait"
    is "$(findings t.json)" '[["gpu-idle","prepare",20,40000],["gpu-copies","main",1,10000]]'
    contains "$(hpc-report t.json)" "Left out 1 helper thread"
}

@test "time between the recorded calls is the host's, and the profiler's own is no finding" {
    trace t.sqlite <<'END'
        1 call 0 1000 cudaLaunchKernel | id=1
        0.7 kernel 0 10000 a | id=1
        1 call 99000 1000 cudaFree
END
    is "$(ask '.offload_efficiency | round' --gpu t.sqlite)" 98
    contains "$(ask '.findings[].text' t.sqlite)" "0.0890 s of it while the host is in code that was not recorded"
    trace t.sqlite <<'END'
        1 overhead 0 90000 CUDA profiling initialization
        1 call 90000 10000 cudaMemcpy | id=1
        0.7 kernel 90000 10000 a | id=1
END
    is "$(findings t.sqlite)" "[]"
}

@test "many tiny launches are one finding, and a busy GPU has none" {
    launches 201 50 5 | trace t.json
    is "$(findings t.json)" '[["gpu-launches","sweep",7,9000]]'
    launches 201 50 49 | trace t.json
    is "$(findings t.json)" "[]"
}

@test "uneven devices are found with their kernel, and the communication that waits for them" {
    mkdir d
    printf '1 call 0 100000 cudaStreamSynchronize\n0.7 kernel 0 30000 solve\n0.8 kernel 20000 80000 ncclKernel_AllReduce\n' |
        trace d/0.json rank=0
    printf '1 call 0 100000 cudaStreamSynchronize\n0.7 kernel 0 90000 solve\n0.8 kernel 90000 10000 ncclKernel_AllReduce\n' |
        trace d/1.json rank=1
    is "$(findings d)" '[["gpu-communication","ncclKernel_AllReduce",null,40000],["gpu-imbalance","solve",null,30000]]'
    contains "$(ask '.findings[0].text' d)" "the others may wait for rank 1"
    contains "$(hpc-report d)" "Communication kernels run for 0.0900 s; computation overlaps 11% of that"
    is "$(ask '.device_load_balance | round' --gpu d)" 67
}

@test "a stream is no thread, and a GPU has one lane in the timeline" {
    trace t.json <<<"$RUN"
    contains "$(hpc-report --imbalance -m GPUOP t.json)" "the mean of 1 thread"
    chart=$(hpc-report --timeline --bins 10 t.json)
    contains "$chart" "Main activity of 1 thread and 1 GPU"
    contains "$chart" "process 0 GPU 0    ....GGGG.."
    is "$(ask '[.rows[] | select(.device == 0) | .name] | unique' --timeline t.json)" '["GPU","waiting"]'
}

@test "stalls are shares of the samples, by reason, under the names of 2024 and of 2026" {
    for values in "GINS=1000 GINS:STL_ANY=800 GINS:STL_GMEM=600 GINS:STL_IDEP=200" \
        "GCYCLES=1000 GCYCLES:STL=900 GCYCLES:STL:HID=100 GCYCLES:STL:GMEM=600 GCYCLES:STL:IDEP=200" \
        "GCYCLES=1800 GCYCLES:ISU=1000 GSAMP:TOT=250 GCYCLES:STL=800 GCYCLES:STL:GMEM=600 GCYCLES:STL:IDEP=200"; do
        read -ra list <<<"$values"
        sampled "${list[@]}"
        is "$(ask '.loops[], .lines[] | [.line, .stalled_percent, .stall_reason, .GMEM]' --gpu sampled.json)" \
            '[5,80,"global memory",600]
[6,80,"global memory",600]'
        is "$(findings sampled.json)" '[["gpu-stalls","k",5,1600000]]'
    done
    sampled GINS=1000 GINS:STL_ANY=300 GINS:STL_GMEM=300
    is "$(findings sampled.json)" "[]"
}

@test "operations are shares of all the GPU's time, and lie at the program's call of a runtime" {
    is "$(ask '[.gpu[] | [.name, .exclusive]]' "$DATA/gpu/kernel-time-first")" '[["<gpu copyin>",9],["axpy",1]]'
    is "$(ask '[.copies[] | [.caller, .file, .line]]' --gpu "$DATA/gpu/runtime-call-site")" \
        '[["main","app.cc",10],["main","app.cc",20]]'
}

@test "--gpu says what a run without a GPU lacks" {
    fails_with 1 "this run has no operations on a GPU" hpc-report --foreign --gpu "$EXAMPLE"
}

@test "a counter is no GPU metric for having its name in other letters" {
    trace t.json <<<"$RUN"
    hpc-load --json t.json >run
    sed 's/GXCOPY:H2D/gxcopy:h2d/g' run >renamed
    is "$(ask 'any(.copies[]; .bytes == 50000000)' --gpu run)" true
    is "$(ask 'any(.copies[]; .bytes == 50000000)' --gpu renamed)" false
}

@test "without Python's stacks, the causes are operators" {
    grep -v python <<<"$RUN
        1 operator 0 40000 aten::normal_
        1 operator 40000 12000 aten::to" | trace t.json
    is "$(findings t.json)" '[["gpu-idle","aten::normal_",null,40000],["gpu-copies","aten::to",null,10000]]'
}

@test "a copy without a caller still has its direction and rate, and calls without operations no row" {
    trace t.sqlite <<'END'
        1 call 0 10 cuCtxSetCurrent
        1 call 10 10000 cudaMemcpy | id=1
        0.7 out 10 10000 | id=1 bytes=20000000 pageable=1
END
    contains "$(ask '.findings[].text' t.sqlite)" "100% of copying is from the GPU, at 2.00 GB/s with pageable memory"
    is "$(ask '[.gpu[].name]' t.sqlite)" '["<gpu copyout>"]'
}

@test "kernels of one template are told apart by the word that the others lack" {
    trace t.sqlite <<'END'
        0.7 kernel 0 40 lib::forall<lib::Range<int>, advect(lib::Field<double> &, Mesh)::{lambda(int)#1}>(T2)
        0.7 kernel 40 30 lib::forall<lib::Range<long>, lib::Wrap<app::Viscosity, (bool)1>>(T2)
        0.7 kernel 70 20 lib::forall<lib::Range<int>, lib::Wrap<app::Pressure, (bool)0>>(T2)
        0.7 kernel 90 10 alone<Tile>(int)
END
    for question in --gpu --rows=4; do
        is "$(hpc-report $question t.sqlite | grep -o '  for .*' | xargs)" "for advect for Viscosity for Pressure"
    done
}

@test "the first screen's hot path leads through a runtime to the kernel" {
    trace t.json <<'END'
        1 python 0 100 app.py(1): main
        1 operator 0 90 aten::mm
        1 call 0 80 cudaLaunchKernel | id=1
        0.7 kernel 0 100 gemm | id=1
END
    is "$(ask '[.hot_path[].name][-2:]' -m GPUOP t.json)" '["<gpu kernel>","gemm"]'
    is "$(hpc-report -m GPUOP t.json | tail -n 1 | awk '{ print $NF }')" gemm
}

@test "own code has the time of the operators below it, but only its own calls" {
    trace t.json <<<"$RUN"
    is "$(ask '[.rows[] | [.name, (.exclusive | us), .calls]]' --own-code --by function t.json)" \
        '[["main",60000,1],["prepare",40000,1]]'
}
