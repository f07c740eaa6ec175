#!/usr/bin/env bats
# hpc-read: perf's recordings, written here with known samples. It needs no perf.

load ../lib/helpers
load ../lib/read

CLOCK='cpu-clock (nsec)'
WALL='REALTIME (nsec)'

# build COMPILER OUTPUT STACK_POINTER RETURN_ADDRESS [FLAG...]: five functions that do nothing.
# Only the unwinding rules matter; the registers have their numbers in DWARF.
build() {
    "$1" -shared -nostdlib -Wl,--build-id -xassembler - -o "$2" "${@:5}" <<EOF
.macro function name, rules:vararg
.globl \\name; .type \\name, %function; \\name: .cfi_startproc
.irp rule, \\rules; \\rule; .endr
.rept 64; nop; .endr
.cfi_endproc; .size \\name, . - \\name
.endm
.text
function _start, ".cfi_undefined $4"
function main, ".cfi_def_cfa $3, 32", ".cfi_offset $4, -8"
function step, ".cfi_def_cfa $3, 32", ".cfi_offset $4, -8"
function solve
function nap
EOF
}

setup() {
    prepare_test
    export HOME=$PWD
    build x86_64-linux-gnu-gcc app 7 16
}

# write < PYTHON: with tests/lib/perf_data.py at hand, and the stacks SOLVE and NAP in "app".
write() {
    python3 -c "from perf_data import *
at = symbols('app')
SOLVE, NAP = [at['solve'], at['main'] + 8], [at['nap'], at['main'] + 12]
$(cat)"
}

# paths METRIC PATH...: the costs in milliseconds, or in millions.
paths() {
    hpc-load "${@:2}" | costs "$1" | awk '{ $NF /= 1e6; print }'
}

write_plain() {
    write <<EOF
r = Recording(${1:-})
r.start(0, 7, 'app')
for time in 1, 2, 3:
    r.sample(time, 7, SOLVE)
r.sample(4, 7, NAP)
r.save('perf.data')
r.save('packed.data', compressed=True)
r.save('unfinished.data', finished=False)
open('pipe.data', 'wb').write(r.as_pipe())
open('packed-pipe.data', 'wb').write(r.as_pipe(compressed=True))
EOF
}

PLAIN=$'main thread > main > nap 1\nmain thread > main > solve 3'

@test "a file, a pipe, compression, either byte order and a newer perf give the same call paths" {
    for variant in '' 'order=">"' attribute_size=1024; do
        write_plain "$variant"
        for file in perf.data packed.data pipe.data packed-pipe.data; do
            is "$(paths "$CLOCK" $file 2>&1)" "$PLAIN"
            is "$(paths "$CLOCK" - < <(cat $file))" "$PLAIN"
        done
    done
    is "$(gzip <perf.data | paths "$CLOCK" -)" "$PLAIN"
    is "$(hpc-read --list perf.data | cut -f 2,4-)" $'perf record\t7\tnode7\t7\tapp'
}

@test "a cut or unfinished recording gives what it holds with a warning, and so do lost samples" {
    write_plain
    head -c -8 pipe.data >cut.data
    is "$(paths "$CLOCK" cut.data 2>warnings)" "main thread > main > solve 3"
    contains "$(cat warnings)" "cut.data: it is cut short"
    is "$(paths "$CLOCK" unfinished.data 2>warnings)" "$PLAIN"
    contains "$(cat warnings)" "perf did not finish it"
    head -c 150 perf.data >header.data
    fails_with 1 "header.data: its header is damaged or cut short" hpc-read header.data
    write <<<'r = Recording(); r.sample(1, 7, SOLVE); r.lost(2, 7, 40); r.save("lost.data")'
    contains "$(hpc-read lost.data 2>&1 >/dev/null)" "perf lost 40 samples"
}

@test "stacks that the kernel deferred are missed with a warning, and their cookie is no address" {
    write <<'EOF'
r = Recording()
r.start(0, 7, 'app')
r.sample(1, 7, [at['solve'], 2**64 - 640, at['nap']])
r.save('perf.data')
EOF
    is "$(paths "$CLOCK" perf.data 2>warnings)" "partial call paths > solve 1"
    contains "$(cat warnings)" "record without 'defer'"
}

