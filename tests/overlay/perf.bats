#!/usr/bin/env bats
# hpc-overlay gives perf's frames lines and loops from the binary, or leaves them perf's names.

load ../lib/helpers
load ../lib/read

# build FLAG...: "app", whose function work(int) has a loop in line 5, and an overload before it.
build() {
    cat >app.cpp <<EOF
volatile int sink; ${PADDING:-}
namespace ns { __attribute__((noinline)) void work(double) { sink = 1; } }
namespace ns { __attribute__((noinline)) void work(int n) {
    int i = 0;
    do { sink = 0x5eed; } while (++i < n);
} }
int main(int count, char **) {
    ns::work(count);
    return 0;
}
EOF
    c++ -O0 -g "$@" app.cpp -o app
}

# script BASE: what perf would print for a sample in the loop, were the file loaded at BASE.
script() {
    local entry main sample call
    entry=$((0x$(nm app | awk '$3 == "_ZN2ns4workEi" { print $1 }')))
    main=$((0x$(nm app | awk '$3 == "main" { print $1 }')))
    sample=$((0x$(objdump -d app | awk '/0x5eed/ { sub(":", ""); print $1; exit }')))
    call=$((0x$(objdump -d app | awk 'found { sub(":", ""); print $1; exit } /(call|bl).*<_ZN2ns4workEi[>+]/ { found = 1 }')))
    printf 'app 7 1.0: 5 cycles:\n'
    printf '\t%x %s+0x%x (%s)\n' $((sample + $1)) ns::work $((sample - entry)) "$PWD/app" \
        $((call + $1)) main $((call - main)) "$PWD/app"
}

# The functions, loops and lines of the one call path.
outline() {
    hpc-load "$@" | records context 'select(.kind != "instruction" and .kind != "root") |
        .name // "\(.kind) \(.line)"' | paste -sd '>'
}

WHOLE='main>line 8>ns::work(int)>loop 5>line 5'

@test "a frame gets its lines and loops, wherever the program was loaded" {
    build -pie -fPIE
    for base in 0 0x55d0c0de1000; do
        script $base >frames
        is "$(outline frames 2>&1)" "$WHOLE"
    done
    build -no-pie -fno-PIE
    for base in 0 -0x400000; do
        script $base >frames
        is "$(outline frames 2>&1)" "$WHOLE"
    done
}

@test "processes that loaded it in different places merge" {
    build -pie -fPIE
    { script 0x55d0c0de1000 && script 0x7f0000004000; } >frames
    is "$(outline frames)" "$WHOLE"
    is "$(hpc-load frames | total cycles)" 10
}

@test "perf's names stay, without a word, if the binary is foreign or missing" {
    build
    script 0 >frames
    is "$(outline --foreign frames 2>&1)" "main>ns::work"
    mv app moved
    is "$(outline frames 2>&1)" "main>ns::work"
    is "$(outline -R "$PWD/app=$PWD/moved" frames 2>&1)" "$WHOLE"
}

@test "perf's names stay, with a warning, if the binary was rebuilt" {
    build
    script 0 >frames
    PADDING='int padding(int x) { return x * x + sink; }' build
    is "$(outline frames 2>warnings)" "main>ns::work"
    contains "$(cat warnings)" "app is not the binary that was measured"
    contains "$(cat warnings)" "perf's names are shown"
}

@test "the symbol of an instruction survives NDJSON" {
    build
    script 0 >frames
    is "$(hpc-read --json frames | hpc-merge --json | hpc-overlay | costs cycles)" "main > ns::work(int) 5"
}
