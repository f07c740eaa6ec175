#!/usr/bin/env bats
# hpc-overlay takes the structure of GPU code from the binaries in tests/data/gpu, which are built
# from kernels.cu there.

load ../lib/helpers
load ../lib/overlay

NVIDIA=(sm_75 sm_80 sm_90 sm_120 sm_90-debug sm_90-linked)
AMD=(gfx90a gfx1030 gfx1100 gfx1200)
INTEL=(pvc tgllp)

setup() {
    prepare_test
    tar --zstd -xf "$DATA/gpu/binaries.tar.zst"
}

# sampled BINARY KERNEL [FUNCTIONS]: a stream with a launch, and samples all over those functions.
sampled() {
    "$ROOT/tests/lib/gpu_samples.py" "gpubins/$1" "$2" "${3-$2}" |
        "$ROOT/tests/lib/instructions_to_stream.py"
}

# costs OPTION... < STREAM: the call paths below the launch, without parameters.
costs() {
    hpc-overlay --json "$@" 2>warnings | call_paths GINS | sed -E 's/^<gpu kernel> > //; s/\([^)]*\)//g'
}

# scopes OPTION... < STREAM: those without their costs, their last lines and guards.
scopes() {
    costs "$@" | sed -E 's/( > \?[^ ]*)?( > [^ >]*:[0-9]+)? = .*//' | LC_ALL=C sort -u
}

# innermost < SCOPES: the loops that hold no other.
innermost() {
    grep '@[0-9]*$' | awk 'NR > 1 && index($0, last " > ") != 1 { print last } { last = $0 }
        END { print last }'
}

# damage BINARY OFFSET BYTES
damage() {
    printf '%b' "$3" | dd of="gpubins/$1" bs=1 seek=$(($2)) conv=notrunc status=none
}

# offset_of BINARY SECTION
offset_of() {
    readelf -SW "gpubins/$1" 2>/dev/null |
        awk -v name="$2" '{ sub(/.*\] /, "") } $1 == name { print "0x" $4 }'
}

@test "loops nest around and within an inlined call, on NVIDIA and AMD" {
    for binary in "${NVIDIA[@]}" "${AMD[@]}"; do
        is "$binary: $(sampled "$binary" product | scopes | innermost)" \
            "$binary: product > @12 > @13 > kernels.cu:14 > +inner > @6"
        is "$(cat warnings)" ""
    done
}

@test "a loop is found behind a jump table" {
    for binary in "${NVIDIA[@]}" "${AMD[@]}"; do
        is "$binary: $(sampled "$binary" interpret | scopes | innermost)" "$binary: interpret > @35 > @40"
    done
}

@test "a call instruction that leaves a long loop is its exit, and no call" {
    is "$(sampled sm_80 iterate | scopes)" "$(lines iterate 'iterate > @59')"
}

@test "a device function lies below its calls, also through a function without samples" {
    for binary in "${NVIDIA[@]}" "${AMD[@]}"; do
        is "$binary: $(sampled "$binary" lists walk | scopes | innermost)" \
            "$binary: $(lines 'lists > kernels.cu:29 > walk > @19' \
                'lists > kernels.cu:30 > pair > kernels.cu:25 > walk > @19')"
    done
}

@test "a function that is called through a pointer lies below that call" {
    for binary in "${NVIDIA[@]}"; do
        is "$binary: $(sampled "$binary" apply 'twice|square' | scopes)" \
            "$binary: $(lines 'apply > kernels.cu:70 > square' 'apply > kernels.cu:70 > twice')"
    done
}

@test "Intel's loops are found, and its subroutines, which have no symbols" {
    for binary in "${INTEL[@]}"; do
        is "$(sampled "$binary" 'product|interpret' | scopes | innermost)" \
            "$(lines 'interpret > @0 > @0' 'product > @0 > @0 > @0')"
        is "$(sampled "$binary" lists | scopes | innermost | sed -E 's/subroutine 0x\w+ of lists/S/g')" \
            "$(lines 'lists > S > S > @0' 'lists > S > @0')"
    done
}

@test "each file of a linked cubin has its own inlined functions" {
    is "$(sampled sm_90-linked 'reduce|product' | scopes | innermost)" \
        "$(lines 'product > @12 > @13 > kernels.cu:14 > +inner > @6' 'reduce > second.cu:10 > +total > @4')"
}

@test "functions have their authors' names and their own lines" {
    sampled sm_90 'lists|product' 'pair|product' | hpc-overlay --json |
        jq -r 'select(.kind == "function") | "\(.name) \(.file):\(.line)"' | sort -u >functions
    contains "$(cat functions)" 'lists(int*, float*, float*) /src/kernels.cu:28'
    contains "$(cat functions)" $'\npair(int*, float*, int) /src/kernels.cu:2'
    is "$(grep -c '^inner(float\*, float\*, int) /src/kernels.cu' functions)" "$(grep -c inner functions)"
}

@test "code without lines has loops and calls, and a warning says how to get lines" {
    is "$(sampled sm_80-no-lines lists walk | scopes | innermost)" \
        "$(lines 'lists > pair > walk > @0' 'lists > walk > @0')"
    contains "$(cat warnings)" "100% of the GPU's samples lie in code without source lines"
    contains "$(cat warnings)" 'nvcc -lineinfo'
    sampled sm_80-no-lines lists nothing | hpc-overlay >out 2>warnings
    is "$(cat warnings)" ""
}

