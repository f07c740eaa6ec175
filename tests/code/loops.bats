#!/usr/bin/env bats
# Control flow and the nesting of loops, in compiled programs and in assembly.

load ../lib/helpers
load helpers

# has_known_depths ARCHITECTURE COMPILER OPTION...: see programs/shapes.c.
has_known_depths() {
    echo "$*"
    compile "$@" "$PROGRAMS"/{shapes,callees}.c -o shapes
    "$1-linux-gnu-objdump" -d shapes >shapes.text
    list-code loops shapes >shapes.loops
    awk -f "$BATS_TEST_DIRNAME/depths.awk" shapes.text shapes.loops >depths
    (($(wc -l <depths) > 50))
    is "$(awk '$2 != $3' depths)" ""
}

has_known_depths_in_all_builds() {
    for architecture in "${ARCHITECTURES[@]}"; do
        has_known_depths "$architecture" "$1" -O0 -fPIE -pie
        has_known_depths "$architecture" "$1" -O0 -fno-pic -no-pie
        has_known_depths "$architecture" "$1" -O2 -fno-pic -no-pie
        has_known_depths "$architecture" "$1" -O3 -fPIC -shared
    done
}

# loops: "PARENT HEADER KIND" of each loop of f, with commas between.
loops() {
    listing code f | awk '$1 == "loop" { print $3, $4, $5 }' | paste -sd ,
}

# column N: that column for each instruction of f.
column() {
    listing code f | awk -v n="$1" '$1 != "loop" && $1 != "function" { print $n }' | paste -sd ' '
}

@test "gcc's loops, switches, computed gotos and fatal calls" {
    has_known_depths_in_all_builds gcc
}

@test "clang's loops, switches, computed gotos and fatal calls" {
    has_known_depths_in_all_builds clang
}

@test "other ways to build" {
    has_known_depths x86_64 gcc -O2 -fcf-protection -fno-plt
    has_known_depths x86_64 gcc -Os -static
    has_known_depths x86_64 gcc -O2 -flto -fPIC -shared
    has_known_depths x86_64 clang -O2 -fuse-ld=lld -fPIE -pie
    has_known_depths aarch64 gcc -O2 -mbranch-protection=standard
    has_known_depths powerpc64le gcc -O2 -mcpu=power10
}

@test "retpolines are jumps and returns, and no loops" {
    has_known_depths x86_64 gcc -O2 -fcf-protection=none -fjump-tables -mindirect-branch=thunk -mfunction-return=thunk
    has_known_depths x86_64 gcc -O2 -fcf-protection=none -fjump-tables -mindirect-branch=thunk-inline \
        -mfunction-return=thunk-inline
    has_known_depths x86_64 clang -O2 -mretpoline
}

@test "a function is whole although each basic block has a section" {
    has_known_depths x86_64 clang -O2 -fbasic-block-sections=all
    has_known_depths x86_64 clang -O2 -fbasic-block-sections=all -funique-basic-block-section-names -fuse-ld=lld
}

@test "AArch64's compare-and-branch closes a loop, and a return that checks the PC ends a path" {
    # cbne w0, #5, .-4; cbbhi w0, w1, .-8; cbgt x0, x1, .-12; retaasppc; b .-20
    assemble aarch64 <<<'nop; .inst 0x75e2bfe0, 0x74419fc0 | 0x2000, 0xf4013fa0, 0x5500001f; b .-20'
    is "$(column 2)" "nop branch branch branch return jump"
    is "$(loops)" "0 10000 reducible"
    is "$(column 3)" "1 1 1 1 0 0"
}

@test "a branch is an exit of each loop that it can leave" {
    assemble x86_64 <<<'1: nop; 2: je 3f; jb 4f; nop; 4: jne 2b; js 1b; 3: ret'
    is "$(loops)" "0 10000 reducible,1 10001 reducible"
    is "$(column 3)" "1 2 2 2 2 1 0"
    is "$(column 4)" "0 2 0 0 1 1 0"
}

