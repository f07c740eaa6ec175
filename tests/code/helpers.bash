# shellcheck shell=bash

PATH=$BUILD/code:$PATH

# shellcheck disable=SC2034 # the tests use these
ARCHITECTURES=(x86_64 aarch64 powerpc64le) PROGRAMS=$BATS_TEST_DIRNAME/programs

# assemble ARCHITECTURE: makes the library "code" of the assembly on standard input, which is the
# body of a function f.
assemble() {
    { printf '.text\n.globl f\n.type f,@function\nf:\n' && cat && printf '.size f,.-f\n'; } |
        "$1-linux-gnu-gcc" -x assembler -shared -nostdlib -Wl,-Ttext=0x10000 -o code -
}

# compile ARCHITECTURE gcc|clang ARGUMENT...
compile() {
    if [[ $2 == gcc ]]; then
        "$1-linux-gnu-gcc" "${@:3}"
    else
        clang --target="$1-linux-gnu" "${@:3}"
    fi
}

# listing FILE FUNCTION: that part of `list-code loops`.
listing() {
    list-code loops "$1" | awk -v name="$2" '$1 == "function" { is_wanted = $3 == name } is_wanted'
}