@test "a hardware trace is refused with advice" {
    write <<<'r = Recording(); r.records.append(r.framed(70, bytes(8))); r.save("pt.data")'
    fails_with 1 "perf inject --itrace" hpc-read pt.data
}

@test "what perf stat recorded is refused with advice" {
    write <<<'r = Recording(); r.records.append(r.framed(80, r.words([19]))); r.save("stat.data")'
    fails_with 1 "the totals of perf stat, and no samples; measure with hpc-record" hpc-read stat.data
}

@test "records count in order of time, whichever CPU's buffer came first" {
    write <<'EOF'
r = Recording()
r.sample(2, 8, SOLVE)
r.end_round()
r.start(0, 7, 'app')
r.fork(1, 8, 7)
r.save('perf.data')
EOF
    is "$(paths "$CLOCK" perf.data)" "main thread > main > solve 1"
}

@test "slices are one recording, and so are the files of --threads" {
    mkdir slices threads
    write <<'EOF'
first, second = Recording(), Recording()
first.start(0, 7, 'app')
first.sample(1, 7, SOLVE)
second.sample(2, 7, SOLVE)
first.save('slices/perf.data.2026010112000001')
second.save('slices/perf.data.2026010112000101')
first.save('threads/data')
open('threads/data.0', 'wb').write(second.data(False))
EOF
    for input in slices threads; do
        is "$(paths "$CLOCK" $input 2>&1)" "main thread > main > solve 2"
        is "$(hpc-read --list $input | wc -l)" 1
    done
}

@test "copies of the stack are unwound on three architectures, and a short one is marked as cut" {
    build aarch64-linux-gnu-gcc aarch64 31 30
    build powerpc64le-linux-gnu-gcc ppc64le 1 65
    cp app x86_64
    write <<'EOF'
# perf's numbers for the stack pointer, the instruction pointer and the link register
for arch, sp, pc, link in ('x86_64', 7, 8, None), ('aarch64', 31, 32, 30), ('ppc64le', 1, 32, 36):
    at = symbols(arch)
    registers = {sp: 0x7000, pc: at['solve'], **({link: at['step'] + 8} if link else {})}
    stack = ([] if link else [at['step'] + 8]) + [0, 0, 0, at['_start'] + 8]
    r = Recording(fields=REGS_USER | STACK_USER, arch=arch, registers=sum(1 << n for n in registers))
    r.start(0, 7, arch)
    for time, words in enumerate([stack, stack, stack[:-1]], 1):
        r.sample(time, 7, [at['solve']], registers=[registers[n] for n in sorted(registers)],
                 copy=r.words(words))
    r.save(arch + '.data')
EOF
    for arch in x86_64 aarch64 ppc64le; do
        are "$(paths "$CLOCK" $arch.data)" \
            "main thread > _start > step > solve 2" "partial call paths > step > solve 1"
    done
}

@test "with the LBR, the sampled address is the innermost frame" {
    write <<'EOF'
r = Recording(fields=BRANCH_STACK)
r.start(0, 7, 'app')
r.sample(1, 7, [at['solve']], calls=[at['main'] + 3])
r.save('perf.data')
EOF
    is "$(paths "$CLOCK" perf.data)" "main thread > main > solve 1"
}

@test "the counters of a group are the steps between its samples" {
    write <<'EOF'
r = Recording('cycles', 'instructions', fields=CALLCHAIN | READ)
r.start(0, 7, 'app')
r.sample(1, 7, SOLVE, counts=[2 * MS, 5 * MS])
r.sample(2, 7, NAP, counts=[4 * MS, 6 * MS])
r.save('perf.data')
EOF
    are "$(paths instructions perf.data)" "main thread > main > nap 1" "main thread > main > solve 5"
}

@test "the cores of a hybrid CPU are one metric, which its name finds without modifiers" {
    write <<'EOF'
r = Recording('cpu_atom/cycles/P', 'cpu_core/cycles/P')
r.start(0, 7, 'app')
r.sample(1, 7, NAP, event=0, period=1000)
r.sample(2, 7, SOLVE, event=1, period=99000)
r.save('perf.data')
EOF
    is "$(hpc-read perf.data | records metric .name)" cycles:P
    contains "$(hpc-report -m cycles perf.data)" "Total 100000 cycles:P"
    # shellcheck disable=SC2016 # the braces are the formula's
    contains "$(hpc-report --derive 'half=${cycles} / 2' -m half perf.data)" "Total 50000"
}

