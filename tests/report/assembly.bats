#!/usr/bin/env bats
# hpc-report --asm.

load ../lib/helpers
load ../lib/overlay

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cat >app.c <<'END'
volatile int sink;
__attribute__((noinline)) void leaf(void) { sink++; }
static inline __attribute__((always_inline)) void step(void) { sink = 7; }
void work(int n) {
    for (int i = 0; i < n; i++) {
        step();
        leaf();
    }
}
void work_too(void) { sink = 1; }
int main(int argc, char **argv) { work(argc); }
END
    gcc -O1 -g -o 'my app;x' app.c
}

setup() {
    prepare_test
    cp "$BATS_FILE_TMPDIR"/* . && cp 'my app;x' app
    objdump -d --no-show-raw-insn --disassemble=work app | awk '/^ +[0-9a-f]+:/ { sub(/:/, ""); print "0x" $1, $0 }' >listed
    STORE=$(awk '/0x7[ ,]/ || /#0x7/ { print $1; exit }' listed)
    CALL=$(awk '/<leaf>/ { print $1; exit }' listed)
    AFTER=$(awk 'found { print $1; exit } /<leaf>/ { found = 1 }' listed)
    LEAF=$(nm app | awk '$3 == "leaf" { print "0x" $1 }')
}

# measured BINARY: 3 samples at the inlined store, and 5 below the call.
measured() {
    merged "$PWD/$1+$STORE = 3" "$PWD/$1+$(printf 0x%x $((AFTER - 1))) > $PWD/$1+$LEAF = 5" | hpc-overlay
}

# costly OPTION...: the instructions that have cost.
costly() {
    hpc-report --json "$@" | jq -r '[.rows[] | select(.inclusive) |
        "\(.address) \(.name):\(.line) loop \(.loops) \(.exclusive) \(.inclusive)"] | join(", ")'
}

@test "--asm lists every instruction, with its cost, loop and line" {
    measured app >run
    is "$(hpc-report --asm work --json run | jq -r '.rows[].address')" "$(cut -d ' ' -f 1 listed)"
    is "$(costly --asm work run)" "$STORE step:3 loop 5 3 3, $CALL work:7 loop 5 null 5"
    contains "$(hpc-report --asm work run | grep "$CALL" | head -n 1 | tr -s ' ')" " 5 5 app.c:7 $CALL "
    is "$(hpc-report --asm work -n 1 --json run | jq -r '.rows[].address')" "$CALL"
}

@test "--asm lists only an inlined function's own instructions" {
    is "$(measured app | hpc-report --asm step --json | jq -r '[.rows[].name] | unique[]')" step
}

@test "--asm hands the binary's name to no shell" {
    is "$(measured 'my app;x' | costly --asm '^wor.$')" "$STORE step:3 loop 5 3 3, $CALL work:7 loop 5 null 5"
}

@test "--asm refuses a binary that was rebuilt or is gone, and says what else is missing" {
    measured app >run
    fails_with 1 "no function matches 'nothing'" hpc-report --asm nothing run
    fails_with 1 "part of binutils" env OBJDUMP=no-such-objdump hpc-report --asm work run
    gcc -O0 -g -o app app.c
    fails_with 1 "not the build that was measured" hpc-report --asm work run
    rm app
    fails_with 1 "--asm needs this binary" hpc-report --asm work run
}
