#!/usr/bin/env bats
# hpc-overlay's group files and agents.

load ../lib/helpers
load ../lib/overlay

setup() {
    prepare_test
    structure /opt/app >s <<EOF
<F n="/src/solver.c">$(procedure 'solve(int)' 0x100) $(procedure setup 0x200)</F>
<F n="/src/io.c">$(procedure 'save [app]' 0x300)
<P n="print" l="5" v="{[0x400-0x401)}"><A n="" l="6"><A n="pad" f="/src/text.h" l="1">
<S l="2" v="{[0x400-0x410)}"/></A></A></P></F>
EOF
    merged '/opt/app+0x100 = 1' '/opt/app+0x200 = 2' '/opt/app+0x300 = 4' '/opt/app+0x400 = 8' \
        '/lib/libm.so.6+0x10 = 16' >in
}

group_file() {
    echo "<HPCToolkitStructure version=\"4.7\">$*</HPCToolkitStructure>"
}

# grouped XML [OPTION...]: the steps that are in a group.
grouped() {
    overlay --foreign -S s -G <(group_file "$1") "${@:2}" in | grep -o '[^ >][^>]*}' | paste -sd ' '
}

@test "a group holds modules, files or procedures" {
    is "$(grouped '<G n="g"><LM n="/opt/app"><F n="/src/solver.c"><P n="setup"/></F></LM></G>')" \
        'setup{g}'
    is "$(grouped '<LM n="/opt/app"><G n="g"><F n="/src/solver.c"/></G></LM>')" \
        'setup{g} solve(int){g}'
    is "$(grouped '<G n="math"><LM n="/lib/libm.so.6"/></G>')" '0x10{math}'
}

@test "levels may be left out, and paths and names may be short" {
    is "$(grouped '<G n="g"><P n="solve"/><P n="save"/><P n="set"/><LM n="libm.so.6"/></G>')" \
        '0x10{g} save [app]{g} solve(int){g}'
    is "$(grouped '<G n="g"><F n="src/solver.c"/><F n="/other/io.c"/></G>')" 'setup{g} solve(int){g}'
}

@test "groups nest, and the member that tells most wins" {
    is "$(grouped '<G n="solver"><G n="setup"><P n="setup"/></G><F n="solver.c"/></G>
        <G n="rest"><LM n="app"/></G>')" \
        'print{rest} +pad{rest} save [app]{rest} setup{solver/setup} solve(int){solver}'
}

@test "an empty group within another stands for the outermost one of that name" {
    is "$(grouped '<G n="all"><G n="a"/></G><G n="a"><P n="setup"/></G>')" 'setup{all/a}'
    fails_with 1 "the group 'b' holds itself" hpc-overlay in \
        -G <(group_file '<G n="b"><G n="a"/></G><G n="a"><G n="b"/></G>')
}

@test "an inlined function goes with its host unless it is listed" {
    is "$(grouped '<G n="g"><P n="print"/></G><G n="h"><LM n="app"><F n="x.c"/></LM></G>')" \
        'print{g} +pad{g}'
    is "$(grouped '<G n="g"><P n="print"/></G><G n="h"><F n="text.h"/></G>')" 'print{g} +pad{h}'
}

@test "a member may have its path from before or after -R" {
    is "$(grouped '<G n="g"><F n="/src/solver.c"><P n="setup"/></F>
        <F n="/new/io.c"><P n="save"/></F></G>' -R /src=/new)" 'save [app]{g} setup{g}'
}

@test "functions that come with their names are grouped too, from several files" {
    is "$(merged 'main() > MPI_Send() = 3' | overlay -G <(group_file '<G n="a"><P n="main"/></G>') \
        -G <(group_file '<G n="mpi"><P n="MPI_Send"/></G>'))" 'main{a} > MPI_Send{mpi} = 3'
}

@test "a structure file with G elements serves as both" {
    sed 's|<F n="/src/solver.c">|<G n="g">&|; s|<F n="/src/io.c">|</G>&|' s >both
    contains "$(overlay --foreign -S both -G both in)" $'setup{g} > solver.c:1 = 2\nsolve(int){g} >'
}

@test "hpc-report adds up the cost of each group" {
    group_file '<G n="solver"><F n="solver.c"/></G><G n="math"><LM n="libm.so.6"/></G>' >g
    hpc-overlay --foreign -S s -G g in | hpc-report --by group >report
    grep -E '\b16\b.* math$' report
    grep -E '\b3\b.* solver$' report
}