@test "a binary is found by its build id: moved, in perf's cache, and never rebuilt" {
    write_plain
    hpc-read -o saved.cct perf.data
    mkdir new && mv app new/
    are "$(paths "$CLOCK" perf.data 2>warnings)" "[app] > [app] 4"
    contains "$(cat warnings)" "app is missing"
    is "$(paths "$CLOCK" -R "$PWD/app=$PWD/new/app" perf.data 2>&1)" "$PLAIN"

    build x86_64-linux-gnu-gcc app 7 16 -Wl,--build-id=0x1234
    are "$(paths "$CLOCK" perf.data 2>warnings)" "[app] > [app] 4"
    contains "$(cat warnings)" "app is not the binary that was measured"
    lacks "$(hpc-overlay saved.cct 2>/dev/null | costs "$CLOCK")" solve
    is "$(paths "$CLOCK" -I new perf.data 2>&1)" "$PLAIN"

    id=$(readelf -n new/app | awk '/Build ID/ { print $3 }')
    install -D new/app ".debug/.build-id/${id:0:2}/${id:2}/elf"
    is "$(paths "$CLOCK" perf.data 2>&1)" "$PLAIN"
    contains "$(hpc-overlay saved.cct | costs "$CLOCK")" "main > solve"
}

@test "without a build id, only the file that was mapped gives names" {
    write <<'EOF'
r = Recording()
r.map(0, 7, pathlib.Path('app').resolve())
r.sample(1, 7, SOLVE)
open('pipe.data', 'wb').write(r.as_pipe())
EOF
    is "$(paths "$CLOCK" pipe.data 2>/dev/null | grep -c solve)" 1
    cp app rebuilt && mv rebuilt app
    is "$(paths "$CLOCK" pipe.data 2>warnings)" "[app] > [app] 1"
    contains "$(cat warnings)" "app is not the binary that was measured"
}

@test "the kernel's names come only from the kernel that was measured" {
    write <<'EOF'
r = Recording()
r.map_kernel(0xffffffff85000000, bytes([0xab] * 20))
r.start(0, 7, 'app')
r.sample(1, 7, SOLVE, kernel=[0xffffffff85000110])
r.save('perf.data')
EOF
    is "$(paths "$CLOCK" perf.data 2>warnings)" "main thread > main > solve > [kernel.kallsyms] 1"
    contains "$(cat warnings)" "the kernel's code has no names"
    cached=.debug/.build-id/ab/$(printf 'ab%.0s' {1..19})
    mkdir -p "$cached"
    printf 'ffffffff81000%s\n' '000 T _text' '100 t page_fault' '200 T _etext' >"$cached/kallsyms"
    is "$(paths "$CLOCK" perf.data 2>&1)" "main thread > main > solve > page_fault 1"
}

@test "generated code has the names in its map, and Python's functions have their files" {
    write <<'EOF'
r = Recording()
r.start(0, 4194305, 'app')
r.map(0, 4194305, '//anon', start=0x1000, size=0x1000)
r.sample(1, 4194305, [0x1008, at['main'] + 8])
r.save('perf.data')
EOF
    mkdir maps
    echo '1000 10 py::train:/home/me/train.py' >maps/perf-4194305.map
    is "$(paths "$CLOCK" -I maps perf.data)" "main thread > main > py::train 1"
    is "$(hpc-read -I maps perf.data | records context '.file // empty')" /home/me/train.py
}

@test "time off the CPU lies at the stack of the switch, in a saved stream and in a window too" {
    write <<'EOF'
r = Recording('cpu-clock', 'context-switches', switches=True)
r.start(0, 7, 'app')
for time in range(1, 11):
    r.sample(time, 7, SOLVE)
r.sample(10, 7, NAP, event=1, period=1)
r.switch(10, 7, 'blocked')
r.switch(40, 7, 'in')
r.switch(40, 7, 'preempted')
r.switch(45, 7, 'in')
for time in range(46, 51):
    r.sample(time, 7, SOLVE)
r.exit(50, 7)
r.save('perf.data')
EOF
    are "$(paths "$WALL" perf.data)" \
        "<preempted> 5" "main thread > main > nap > <blocked> 30" "main thread > main > solve 15"
    hpc-load -o saved.cct perf.data
    rm perf.data
    contains "$(hpc-report saved.cct)" "Elapsed 0.0500 s"
    is_close "$(hpc-filter --time 0.005:0.02 saved.cct | costs 'TRACED TIME (sec)' |
        awk '/blocked/ { print $NF }')" 0.01
}

