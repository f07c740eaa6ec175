#!/usr/bin/env bats
# Libraries are charged to the user's own code: on the first screen, and with --own-code.

load ../lib/helpers
load ../lib/reports

ROW='\(.name) \(.exclusive)'

# flux calls pow from two lines, and sort calls the program's comparator back.
solver() {
    timed_stream '0.0 T main/:5/flux/@9/:10 1' '0.0 T main/:5/flux/@9/:11/__pow_fma/+exp_inline/:88 12' \
        '0.0 T main/:5/flux/@9/:12/pow/@70/:71 3' '0.0 T main/:6/+std::sort<int*>/__introsort 3' \
        '0.0 T main/:6/+std::sort<int*>/__introsort/less 2' '0.0 T main/:7/MPI_Barrier/poll 4'
}

# placed "NAME FILE MODULE"... < STREAM: gives those functions a source file and a module.
placed() {
    jq -c --args '($ARGS.positional | map(split(" ") | {key: .[0], value: {file: .[1], module: .[2]}})
        | from_entries) as $places | if .kind == "function" then . + $places[.name] else . end
        | if .file == "-" then del(.file) else . end' "$@"
}

own_functions() {
    rows '\(.name)' hpc-report --own-code --by function --sort name "$@"
}

@test "the first screen shows own code, with the call that takes most of it and that call's line" {
    solver >run
    hpc-report run >screen
    grep -E '^16.000 +64.0% +16.000 +flux +a.c:11  94% in pow$' screen
    grep -E ' main +a.c:6  100% in std::sort$' screen
    lacks "$(cat screen)" exp_inline
    contains "$(hpc-report --as-measured run)" exp_inline
}

@test "tables and the JSON's functions keep their rows, and the JSON gains own code" {
    solver >run
    is "$(rows "$ROW" hpc-report --by function -n 1 run)" "exp_inline 12"
    is "$(hpc-report --json run | jq -c '[.functions[0].name, (.own_code[0] | .name, .line, .library_call, .library_percent)]')" \
        '["exp_inline","flux",11,"pow",93.75]'
}

@test "--own-code charges the innermost own frame, line and loop, and changes no total" {
    solver >run
    is "$(rows "$ROW" hpc-report --own-code --by function run)" "flux 16, main 7, less 2"
    is "$(rows '\(.line) \(.exclusive) \(.library_call)' hpc-report --own-code --by line -n 3 run)" \
        "11 12 pow, 7 4 MPI_Barrier, 6 3 std::sort"
    is "$(rows '\(.line) \(.exclusive)' hpc-report --own-code --by loop run)" "9 16"
    is "$(rows '\(.depth) \(.name) \(.inclusive)' hpc-report --own-code --tree run)" \
        "0 main 25, 1 flux 16, 1 less 2"
    is "$(rows "$ROW" hpc-report --own-code --by activity run)" "compute 21, MPI 4"
    is "$(rows "$ROW" hpc-report --own-code --by function --activity MPI run)" "main 4"
}

@test "hpc-filter, hpc-export and hpc-diff take --own-code too" {
    solver >run
    is "$(hpc-filter --own-code run | paths)" \
        "main/:5/flux/@9/:10 1, main/:5/flux/@9/:11 12, main/:5/flux/@9/:12 3, main/:6 3, main/:6/less 2, main/:7 4"
    is "$(hpc-export -f folded --own-code run | cut -d' ' -f1 | sort | xargs)" "main main;flux main;less"
    solver | sed 's/"value": 12.0/"value": 24.0/' >slower
    is "$(hpc-diff --own-code --json run slower | jq -r '.rows[0].name')" flux
}

