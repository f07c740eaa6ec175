#!/usr/bin/env bats
# libhpcprobe: linking it, the names that it finds, and where its files go.

load ../lib/helpers
load ../lib/probe

setup_file() {
    build cc "$PROGRAMS/calls" calls.c -finstrument-functions
    build cc "$PROGRAMS/endings" endings.c -finstrument-functions
    build cc "$PROGRAMS/regions" regions.c
}

# has_place FILE NAME SOURCE TEXT: the function's row names the line of SOURCE that has TEXT.
has_place() {
    local line
    line=$(grep -n -m 1 -F "$4" "$SOURCES/$3" | cut -d: -f1)
    contains "$(cat "$1")" "\"$2 [{$SOURCES/$3} {$line,1}-{$line,1}]\""
}

@test "static functions have their names, files and lines, with or without PIE" {
    for flags in "-fPIE -pie" "-fno-PIE -no-pie -gdwarf-4"; do
        # shellcheck disable=SC2086
        build cc calls calls.c -O2 $flags -finstrument-functions
        ./calls nap
        has_place profile.0.0.0 nap calls.c "void nap("
    done
}

@test "C++ names are demangled" {
    build c++ objects objects.cpp -finstrument-functions
    ./objects
    has_place profile.0.0.0 "shapes::Box<int>::area(int) const" objects.cpp "T area("
    has_place profile.0.0.0 "main::<lambda(int)#1>::operator()(int) const" objects.cpp "twice ="
}

@test "a library's functions have names, even after dlclose and chdir" {
    compile cc libpart.so library.c -g -shared -fPIC -finstrument-functions
    build cc host host.c -finstrument-functions
    ./host ./libpart.so unload
    is "$(paths profile.0.0.0 | grep entry)" "/main/library_entry 1
/main/library_entry/hidden 1"
    has_place profile.0.0.0 hidden library.c "int hidden("
}

@test "without debug information there are names, without symbols addresses; a debug link is followed" {
    cp "$PROGRAMS/calls" calls
    address=$(nm calls | sed -n 's/^0*\(.*\) t nap$/\1/p')
    objcopy --only-keep-debug calls calls.debug
    strip -g calls
    ./calls nap
    grep '^"nap" 5 ' profile.0.0.0
    strip calls
    ./calls nap
    grep "^\"calls+0x$address\" 5 " profile.0.0.0
    objcopy --add-gnu-debuglink=calls.debug calls
    ./calls nap
    has_place profile.0.0.0 nap calls.c "void nap("
}

@test "LD_PRELOAD measures a program that was not linked with it, to its libraries' destructors" {
    without_sanitizers
    compile cc libpart.so library.c -shared -fPIC -finstrument-functions
    compile cc host host.c -finstrument-functions -ldl
    HPCPROBE_DIR=out LD_PRELOAD=$BUILD/lib/libhpcprobe.so sh -c './host ./libpart.so; ls' >listing
    is "$(files out)" profile.0.0.0
    is "$(figure out/profile.0.0.0 hidden calls)" 2
}

@test "the static library measures a program with its own malloc and clashing names" {
    without_sanitizers
    build_static cc allocator allocator.c -finstrument-functions
    lacks "$(readelf -d allocator)" libhpcprobe
    ./allocator
    is "$(paths profile.0.0.0)" "/main 1
/main/free 1
/main/malloc 1"
}

@test "both libraries export only their own names, the hooks and dlclose" {
    exported=$(nm -g --defined-only "$BUILD/lib/libhpcprobe.a" && nm -D --defined-only "$BUILD/lib/libhpcprobe.so")
    is "$(awk 'NF == 3 && $3 !~ /^hpcprobe_/ { print $3 }' <<<"$exported" | sort -u)" \
        "__cyg_profile_func_enter
__cyg_profile_func_exit
dlclose"
}

@test "pkg-config finds an installed copy, wherever it is" {
    without_sanitizers
    MAKEFLAGS='' make -s -C "$ROOT" -o all BUILD="$BUILD" DESTDIR="$PWD/stage" PREFIX=/opt/x install-probe
    mv stage/opt/x moved
    PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig build cc regions regions.c
    contains "$(ldd regions)" "$PWD/moved/lib/"
    ./regions regions
    is "$(figure profile.0.0.0 outer calls)" 1
}

@test "a thread with the smallest stack is written" {
    without_sanitizers
    (($(getconf PTHREAD_STACK_MIN) <= 16384)) || skip "stacks are larger here"
    "$PROGRAMS/calls" small-stack
    has_place profile.0.0.1 leaf calls.c "void leaf("
}

@test "the node is the MPI rank, or else Slurm's" {
    SLURM_PROCID=3 "$PROGRAMS/calls"
    SLURM_PROCID=3 OMPI_COMM_WORLD_RANK=12 "$PROGRAMS/calls"
    SLURM_PROCID=4 PMI_RANK=none "$PROGRAMS/calls"
    is "$(files)" "profile.12.0.0 profile.3.0.0 profile.4.0.0"
}

@test "a node and context set by the program also apply to threads that have ended" {
    SLURM_PROCID=3 "$PROGRAMS/regions" ids
    is "$(files)" "profile.7.2.0 profile.7.2.1"
    is "$(paths profile.7.2.1)" "/brief 1"
}

@test "HPCPROBE_DIR is created, and means what it meant at the start" {
    mkdir elsewhere
    HPCPROBE_DIR="-a b/é'" "$PROGRAMS/endings" chdir
    is "$(files "./-a b/é'")" profile.0.0.0
    is "$(files elsewhere)" ""
}

@test "a process that never exits leaves only the threads that ended, and the next run clears them" {
    "$PROGRAMS/endings" abandon
    is "$(echo profile.*)" profile.0.0.1
    "$PROGRAMS/calls"
    is "$(files)" profile.0.0.0
}

@test "hpcprobe_write saves the profile of a process that will not exit" {
    "$PROGRAMS/regions" write
    is "$(paths profile.0.0.0)" "/open 1"
    HPCPROBE_DIR=profile.0.0.0 fails_with 4 "Not a directory" "$PROGRAMS/regions" write
}

@test "a program that measures nothing writes nothing" {
    "$PROGRAMS/regions"
    is "$(files)" ""
}

@test "a directory that cannot be made is reported once, and the program goes on" {
    touch file
    HPCPROBE_DIR=file/out run -0 --separate-stderr "$PROGRAMS/calls" counts
    is "$output" "done"
    # shellcheck disable=SC2154
    is "$stderr" "hpcprobe: cannot write $PWD/file/out: Not a directory"
}

@test "lack of memory is reported, and the program goes on" {
    without_sanitizers
    output=$(ulimit -v 16384 && "$PROGRAMS/regions" many 2>&1)
    is "$output" "hpcprobe: cannot write $PWD/./profile.0.0.0: Cannot allocate memory"
    is "$(files)" ""
}

@test "a file size limit is reported, kills nothing and leaves no file" {
    output=$(ulimit -f 1 && HPCPROBE_DIR=out "$PROGRAMS/calls" deep 100 2>&1)
    contains "$output" "hpcprobe: cannot write $PWD/out/profile.0.0.0: File too large"
    contains "$output" "done"
    is "$(files out)" ""
}
