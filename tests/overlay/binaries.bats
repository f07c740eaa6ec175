#!/usr/bin/env bats
# hpc-overlay without a structure file: DWARF, ELF symbols, kernel symbols and logical frames.

load ../lib/helpers
load ../lib/overlay

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    gcc -O2 -g -Wl,--build-id -o app "$ROOT/tests/overlay/programs/inlines.c"
    # With DWARF 5, addr2line 2.40 takes the first file of a line table for the main source.
    g++ -O2 -gdwarf-4 -o cxx "$ROOT/tests/overlay/programs/templates.cpp"
}

setup() {
    prepare_test
    cp "$BATS_FILE_TMPDIR"/* .
    WORK=$(address_of app work)
}

# stacks BINARY ADDRESS...: in the form of addr2line -a -f -i, with a line for each address.
stacks() {
    samples "$@" | hpc-overlay --no-loops --json | jq -rn '
        reduce (inputs | select(.type == "context")) as $c ({}; .["\($c.id)"] = $c) | . as $all
        | .[] | select(.kind == "instruction")
        | [.address] + ([recurse($all["\(.parent)"] | values) | select(.kind != "guard")][1:] as $up
            | [range(0; $up | length; 2) | ($up[. + 1].name | sub("[.]cold$"; "")), "\($up[.].file):\($up[.].line)"])
        | join("\t")' | sort
}

reference() {
    addr2line -a -f -i -e "$@" | sed 's/ (discriminator .*//; s/^0x0*/\n0x/' |
        awk -v RS= '{ gsub("\n", "\t"); print }' | sort
}

without_names() {
    awk -F '\t' '{ for (i = 1; i <= NF; i += 2) printf "%s ", $i; print "" }'
}

# at_work OPTION...: the path of the first instruction of work().
at_work() {
    samples "$PWD/app" "$WORK" | overlay "$@"
}

@test "functions, inlined calls and lines of a C program are those of addr2line" {
    for flags in -gdwarf-5 -gdwarf-4 '-g -gz' '-g -no-pie' '-g -O0' '-gdwarf-4 -flto' \
        '-g -ffunction-sections -Wl,--gc-sections'; do
        # shellcheck disable=SC2086 # several flags
        gcc -O2 $flags -o app "$ROOT/tests/overlay/programs/inlines.c"
        mapfile -t addresses < <(instructions app '<(work|main)')
        stacks "$PWD/app" "${addresses[@]}" >ours
        diff ours <(reference app "${addresses[@]}")
    done
    grep -q $'\tsquare\t.*\tsum_of_squares\t.*\twork\t' ours
}