@test "libraries are told by the paths of other machines, and when they are vendored" {
    for place in '/usr/include/c++/12/bits/stl_algo.h app' '/src/app/third_party/Eigen/src/Core/Dot.h app' \
        '/home/u/.cargo/registry/src/x/ndarray-0.15/src/zip.rs app' '/rustc/9b00/library/core/src/iter.rs app' \
        '/usr/local/cargo/registry/src/x/rand-0.8/src/rng.rs app' \
        '/x/tpls/kokkos/core/src/Kokkos_Parallel.hpp app' '/v/lib/python3.11/site-packages/numpy/linalg.py -' \
        '- /p/spack/opt/spack/linux-rhel8-zen2/gcc-12/zlib-1.3-abc/lib/libz.so.1' \
        '- /home/u/miniconda3/envs/a/lib/libzstd.so.1' '- /usr/lib64/libxml2.so.2'; do
        timed_stream '0.0 T main/f 1' | placed 'main /src/app/main.c /src/app/app' "f $place" >run
        is "$place: $(own_functions run)" "$place: main"
    done
    timed_stream '0.0 T main/f 1' | placed 'f - /src/app/libsolver.so' >run
    is "$(own_functions run)" "f, main"
}

@test "an installed program keeps the shared library that holds its code" {
    timed_stream '0.0 T main/verlet/pair/inflate 1' '0.0 T main/verlet/neighbor 1' |
        placed 'main - /usr/bin/lmp' {verlet,pair,neighbor}' - /usr/lib/liblammps.so.0' 'inflate - /usr/lib/libz.so.1' >run
    is "$(own_functions run)" "main, neighbor, pair, verlet"
}

@test "a run without own code shows everything and says so, and --rules can name own code" {
    timed_stream '0.0 T PyEval_EvalCode/cblas_dgemm 9' >run
    contains "$(hpc-report run)" "Found next to no own code"
    contains "$(hpc-report --own-code --by function run)" "Found next to no own code"
    is "$(own_functions run)" "PyEval_EvalCode, cblas_dgemm"
    echo 'own-code function ^PyEval' >rules
    is "$(own_functions --rules rules run)" "PyEval_EvalCode"
    solver >run
    echo 'library-code function ^flux$' >rules
    is "$(own_functions --rules rules run)" "less, main"
}

@test "a script's function has the cost of the interpreter, and names the call beyond it" {
    timed_stream '0.0 T flux/eval 2' '0.0 T flux/eval/binary_op/array_add/DOUBLE_add 6' |
        placed "flux fv.py Python" "eval - /usr/bin/python3.12" "binary_op - /usr/bin/python3.12" \
            "array_add - /x/site-packages/umath.so" "DOUBLE_add - /x/site-packages/umath.so" >run
    hpc-report run >screen
    grep -E ' flux +fv.py  75% in array_add$' screen
    lacks "$(cat screen)" eval
}

@test "an address outside every module is charged to its caller" {
    timed_stream '0.0 T main/lost 3' |
        jq -c 'if .name == "lost" then {type, id, parent, kind: "instruction", address: "0x7f06", role: "sample"} else . end' >run
    is "$(rows "$ROW" hpc-report --own-code --by function run)" "main 3"
}

@test "page faults are called so" {
    timed_stream '0.0 T main/@3/:4 1' '0.0 T main/@3/:4/asm_exc_page_fault/clear_page 3' |
        placed "asm_exc_page_fault - [kernel.kallsyms]" "clear_page - [kernel.kallsyms]" >run
    contains "$(hpc-report run)" "75% in page faults"
}

@test "a library on a path that was cut keeps its functions, with what they inlined" {
    timed_stream '0.0 T main 1' '0.0 T Eigen::gebp/+_mm_mul_pd 2' '0.0 T Eigen::gebp/+_mm_add_pd 2' >run
    is "$(rows "$ROW" hpc-report --own-code --by function run)" "Eigen::gebp 4, main 1"
}

@test "a long name gives up its signature before its row loses the file and line" {
    stream_of '0.0 t f 1' | placed 'f /src/force_lj_neigh_impl.h /src/app' |
        renamed f 'ForceLJNeigh<Neighbor2D<Host>>::operator()<true>(TagFull, int const&) const' >run
    contains "$(NO_COLOR=1 on_terminal 80 24 hpc-report --by function run | squeezed cat)" \
        " ForceLJNeigh<..>::operator() force_lj_neigh_impl.h"
}
