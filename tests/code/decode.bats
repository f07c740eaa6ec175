#!/usr/bin/env bats
# Lengths, kinds and targets of instructions, against objdump.

load ../lib/helpers
load helpers

# agrees_with_objdump ARCHITECTURE FILE LEAST_INSTRUCTIONS
agrees_with_objdump() {
    "$1-linux-gnu-objdump" -dwz "$2" |
        awk -v architecture="$1" -f "$BATS_TEST_DIRNAME/objdump.awk" >expected
    (($(wc -l <expected) >= $3))
    list-code decode "$2" <expected >decoded
    is "$(diff expected decoded || true)" ""
}

libraries_agree() {
    for library in libc.so.6 libm.so.6 libstdc++.so.6; do
        agrees_with_objdump "$1" "$("$1-linux-gnu-g++" -print-file-name=$library)" 30000
    done
}

# build_agrees ARCHITECTURE PATTERN OPTION...: the disassembly must hold the pattern.
build_agrees() {
    compile "$1" gcc -O3 -ffast-math -shared -fPIC "${@:3}" "$PROGRAMS"/{vectors,shapes}.c -o built
    "$1-linux-gnu-objdump" -d built >built.text
    grep -qE "$2" built.text
    agrees_with_objdump "$1" built 1000
}

# decoded ARCHITECTURE ASSEMBLY: the length and kind of its first instruction.
decoded() {
    assemble "$1" <<<"$2"
    list-code decode code <<<10000 | cut -d ' ' -f 2,3
}

@test "every instruction of x86-64's libc, libm and libstdc++" {
    libraries_agree x86_64
}

@test "every instruction of AArch64's libc, libm and libstdc++" {
    libraries_agree aarch64
}

@test "every instruction of ppc64le's libc, libm and libstdc++" {
    libraries_agree powerpc64le
}

@test "AVX-512, XOP, SVE, pointer authentication and prefixed instructions" {
    build_agrees x86_64 'zmm.*\{%k' -march=skylake-avx512 -mprefer-vector-width=512
    build_agrees x86_64 'vpperm|vpcom' -march=bdver2
    build_agrees aarch64 'ld1w' -march=armv8.3-a+sve -mbranch-protection=standard
    build_agrees powerpc64le 'pla|plxv' -mcpu=power10
}

@test "the x86-64 instructions whose length depends on more than the opcode" {
    assemble x86_64 <<'END'
        movabs $0x1122334455667788, %rax; mov $1, %ax; movabs 0x1122334455667788, %al
        addr32 mov 0x11223344, %eax; testb $1, (%rax); notb (%rax); testw $1, 8(%rax); negl %eax
        enter $8, $0; ret $8; mov %cr0, %rax; extrq $1, $2, %xmm0; vmread %rax, %rbx
        popq (%rax); pfadd %mm0, %mm1; bextr $1, %eax, %ebx; vzeroupper; pause; xchg %r8, %rax
        mov 4(,%rax,2), %eax; mov (%r13), %eax; mov (%r12), %eax; xbegin f2; f2: jrcxz f2; loop f2
        notrack jmp *%rax; bnd call f2; call *f2(%rip); ud2; int3; hlt
END
    agrees_with_objdump x86_64 code 31
}

# The bytes are those of binutils 2.46, since older assemblers do not know these.
@test "APX and AVX512-FP16" {
    is "$(decoded x86_64 '.byte 0xd5,0x18,0xb8,1,2,3,4,5,6,7,8')" "11 plain"        # movabs $N,%r16
    is "$(decoded x86_64 '.byte 0xd5,0xc8,0xaf,0xc0')" "4 plain"                    # imul %rax,%r16
    is "$(decoded x86_64 '.byte 0xd5,0x10,0xff,0xe0')" "4 indirect-jump"            # jmp *%r16
    is "$(decoded x86_64 '.byte 0x62,0xf4,0xe4,0x18,0x81,0xc0,0,1,0,0')" "10 plain" # add $N,%rax,%rbx
    is "$(decoded x86_64 '.byte 0x62,0xf4,0x65,0x18,0x81,0xc0,0,1')" "8 plain"      # add $N,%ax,%bx
    is "$(decoded x86_64 '.byte 0x62,0xf4,0x64,0x18,0xff,0xf0')" "6 plain"          # push2 %rax,%rbx
    is "$(decoded x86_64 '.byte 0x62,0xf5,0x74,0x48,0x58,0xd0')" "6 plain"          # vaddph
}

@test "invalid, cut off and overlong instructions are unknown" {
    is "$(decoded x86_64 '.byte 0x06')" unknown
    is "$(decoded x86_64 '.byte 0xe8,0,0,0')" unknown
    is "$(decoded x86_64 '.fill 14,1,0x66; nop')" "15 nop"
    is "$(decoded x86_64 '.fill 15,1,0x66; nop')" unknown
    is "$(decoded aarch64 '.inst 0xd7ff0000')" unknown
    is "$(decoded powerpc64le '.long 0x06000000')" unknown
}

@test "a sample fits the start of an instruction, and a call site the last byte of a call" {
    assemble x86_64 <<<'call *%rax; mov %eax, %ebx; .byte 0x06'
    is "$(printf '1000%d\n' 0 1 2 3 4 | list-code fit code | cut -d ' ' -f 2- | paste -sd ,)" \
        "fits misfits,misfits fits,fits misfits,misfits misfits,unknown unknown"
    for code in 'aarch64 blr x0; nop' 'powerpc64le bctrl; nop'; do
        assemble "${code%% *}" <<<"${code#* }"
        is "$(printf '1000%d\n' 0 3 4 7 | list-code fit code | cut -d ' ' -f 2- | paste -sd ,)" \
            "fits misfits,misfits fits,fits misfits,misfits misfits"
    done
}