@test "the inlined calls and lines of a C++ program are those of addr2line, with plain names" {
    mapfile -t addresses < <(instructions cxx '<(main|_ZN4mesh|_ZSt)')
    [ ${#addresses[@]} -gt 300 ]
    stacks "$PWD/cxx" "${addresses[@]}" >ours
    diff <(without_names <ours) <(reference cxx "${addresses[@]}" | without_names)
    contains "$(cat ours)" $'\tmesh::grid<double>::median(int)\t'
    contains "$(cat ours)" $'\tstd::vector<double, std::allocator<double> >::push_back('
}

@test "a function from DWARF has its file, first line and entry" {
    (cd "$ROOT/tests" && gcc -O2 -g -o "$BATS_TEST_TMPDIR/app" overlay/programs/inlines.c)
    is "$(samples "$PWD/app" "$(instructions app '<work>' | sed -n 2p)" | hpc-overlay --json |
        jq -r 'select(.relation == "called") | "\(.name) \(.file) \(.line) \(.address)"')" \
        "work $ROOT/tests/overlay/programs/inlines.c 19 $(address_of app work)"
}

@test "split DWARF is followed to its .dwo file" {
    gcc -O2 -g -gsplit-dwarf -c "$ROOT/tests/overlay/programs/inlines.c" && gcc -o app inlines.o
    mapfile -t addresses < <(instructions app '<work')
    contains "$(samples "$PWD/app" "${addresses[@]}" | overlay --no-loops)" \
        'work > inlines.c:21 > +sum_of_squares > inlines.c:14 > +square > inlines.c:8'
}

@test "DWARF that dwz has moved is followed, and missed with a warning" {
    mapfile -t addresses < <(instructions cxx '<_ZN4mesh')
    samples "$PWD/cxx" "${addresses[@]}" >in
    expected=$(overlay in)
    for section in .gnu_debugaltlink .debug_sup; do
        cp "$BATS_FILE_TMPDIR/cxx" cxx && cp cxx twin
        if [[ $section == .debug_sup ]]; then
            dwz --dwarf-5 -m shared.debug cxx twin
        else
            dwz -m shared.debug cxx twin
        fi
        contains "$(readelf -SW cxx)" " $section "
        is "$(overlay in)" "$expected"
        is "$(cat warnings)" ''
        rm shared.debug
        lacks "$(overlay in)" templates.cpp
        contains "$(cat warnings)" 'shared.debug, which is missing'
    done
}

# is_read_from_package PACKER COMPILER OPTION...: the sampled unit is the second of two.
is_read_from_package() {
    echo "$*"
    echo 'int other(int n) { return n + 1; }' >other.cpp
    rm -f split.dwp
    "${@:2}" -O2 -gsplit-dwarf -c other.cpp "$ROOT/tests/overlay/programs/templates.cpp"
    "$2" -o split other.o templates.o
    mapfile -t addresses < <(instructions split '<_ZN4mesh')
    samples "$PWD/split" "${addresses[@]}" >in
    expected=$(overlay in)
    contains "$expected" ' > +'
    "$1" -o split.dwp other.dwo templates.dwo
    rm templates.dwo
    is "$(overlay in)" "$expected"
    is "$(cat warnings)" ''
    rm split.dwp && "$1" -o split.dwp other.dwo
    lacks "$(overlay in)" ' > +'
    contains "$(cat warnings)" 'its .dwp file lacks some of its split DWARF'
}

@test "a package of split DWARF gives what its .dwo files gave" {
    is_read_from_package dwp g++ -gdwarf-4
    is_read_from_package llvm-dwp clang++ -gdwarf-4
    is_read_from_package llvm-dwp clang++ -gdwarf-5
}

@test "the lines of a function that the linker dropped are given to no other" {
    { echo 'volatile int x; void dropped(void) {' && printf 'x++;\n%.0s' {1..1000} && echo '}' &&
        echo 'int main(void) { x++; x++; x++; x++; return 0; }'; } >dead.c
    gcc -g -ffunction-sections -Wl,--gc-sections -o dead dead.c
    mapfile -t addresses < <(instructions dead '<main')
    is "$(samples "$PWD/dead" "${addresses[@]}" | overlay)" \
        "main > dead.c:1003 = ${#addresses[@]}"
}

@test "an object file gives no names" {
    gcc -O2 -c "$ROOT/tests/overlay/programs/inlines.c"
    lacks "$(samples "$PWD/inlines.o" 0x10 | overlay)" work
    contains "$(cat warnings)" 'an object file has no addresses'
}

@test "without DWARF a function is its symbol, demangled, up to its last byte" {
    strip --strip-debug app cxx
    size=$(nm -S app | awk '$4 == "work" { print "0x" $2 }')
    is "$(samples "$PWD/app" "$WORK" "$(address_of app work $((size - 1)))" | overlay)" 'work = 2'
    contains "$(samples "$PWD/cxx" "$(instructions cxx '<_ZN4mesh' | sed -n 1p)" | overlay)" \
        'mesh::grid<double>::median(int)'
    is "$(cat warnings)" ""
}

@test "a stripped library has its dynamic symbols, and a stripped program the bounds of its functions" {
    gcc -O2 -shared -fPIC -o libx.so "$ROOT/tests/overlay/programs/inlines.c"
    address=$(address_of libx.so work)
    strip libx.so app
    is "$(samples "$PWD/libx.so" "$address" | overlay)" 'work = 1'
    is "$(at_work)" "<unknown procedure> $WORK [app] = 1"
}

@test "a variable is found among the symbols" {
    is "$(merged "&$PWD/app+$(address_of app table 511) = 1" | overlay)" 'table = 1'
}

@test "a debug link is followed, beside the binary or in .debug, unless it is another build" {
    expected=$(at_work)
    contains "$expected" 'work > inlines.c:'
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    is "$(at_work)" "$expected"
    mkdir .debug && mv app.debug .debug
    is "$(at_work)" "$expected"
    cp cxx .debug/app.debug
    is "$(at_work)" "<unknown procedure> $WORK [app] = 1"
    contains "$(cat warnings)" '.debug/app.debug is from another build'
}

@test "without a build id, a debug link is checked by its checksum" {
    gcc -O2 -g -Wl,--build-id=none -o app "$ROOT/tests/overlay/programs/inlines.c"
    address=$(address_of app work)
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    contains "$(samples "$PWD/app" "$address" | overlay)" 'work > inlines.c:'
    echo >>app.debug
    is "$(samples "$PWD/app" "$address" | overlay)" "<unknown procedure> $address [app] = 1"
}

@test "a debug file is found by build id" {
    id=$(readelf -n app | awk '/Build ID/ { print $3 }')
    mkdir -p "debug/.build-id/${id:0:2}"
    objcopy --only-keep-debug app "debug/.build-id/${id:0:2}/${id:2}.debug"
    strip app
    contains "$(at_work -R "/usr/lib/debug=$PWD/debug")" 'work > inlines.c:'
    contains "$(at_work -I debug)" 'work > inlines.c:'
}

@test "--dwarf-max-size leaves larger binaries to their symbols" {
    for size in 4 4k 0.004M 0; do
        is "$(at_work --dwarf-max-size $size)" 'work = 1'
        contains "$(cat warnings)" 'more than --dwarf-max-size'
    done
    for size in 1000 1M 0.5g 99999999999T unlimited; do
        contains "$(at_work --dwarf-max-size $size)" 'work > inlines.c:'
    done
    for size in '' M 1,5G 1MB -1 nan; do
        fails_with 2 'N[KMGT] or unlimited' hpc-overlay --dwarf-max-size "$size"
    done
}

@test "a module that has a structure file does not fall back, unless that is empty" {
    is "$(at_work -S <(procedure other 0x9000000 | structure "$PWD/app"))" "$WORK = 1"
    contains "$(at_work -S <(structure "$PWD/app" </dev/null))" 'work > inlines.c:'
}

@test "functions without a symbol are bounded by the unwind table, also without its index" {
    for flags in -pie '-no-pie -Wl,--no-eh-frame-hdr'; do
        # shellcheck disable=SC2086 # several flags
        gcc -O2 $flags -o app "$ROOT/tests/overlay/programs/inlines.c"
        mapfile -t addresses < <(instructions app '<work>')
        strip app
        is "$(samples "$PWD/app" "${addresses[@]}" | overlay --no-loops)" \
            "<unknown procedure> ${addresses[0]} [app] = ${#addresses[@]}"
    done
}

@test "a stub of the PLT is named after its target" {
    for flags in '' '-fcf-protection -Wl,-z,ibtplt' -Wl,-z,now; do
        # shellcheck disable=SC2086 # several flags
        g++ -O2 $flags -o cxx "$ROOT/tests/overlay/programs/templates.cpp"
        address=$(objdump -d cxx | awk '$2 == "<_Znwm@plt>:" { print "0x" $1 }')
        is "$(samples "$PWD/cxx" "$address" | overlay)" 'operator new(unsigned long)@plt = 1'
    done
}

@test "a library call that jumps on to a stripped function keeps the name that was called" {
    echo 'static __attribute__((noinline)) int kernel(int x) { return x * x; }
        int matmul(int x) { return kernel(x); }' | gcc -O2 -fPIC -x c -shared -o libblas.so -
    kernel=$(address_of libblas.so kernel)
    strip libblas.so
    echo 'int matmul(int); int main(int n, char **v) { return matmul(n) + 1; }' >caller.c
    for flag in -fplt -fno-plt; do
        gcc -g -O1 $flag caller.c -o caller libblas.so
        call=$(calls_of "$(uname -m)" caller matmul)
        METRIC='CPUTIME (sec)' merged "$PWD/caller+$call > $PWD/libblas.so+$kernel = 1" | hpc-overlay >run
        contains "$(hpc-report run)" 'caller.c:1  100% in matmul'
    done
}

@test "of several names for one function the longest counts, as in hpcstruct" {
    echo 'int pow2(int x) { return x * x; }
        int __pow2(int) __attribute__((alias("pow2"))), __pow3(int) __attribute__((alias("pow2")));' |
        gcc -x c -shared -o libx.so -
    is "$(samples "$PWD/libx.so" "$(address_of libx.so pow2)" | overlay)" '__pow2 = 1'
}

@test "the symbols in .gnu_debugdata are read, and their damage is told" {
    objcopy --only-keep-debug app symbols && objcopy -S --keep-symbol=work symbols && xz symbols
    strip app
    objcopy --add-section .gnu_debugdata=symbols.xz app
    is "$(at_work)" 'work = 1'
    truncate -s -30 symbols.xz
    objcopy --update-section .gnu_debugdata=symbols.xz app
    contains "$(at_work)" '<unknown procedure>'
    contains "$(cat warnings)" '.gnu_debugdata: its compressed data is damaged'
}

@test "lambdas, anonymous namespaces and OpenMP regions have whole names and their places" {
    g++ -g -fopenmp -o scopes "$ROOT/tests/overlay/programs/scopes.cpp"
    mapfile -t addresses < <(nm scopes | awk '/hidden|ZZ4main|omp_fn/ { print "0x" $1 }')
    is "$(samples "$PWD/scopes" "${addresses[@]}" | hpc-overlay --json |
        jq -r 'select(.relation == "called")
            | "\(.line) \(.file | split("/") | last) \(.name | sub(" .clone .*"; ""))"' | sort -n)" \
        "$(lines '5 scopes.cpp (anonymous namespace)::hidden(int)' \
            '12 scopes.cpp main::{lambda(int)#1}::operator()(int) const' \
            '15 scopes.cpp main::{lambda(int)#2}::operator()(int) const' '21 scopes.cpp main._omp_fn.0')"
}

@test "a function that starts with inlined code lies in its own file" {
    echo 'static inline int get(volatile int *p) { return *p; }' >get.h
    lines '#include "get.h"' 'int twice(int *p) {' '    return 2 * get(p);' '}' >twice.c
    gcc -O2 -g -fcf-protection=none -shared -o libx.so twice.c
    is "$(samples "$PWD/libx.so" "$(address_of libx.so twice)" | hpc-overlay --json |
        jq -r 'select(.kind == "function") | "\(.name) \(.file) \(.line)"')" \
        "$(lines "twice $PWD/twice.c 2" "get $PWD/get.h 1")"
}

