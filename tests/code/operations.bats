#!/usr/bin/env bats
# What instructions compute, against objdump's mnemonics.

load ../lib/helpers
load helpers

# agrees_with_objdump ARCHITECTURE FILE OPERATION...: the file must have those operations.
agrees_with_objdump() {
    local operation
    "$1-linux-gnu-objdump" -d --no-show-raw-insn "$2" |
        awk -v architecture="$1" -f "$BATS_TEST_DIRNAME/operations.awk" >expected
    for operation in "${@:3}"; do
        grep -q " $operation\$" expected
    done
    list-code operations "$2" <expected |
        sed -E 's/ integer [0-9]+$/ other 0/; s/ (other|gather|integer-divide) [0-9]+$/ \1 0/' >decoded
    is "$(diff expected decoded || true)" ""
}

# build ARCHITECTURE OPTION...: makes the library "built".
build() {
    compile "$1" gcc -O3 -shared -fPIC "${@:2}" "$PROGRAMS/vectors.c" -o built
}

library() {
    "$1-linux-gnu-gcc" -print-file-name="$2"
}

# operations ARCHITECTURE ASSEMBLY: that of each instruction, with commas between.
operations() {
    assemble "$1" <<<"$2"
    listing code f | awk '$1 != "function" { print $1 }' | list-code operations code |
        cut -d ' ' -f 2,3 | paste -sd ,
}

@test "the arithmetic of x86-64, from x87 to AVX-512" {
    agrees_with_objdump x86_64 "$(library x86_64 libm.so.6)" 'divide 0' 'multiply-add 0' 'integer-divide 0'
    agrees_with_objdump x86_64 "$(library x86_64 libmvec.so.1)" 'add 128' 'multiply 256' 'multiply-add 512'
    build x86_64 -march=skylake-avx512 -mprefer-vector-width=512
    agrees_with_objdump x86_64 built 'gather 0' 'multiply-add 512'
}

@test "the arithmetic of AArch64, with NEON and SVE" {
    agrees_with_objdump aarch64 "$(library aarch64 libm.so.6)" 'divide 0' 'multiply-add 0' 'min-max 0'
    build aarch64 -ffast-math
    agrees_with_objdump aarch64 built 'multiply-add 128'
    build aarch64 -march=armv8.3-a+sve -ffast-math
    agrees_with_objdump aarch64 built 'gather 0' 'multiply-add 1'
}

@test "a rounding mode is no width" {
    is "$(operations x86_64 'vaddpd {rn-sae}, %zmm1, %zmm2, %zmm3; vaddpd (%rax){1to4}, %ymm2, %ymm3')" \
        'add 512,add 256'
}

@test "vectors of integers count, but not the clearing or copying of a register" {
    is "$(operations x86_64 'paddd %xmm1, %xmm0; vpmulld %ymm1, %ymm2, %ymm0')" 'integer 128,integer 256'
    is "$(operations x86_64 'pxor %xmm1, %xmm1; movdqa %xmm1, %xmm0' | sed 's/ [0-9]*//g')" other,other
    is "$(operations aarch64 'add v0.4s, v1.4s, v2.4s; mov v0.16b, v1.16b' | sed 's/other [0-9]*/other/')" \
        'integer 128,other'
}
