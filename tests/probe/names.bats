#!/usr/bin/env bats
# libhpcprobe keeps different functions apart, whatever they share.

load ../lib/helpers
load ../lib/probe

setup_file() {
    build cc "$PROGRAMS/host" plugin_host.c -finstrument-functions
}

# plugin FILE FUNCTION FLAG...
plugin() {
    compile cc "$1" plugin.c -shared -fPIC -finstrument-functions -DWORK="$2" "${@:3}"
}

# namesakes FIRST SECOND FLAG...: builds and runs a program from two copies of namesake.c.
namesakes() {
    install -D "$SOURCES/namesake.c" "$1"
    install -D "$SOURCES/namesake.c" "$2"
    cc -c -finstrument-functions -DTIMES=10 -o first.o "$1" "${@:3}"
    cc -c -finstrument-functions -DTIMES=20 -o second.o "$2" "${@:3}"
    build cc program calls.c first.o second.o
    ./program
}

# places NAME: the file and the calls of each flat row of that name.
places() {
    sed -E -n "s/^\"$1 \[\{([^}]*)\}[^\"]*\" ([0-9]+) .*/\1 \2/p" profile.0.0.0
}

@test "after dlclose, calls go to the library that is there now" {
    plugin a.so a_work -g
    plugin b.so b_work -g
    "$PROGRAMS/host" ./a.so ./b.so ./b.so ./a.so ./b.so
    is "$(paths profile.0.0.0 | grep work)" "/main/run/a_work 2
/main/run/b_work 3"
}

@test "so they do with the static library" {
    without_sanitizers
    plugin a.so a_work
    plugin b.so b_work
    build_static cc host plugin_host.c -finstrument-functions
    ./host ./a.so ./b.so ./b.so
    is "$(figure profile.0.0.0 a_work calls) $(figure profile.0.0.0 b_work calls)" "1 2"
}

@test "a library that is rebuilt and loaded again has its new names" {
    plugin plugin.so a_work
    plugin b.so b_work
    "$PROGRAMS/host" ./plugin.so +b.so ./plugin.so ./plugin.so
    is "$(figure profile.0.0.0 b_work calls)" 2
}

@test "a relative name means the library that was loaded, in whichever directory it is called" {
    mkdir other
    plugin plugin.so a_work
    plugin other/plugin.so b_work
    "$PROGRAMS/host" @other ./plugin.so @. ./plugin.so ./plugin.so
    is "$(figure profile.0.0.0 a_work calls) $(figure profile.0.0.0 b_work calls)" "1 2"
}

@test "a library that is loaded through a descriptor has its names" {
    plugin a.so a_work
    exec {library}<a.so
    rm a.so
    "$PROGRAMS/host" /proc/self/fd/$library
    is "$(figure profile.0.0.0 a_work calls)" 1
}

@test "static functions of one name in two files stay apart" {
    namesakes one/util.c two/util.c -g
    is "$(places init)" "$PWD/one/util.c 10
$PWD/two/util.c 20"
}

@test "without debug information, the symbol table's file or else the address tells them apart" {
    namesakes one.c two.c
    is "$(places init)" "one.c 10
two.c 20"
    namesakes one/util.c two/util.c
    is "$(places init)" "$(nm -n program | sed -n 's/^0*\(.*\) t init$/program+0x\1/p' |
        paste -d ' ' - <(seq 10 10 20))"
}

@test "without debug information, functions of one name in two libraries stay apart" {
    plugin a.so work
    plugin b.so work
    "$PROGRAMS/host" ./a.so ./b.so ./b.so
    is "$(places work)" "$(pwd -P)/a.so 1
$(pwd -P)/b.so 2"
}