@test "DWARF may be compressed with zlib, in either manner, or with zstd" {
    expected=$(at_work)
    for method in zlib-gabi zlib-gnu zstd; do
        [[ $(objcopy --help) == *"$method"* ]] || continue
        objcopy --compress-debug-sections=$method "$BATS_FILE_TMPDIR/app" app
        is "$(at_work)" "$expected"
    done
}

@test "split DWARF that cannot be read gets a warning, and keeps its lines" {
    gcc -O2 -gdwarf-4 -gsplit-dwarf -c "$ROOT/tests/overlay/programs/inlines.c" && gcc -o app inlines.o
    mv inlines.dwo app.dwp
    contains "$(at_work)" 'work > inlines.c:'
    contains "$(cat warnings)" 'app.dwp: not a package of split DWARF'
    rm app.dwp
    contains "$(at_work)" 'work > inlines.c:'
    contains "$(cat warnings)" 'a .dwo file of its split DWARF is missing'
}

@test "a binary that has moved is found by -R or -I" {
    samples /gone/bin/app "$WORK" >in
    contains "$(overlay -R "/gone/bin=$PWD" in)" 'work > '
    contains "$(overlay -I . in)" 'work > '
    is "$(cat warnings)" ""
}

@test "each missing binary gets one warning with its cost" {
    merged '/gone/a+0x1 > /gone/b+0x1 = 1, n 5' '/gone/b+0x2 = 2' "$PWD/app+$WORK = 9, n 95" \
        '[vdso]+0x1 = 0' >in
    overlay in
    is "$(cat warnings)" "hpc-overlay: warning: /gone/a is missing, and holds calls but no cost of \
its own; if it has moved, give -R OLD=NEW
hpc-overlay: warning: /gone/b is missing, and holds 3 of t, or 25%; if it has moved, give -R OLD=NEW"
    overlay -q in
    is "$(cat warnings)" ""
}