@test "without switches, a gap in a clock's samples is idle time, in text too" {
    write <<'EOF'
r = Recording()
r.start(0, 7, 'app')
with open('script', 'w') as text:
    for time in *range(1, 11), *range(41, 51):
        r.sample(time, 7, SOLVE)
        print(f'app 7/7 {5 + time / 1000:.6f}: {MS} cpu-clock: 1000 solve (/app)', file=text)
r.save('perf.data')
EOF
    for input in perf.data script; do
        is "$(hpc-read $input | records events '.steps | map(tonumber / 1e6)')" "[0,10,30,10]"
        contains "$(hpc-report $input)" "Elapsed 0.0500 s"
    done
}

@test "processes are no ranks, and what only starts the program is no part of it" {
    write <<'EOF'
for name, children in ('one', [8]), ('two', [8, 9]):
    r = Recording()
    r.start(0, 7, 'app')
    r.command(0, 7, 'starter')
    r.sample(1, 7, NAP)
    for child in children:
        r.fork(1, child, 7)
        r.start(1, child, 'app')
        for time in range(2, 42):
            r.sample(time, child, SOLVE)
    r.save(name)
EOF
    contains "$(hpc-report one)" "in 1 thread (app)"
    lacks "$(hpc-report one)" balance
    contains "$(hpc-report two)" "in 2 threads of 2 processes (app)"
    for question in --imbalance --by=rank --stats --timeline; do
        contains "$(hpc-report $question two)" "2 processes"
        lacks "$(hpc-report $question two | tr R r)" rank
    done
    contains "$(hpc-export -f perfetto two)" "app process 1 on node7, pid 9"
    is "$(hpc-export -f perfetto two | hpc-read - | records profile 'select(.program == "app") | .ranked' | xargs)" "false false"
    contains "$(hpc-export -f html two)" '"rankNoun":"process"'
    mkdir run && cp one run/perf.3.data && cp one run/perf.5.data
    contains "$(hpc-report run)" "in 2 threads on 2 ranks (app)"
    is "$(hpc-read run | records profile 'select(.role == "main") | .rank' | xargs)" "3 5"
}

@test "functions that the linker folded into one are marked" {
    printf '%s\n' 'int hot(int x) { return x * 3; }' 'int cold(int x) { return x * 3; }' \
        'int solve(void) { return 1; } int nap(void) { return 2; } int main(void) { return 3; }' |
        clang -O1 -ffunction-sections -xc - -o app -pie -fPIE -fuse-ld=lld \
            -Wl,--icf=all,--build-id,-z,separate-loadable-segments
    write <<<'r = Recording(); r.start(0, 7, "app"); r.sample(1, 7, [at["hot"], at["main"] + 1]); r.save("perf.data")'
    is "$(paths "$CLOCK" perf.data)" "main thread > main > cold [folded] 1"
}

@test "a large file that is no profile is refused from its start" {
    truncate -s 100G core
    fails_with 1 "core: not a profile in any known format" hpc-read core
    fails_with 1 "not a profile in any known format" hpc-read - </dev/zero
    for option in -S -G --rules --files-from; do
        fails_with 1 "core: not a text file" hpc-report $option core "$EXAMPLE"
    done
    fails_with 1 "not a profile in any known format" hpc-read - < <(tr '\0' , </dev/zero || true)
    fails_with 1 "not a profile in any known format" hpc-read - < <(echo ranks 4 && yes converged || true)
    fails_with 1 "neither a stream nor a trace" hpc-report < <(echo '{"rows": [' && yes '{"x": 1},' || true)
}

@test "a program's log is not the output of perf script" {
    for line in 'step 12: not converged' 'time 0.25: energy: 12 J' 'Iteration 3 done: ok'; do
        printf '%s\n' "$line" "$line" >log
        fails_with 1 "log: not a profile in any known format" hpc-read log
    done
}