@test "a group file as editors save it gives the same groups" {
    { printf '\xef\xbb\xbf\r\n<?xml version="1.0"?>\r\n' &&
        group_file $'\r\n<G i="1" n=\'é\'>\r\n\r\n<P n="setup" l="1"></P></G>\r\n'; } >g
    contains "$(overlay -S s -G g in)" 'setup{é}'
}

@test "a bad group file is an error, and one that matches nothing gets a warning" {
    fails_with 1 'line 1: G has no name' hpc-overlay -G <(group_file '<G/>') in
    fails_with 1 'S here: groups hold only' hpc-overlay -G <(group_file '<G n="g"><S/></G>') in
    fails_with 1 'G here' hpc-overlay -G <(group_file '<P n="f"><G n="g"/></P>') in
    fails_with 1 's: not a group file: it has no G' hpc-overlay -G s in
    fails_with 1 'not well-formed' hpc-overlay -G <(group_file '<G n="g"/>' | head -c -5) in
    chain=$(for i in {1..100}; do printf '<G n="%d"><G n="%d"/></G>' "$i" $((i + 1)); done)
    fails_with 1 'more than 100 nested groups' hpc-overlay -G <(group_file "$chain") in
    overlay --foreign -G <(group_file '<G n="g"><P n="absent"/></G>') in
    contains "$(cat warnings)" 'no group holds anything that was sampled'
}

# totals < STREAM
totals() {
    hpc-cat --check | awk -F '\t' '$1 == "total" { print $2 " = " $3 }'
}

@test "--agent pthread makes overhead of the time in and below the threads library" {
    echo "<F n=\"x\">$(procedure ___pthread_mutex_lock 0x100) $(procedure malloc 0x200)</F>" |
        structure /lib/libc.so.6 >libc
    METRIC='WALLCLOCK (us)' merged '/opt/app+0x100 = 1, misses 5' '/lib/libc.so.6+0x200 = 2' \
        '/opt/app+0x100 > /lib/libpthread.so.0+0x10 = 4, misses 6' \
        '/lib/libpthread.so.0+0x10 > /opt/app+0x200 = 8' '/lib/libc.so.6+0x100 = 16' >in
    is "$(hpc-overlay --foreign --agent pthread -S s -S libc in | totals)" \
        "$(lines 'work (us) = 3' 'overhead = 28' 'misses = 11')"
}

@test "--agent cilk marks code by its file, and joins the clones of cilk_main" {
    structure /opt/app >s <<EOF
<F n="fib.cilk">$(procedure cilk_main 0x100) $(procedure cilk_main 0x200)
<P n="fib" l="5" v="{[0x300-0x301)}"><A n="&lt;inline&gt;" f="/x/lush:parallel-overhead" l="1">
<S l="2" v="{[0x300-0x310)}"/></A></P></F>
EOF
    METRIC=PAPI_TOT_CYC merged '/opt/app+0x100 = 1' '/opt/app+0x200 = 2' '/opt/app+0x300 = 4' |
        hpc-overlay --agent cilk -S s --json >out
    is "$(totals <out)" "$(lines 'work (cyc) = 3' 'overhead = 4')"
    is "$(jq 'select(.name == "cilk_main").id' out | wc -l)" 1
}

@test "two time metrics are split apart, and a formula over one keeps its value" {
    # shellcheck disable=SC2016 # a formula
    FORMULA='2*${CPUTIME (sec)}' merged 'a+0x1 = CPUTIME (sec) 1, cycles 10' \
        '/lib/libpthread.so.0+0x1 = CPUTIME (sec) 2, cycles 20' |
        hpc-overlay --foreign --agent pthread >out
    is "$(totals <out)" \
        "$(lines 'work (sec) = 1' 'overhead = 2' 'work (cyc) = 10' 'overhead of cycles = 20')"
    is "$(hpc-summarize --json out |
        jq 'select(.context == 0 and .metric == "derived").inclusive.sum')" 6
}

@test "an agent keeps the prefix of a measurement group and the total" {
    hpc-read --group run "$DATA/threads-2024" | hpc-merge >in
    hpc-overlay --foreign --agent pthread in | totals >parts
    is_close "$(awk '/^run.(work \(sec\)|overhead) =/ { sum += $NF } END { print sum }' parts)" \
        "$(totals <in | awk '/^run.[A-Z]*TIME/ { print $NF; exit }')" 1e-5
}

@test "an agent without a time metric gets a warning, and an unknown one is bad usage" {
    overlay --foreign --agent cilk in
    contains "$(cat warnings)" '--agent has no effect'
    fails_with 2 'pthread' hpc-overlay --agent upc in
}