@test "--foreign opens only files in the measurement, and misses no others" {
    is "$(at_work --foreign)" "$WORK = 1"
    is "$(cat warnings)" ""
    mkdir -p m/vdso && cp app m/vdso/1f.vdso
    contains "$(MEASUREMENTS=$PWD/m samples /old/m/vdso/1f.vdso "$WORK" | overlay --foreign)" 'work > '
    is "$(MEASUREMENTS=$PWD/m samples ../app "$WORK" | overlay --foreign)" "$WORK = 1"
}

@test "a file that is no binary gets a warning, and its cost stays" {
    head -c 5000 "$BATS_FILE_TMPDIR/app" >app
    is "$(at_work)" "$WORK = 1"
    contains "$(cat warnings)" 'app: the ELF file is damaged or cut short'
    for text in '' '#!/bin/sh' $'\x7fELF' $'!<arch>\n'; do
        printf %s "$text" >app
        is "$(at_work)" "$WORK = 1"
        contains "$(cat warnings)" 'app: not an ELF file'
    done
    rm app && mkfifo app
    is "$(at_work)" "$WORK = 1"
}

@test "300 binaries with damaged bytes keep their cost, and need few descriptors" {
    mapfile -t addresses < <(instructions app '<work' | awk 'NR % 6 == 1')
    python3 - "${addresses[@]}" <<'EOF' | "$ROOT/tests/lib/instructions_to_stream.py" >in
import os, random, sys
random.seed(1)
for number in range(300):
    data = bytearray(open("app", "rb").read())
    for _ in range(20):
        data[random.choice([random.randrange(3000), -random.randrange(8000)])] = random.randrange(256)
    open(f"app{number}", "wb").write(data)
    print(*(f"{os.getcwd()}/app{number}+{address} = 1" for address in sys.argv[1:]), sep="\n")
EOF
    is "$(ulimit -n 32 && hpc-overlay -q in | total t)" $((300 * ${#addresses[@]}))
}

kallsyms() {
    printf '%s\n' '0000000000000000 A percpu' 'ffffffff81000200 t second' 'ffffffff81000100 T first' \
        'ffffffff81000100 T alias' 'ffffffff81000180 D data' $'ffffffffc0000000 t poll\t[mlx5]'
}

# in_kernel MODULE
in_kernel() {
    MEASUREMENTS=$PWD/m samples "$1" 0xffffffff810000ff 0xffffffff81000100 0xffffffff810001ff \
        0xffffffff81000200 0xffffffffc0000010 | overlay --foreign
}

@test "a kernel function reaches to the next, under either name of the module" {
    mkdir -p m/kernel_symbols
    for save in xz cat 'sed s/$/\r\n/'; do
        kallsyms | $save >m/kernel_symbols/vmlinux.7f01
        for module in kernel_symbols/vmlinux.7f01 '<vmlinux.7f01>'; do
            is "$(in_kernel $module)" "$(lines '0xffffffff810000ff = 1' 'first [vmlinux] = 2' \
                'poll [mlx5] [vmlinux] = 1' 'second [vmlinux] = 1')"
        done
    done
}

@test "the kernels of all hosts of an old measurement are one module" {
    mkdir -p m/kernel_symbols
    for host in {10..40}; do
        echo "ffffffff${host}000000 T read" >"m/kernel_symbols/vmlinux.$host"
    done
    for offset in 1 2; do
        for host in {10..40}; do
            echo "<vmlinux.$host>+0xffffffff${host}00000$offset = 1"
        done
    done | MEASUREMENTS=$PWD/m "$ROOT/tests/lib/instructions_to_stream.py" | hpc-overlay --json >out
    is "$(jq -r 'select(.kind == "function").module' out)" '<vmlinux>'
    is "$(call_paths <out)" 'read [vmlinux] = 62'
}

@test "each of two measurements on one host has its own kernel symbols" {
    mkdir -p {a,b}/kernel_symbols
    printf '100 T read\n200 T write\n' >a/kernel_symbols/vmlinux.1
    printf '200 T read\n300 T write\n' >b/kernel_symbols/vmlinux.1
    k=kernel_symbols/vmlinux.1
    MEASUREMENTS=$(lines "$PWD"/{a,b}) merged "$k+0x110 = 1" '' "$k+0x210 = 2" '' "$k+0x210 = 4" |
        from a b a >in
    is "$(overlay in)" "$(lines 'read [vmlinux] = 3' 'write [vmlinux] = 4')"
}

@test "kernel symbols that are cut, hidden or absent name nothing, with a warning" {
    mkdir -p m/kernel_symbols
    unnamed_with() {
        lacks "$(in_kernel '<vmlinux.1>')" vmlinux
        contains "$(cat warnings)" "$1"
    }
    unnamed_with '<vmlinux.1> is missing, and holds 5 of t'
    kallsyms | xz | head -c -20 >m/kernel_symbols/vmlinux.1
    unnamed_with 'damaged or cut short'
    kallsyms | head -c -3 >m/kernel_symbols/vmlinux.1
    unnamed_with 'line 6 is cut short'
    kallsyms | sed 's/^[0-9a-f]*/0/' >m/kernel_symbols/vmlinux.1
    unnamed_with 'it gives the address of no function'
}

# frames FIRST_ID: a logical file with a function, a mangled one without a file, and a file.
frames() {
    python3 - "$1" <<'EOF'
import struct, sys
text = lambda string: struct.pack(">I", len(string)) + string
frames = [(b"step", 0, b"/src/sim.py", 10), (b"_Z1fi", 1, b"", 0), (b"", 0, b"/src/top.py", 0)]
sys.stdout.buffer.write(b"HPCLOGICAL" + b"".join(
    struct.pack(">I", id) + text(name) + bytes([mangling]) + text(file) + struct.pack(">I", line)
    for id, (name, mangling, file, line) in enumerate(frames, int(sys.argv[1]))))
EOF
}

@test "logical frames become functions and lines, the same for all processes" {
    mkdir -p m/logical
    frames 1 >m/logical/python.aaaa
    frames 5 >m/logical/python.bbbb
    a=logical/python.aaaa
    MEASUREMENTS=$PWD/m merged "$a+0x300000007 > $a+0x10000000c = 1" "$a+0x100000000 = 2" \
        'logical/python.bbbb+0x500000000 = 4' "$a+0x200000009 = 8" "$a+0x5 = 16" \
        "$a+0x900000001 = 32" | hpc-overlay --foreign --json >out
    is "$(call_paths <out)" \
        "$(lines 'f(int) = 8' 'step = 6' 'top.py:7 > step > sim.py:12 = 1' 'unknown = 48')"
    is "$(jq -c 'select(.name == "step" and .parent == 0) | [.module, .file, .line]' out)" \
        '["<logical python>","/src/sim.py",10]'
    for format in xml metadb; do
        hpc-summarize out | "hpc-emit${format#meta}" -d "$format"
    done
}

@test "a logical file that is cut keeps its whole frames, with a warning" {
    mkdir -p m/logical
    frames 1 | head -c -2 >m/logical/python.a
    is "$(MEASUREMENTS=$PWD/m samples logical/python.a 0x100000000 0x300000001 | overlay)" \
        "$(lines 'step = 1' 'unknown = 1')"
    contains "$(cat warnings)" 'is cut short'
}