@test "an architecture that is not known gives functions and lines, a warning, and no loop" {
    damage sm_80 49 '\x3e'
    damage gfx90a 48 '\x2a'
    for binary in sm_80 gfx90a; do
        sampled $binary product | costs >paths
        contains "$(cat paths)" 'product > kernels.cu:14 > +inner > kernels.cu:7 = '
        lacks "$(cat paths)" @
        contains "$(cat warnings)" 'is not known, so its loops and calls are not shown'
    done
    sampled sm_80 product | costs >paths
    contains "$(cat warnings)" 'gpubins/sm_80: the machine code of sm_62'
}

@test "the binary replaces a structure file without loops and calls, and no other" {
    entry=$(offset_of sm_80 .text._Z7productPfS_S_i)
    procedure old "$entry" | structure gpubins/sm_80 | sed 's/<LM /<LM has-calls="1" /' >bare
    is "$(sampled sm_80 product | scopes -S bare | innermost)" \
        'product > @12 > @13 > kernels.cu:14 > +inner > @6'
    is "$(cat warnings)" ""
    sed 's|<S .*|<L l="3" v="{}">&</L>|' bare >with-loop
    contains "$(sampled sm_80 product | scopes -S with-loop)" 'old > @3'
    damage sm_80 49 '\x3e'
    is "$(sampled sm_80 product | scopes -S bare | grep -cx old)" 1
}

@test "a damaged binary gets one warning, and loses no cost" {
    sampled sm_80 product >stream
    whole=$(total GINS <stream)
    cp gpubins/sm_80 sound
    for kind in cut header lines branch symbols; do
        cp sound gpubins/sm_80
        case $kind in
        cut) truncate -s 9000 gpubins/sm_80 && expected='damaged or cut short' ;;
        header) damage sm_80 0 'junk' && expected='not an ELF file' ;;
        lines) damage sm_80 "$(offset_of sm_80 .debug_line) + 4" '\x09' && expected='DWARF is damaged' ;;
        branch) # into the middle of an instruction
            damage sm_80 "$(offset_of sm_80 .text._Z7productPfS_S_i)" \
                '\x47\x79\0\0\x04\0\0\0\0\0\x80\x03' && expected='its functions is damaged' ;;
        symbols) damage sm_80 "$(offset_of sm_80 .symtab)" "$(printf '\\0%.0s' {1..1500})" &&
            expected='damaged, or has no functions' ;;
        esac
        is "$(hpc-overlay <stream 2>warnings | total GINS)" "$whole"
        contains "$(cat warnings)" "gpubins/sm_80: "
        contains "$(cat warnings)" "$expected"
        is "$kind: $(wc -l <warnings)" "$kind: 1"
    done
}

# disassembler NAME < OUTPUT: a program that notes its arguments and prints that.
disassembler() {
    mkdir -p bin
    cat >"bin/$1.out"
    # shellcheck disable=SC2016 # for the program to expand
    printf '#!/bin/sh\necho "$@" >arguments\ncat "$0.out"\n' >"bin/$1"
    chmod +x "bin/$1"
}

# listing FUNCTION < STREAM: its instructions and their costs.
listing() {
    PATH=$PWD/bin:$PATH hpc-report --asm "$1" --csv - |
        python3 -c 'import csv, sys
for row in csv.DictReader(sys.stdin): print(row["address"], row["instruction"], row["exclusive"])'
}

@test "--asm shows what the maker's disassembler prints, with the GPU's samples" {
    for case in 'sm_80 nvdisasm' 'gfx90a llvm-objdump' 'pvc iga64'; do
        read -r binary program <<<"$case"
        mv "gpubins/$binary" "gpubins/$binary.gpubin"
        "$ROOT/tests/lib/gpu_samples.py" "gpubins/$binary.gpubin" product product >all
        entry=$(sed -n '1s/.*+\(\w*\) .*/\1/p' all)
        case $binary in
        sm_80) echo '        /*0000*/      MOV R1,   c[0x0][0x28] ;' ;;
        gfx90a) printf '\tMOV R1, c[0x0][0x28]    // %012X: C0020002\n' "$entry" ;;
        pvc) echo '/* [0000]  */    MOV R1,  c[0x0][0x28]  // a remark' ;;
        esac | disassembler "$program"
        merged "product() > $(sed -n '1s/$/, GKER (sec) 2/p' all)" "product() > $(sed -n 2p all)" |
            hpc-overlay >stream 2>warnings
        is "$(listing product <stream)" "$entry MOV R1, c[0x0][0x28] 1"
    done
    contains "$(cat arguments)" '-p xehpc'
}

@test "--asm says what is lacking if a kernel was not sampled, or its disassembler refuses it" {
    mv gpubins/sm_80 gpubins/one.gpubin
    sampled one.gpubin product nothing | hpc-overlay >stream
    fails_with 1 'only PC samples say which do' hpc-report --asm product -m GKER:COUNT - <stream
    sampled one.gpubin product | hpc-overlay >stream
    disassembler nvdisasm </dev/null
    echo 'echo unknown target >&2; exit 1' >>bin/nvdisasm
    fails_with 1 'sm_80 may need a later release of its disassembler: nvdisasm failed: unknown' \
        env PATH="$PWD/bin:$PATH" hpc-report --asm product - <stream
}

@test "--asm says which disassembler it needs" {
    for case in 'sm_80 nvdisasm' 'gfx90a llvm-objdump' 'pvc iga64'; do
        mv "gpubins/${case% *}" gpubins/one.gpubin
        sampled one.gpubin product | hpc-overlay >stream 2>warnings
        fails_with 1 "cannot run ${case#* }: No such file or directory; it is part of" \
            env PATH="$BUILD/bin" hpc-report --asm product - <stream
    done
}