@test "a conditional return is an exit" {
    assemble powerpc64le <<<'nop; 1: beqlr; b 1b'
    is "$(column 3), $(column 4)" "0 1 1, 0 1 0"
}

@test "a loop with two entries is irreducible, and has the address of the lower" {
    assemble aarch64 <<<'cbz x0, 1f; b 2f; 1: nop; 2: cbnz x1, 1b; ret'
    is "$(loops)" "0 10008 irreducible"
}

@test "a call that never returns makes no loop, through the PLT or the GOT" {
    for call in 'x86_64 call NAME@plt; jmp' 'x86_64 call *NAME@GOTPCREL(%rip); jmp' \
        'aarch64 bl NAME; b' 'powerpc64le bl NAME; nop; b'; do
        for name in abort _ZSt20__throw_length_errorPKc _gfortran_stop_string about; do
            body=${call#* }
            assemble "${call%% *}" <<<"1: ${body/NAME/$name} 1b"
            is "$name $(column 3 | cut -c 1)" "$name $([[ $name == about ]] && echo 1 || echo 0)"
        done
    done
}

@test "a callee that ends with a call makes no loop, also if no symbol follows it" {
    assemble x86_64 <<'END'
        1: call 2f; jmp 1b
        .pushsection .text.more, "ax"
        2: .cfi_startproc; call about@plt; .cfi_endproc
        .cfi_startproc; ret; .cfi_endproc
        .popsection
END
    is "$(column 3 | cut -c 1)" 0
}

@test "code that only a cold part leads back to is in the loop" {
    assemble x86_64 <<'END'
        1: je f.cold; 2: jne 1b; ret; 3: cld; jmp 2b
        .pushsection .text.more, "ax"; .type f.cold, @function
        f.cold: cld; jmp 3b; .size f.cold, . - f.cold; .popsection
END
    is "$(column 3), $(column 4)" "1 1 0 1 1, 0 1 0 0 0"
    lacks "$(listing code f.cold)" loop
}

@test "a landing pad is a gap, even after a call or near a computed goto" {
    assemble x86_64 <<'END'
        .cfi_startproc; .cfi_lsda 0x1b, 9f
        1: jmp *%rax; call *%rbx; 2: jmp 1b; 3: jmp 1b; cld; jmp 1b
        .cfi_endproc
        .pushsection .rodata; 9: .byte 0xff, 0xff, 1, 8
        .uleb128 0, 1, 2b - 1b, 0, 2, 1, 3b - 1b, 0; .popsection
END
    is "$(column 5)" "reached reached gap gap reached reached"
    is "$(column 3)" "1 0 0 0 1 1"
}

@test "a function has no loops if a path leads into unknown bytes or the middle of an instruction" {
    for body in '.byte 6' 'jmp . + 3; mov %eax, %ebx'; do
        assemble x86_64 <<<"1: jne 1b; $body"
        is "$(listing code f | head -n 1), $(loops)" "function 10000 f unknown, "
    done
    assemble x86_64 <<<'1: jne 1b; ret; .byte 6'
    is "$(loops)" "0 10000 reducible"
    assemble x86_64 <<<'1: je . + 3; lock incl (%rax); jmp 1b'
    is "$(loops)" "0 10000 reducible"
}

@test "a function of 100,000 loops needs no deep stack" {
    printf '.rept 100000\njne .\n.endr\nret\n' | assemble x86_64
    is "$(ulimit -s 256 && list-code count code)" \
        "1 functions, 0 unknown, 100001 instructions, 100000 loops"
}

# 30,000 branches into the innermost of 30,000 loops.
@test "a function that would take quadratic time gets no loops" {
    assemble x86_64 <<'END'
        .rept 30000; .byte 0x0f, 0x84; .long 1f + 29999 - . - 4; .endr
        1: .rept 30000; cld; .endr
        .set n, 0; .rept 30000; .byte 0x0f, 0x85; .long 1b + 29999 - n - . - 4; .set n, n + 1; .endr
END
    is "$(list-code count code)" "1 functions, 1 unknown, 90000 instructions, 0 loops"
}
