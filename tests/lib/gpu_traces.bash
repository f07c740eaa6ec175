# For tests on made-up traces of PyTorch's profiler and of Nsight Systems.

# trace FILE [KEY=VALUE]... < LINES: as tests/lib/gpu_traces.py describes.
trace() {
    "$ROOT/tests/lib/gpu_traces.py" "$@"
}

# both < LINES: the same trace as t.json and t.sqlite.
both() {
    tee lines | trace t.json
    trace t.sqlite <lines
}

# paths METRIC INPUT...: "a;b COST" for each call path, with times in whole microseconds.
paths() {
    hpc-export -f folded -m "$@" | sed 's/000$//' | LC_ALL=C sort
}

# ask FILTER ARGUMENT...: a report's JSON through jq, in which `us` gives microseconds.
ask() {
    hpc-report --json "${@:2}" | jq -c "def us: . * 1e9 | round / 1e3; $1"
}
