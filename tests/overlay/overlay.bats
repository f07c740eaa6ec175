#!/usr/bin/env bats
# hpc-overlay with structure files: what an address becomes, and which file describes a module.

load ../lib/helpers
load ../lib/overlay

app() {
    structure "${1-/opt/app}" "${2-4.9}" <<'EOF'
<F n="/src/a.c">
  <P n="solve" l="10" v="{[0x100-0x101)}">
    <S l="11" v="{[0x100-0x110) [0x180-0x190)}"/>
    <L l="12" f="/src/a.c" v="{[0x110-0x111)}">
      <S l="13" v="{[0x110-0x120)}"/>
      <L l="14" v="{[0x120-0x121)}">
        <A l="15" f="/src/a.c" n="" v="{}">
          <A l="3" f="/src/b.h" n="square" v="{}"><S l="4" v="{[0x120-0x130)}"/></A>
        </A>
      </L>
    </L>
    <A l="7" f="/src/c.h" n="&lt;inline&gt;" v="{}"><S l="8" v="{[0x130-0x140)}"/></A>
    <C l="16" v="{[0x140-0x145)}" t="0x200"/>
  </P>
  <P n="leaf" l="20" v="{[0x200-0x201)}"><S l="21" v="{[0x200-0x210)}"/></P>
</F>
EOF
}

one() {
    { echo '<F n="a.c">' && procedure "$2" 0x100 && echo '</F>'; } | structure "$1"
}

@test "an address becomes its function, loops, inlined calls, guard and line" {
    for version in 4.7 4.8 4.9; do
        is "$(samples /opt/app 0x100 0x18f 0x110 0x12f 0x130 | overlay -S <(app /opt/app $version))" \
            "$(lines 'solve > ?c.h > c.h:8 = 1' 'solve > @12 > @14 > a.c:15 > +square > b.h:4 = 1' \
                'solve > @12 > a.c:13 = 1' 'solve > a.c:11 = 2')"
        is "$(cat warnings)" ""
    done
}

@test "a callee hangs from the calling instruction, and recursion is not folded" {
    is "$(merged '/opt/app+0x144 > /opt/app+0x144 > /opt/app+0x200 = 5' | overlay -S <(app))" \
        'solve > a.c:16 > solve > a.c:16 > leaf > a.c:21 = 5'
}

@test "a function has its file, first line, module and entry" {
    is "$(samples /opt/app 0x205 | hpc-overlay -S <(app) --json |
        jq -c 'select(.kind == "function") | [.name, .file, .line, .module, .address]')" \
        '["leaf","/src/a.c",20,"/opt/app","0x200"]'
}

@test "version 4.6 has line ranges, whole extents and inlined code without a call" {
    structure /opt/app 4.6 >old <<'EOF'
<F n="a.c"><P n="f" l="10-20" v="{[0x100-0x200)}">
<S l="11-12" v="{[0x100-0x110)}"/>
<A n="g" f="b.h" l="3-5" v="{}"><L l="4-5" v="{}"><S l="5-5" v="{[0x110-0x120)}"/></L></A>
</P></F>
EOF
    is "$(samples /opt/app 0x100 0x110 0x1ff | overlay -S old)" \
        "$(lines 'f = 1' 'f > +g > @4 > b.h:5 = 1' 'f > a.c:11 = 1')"
}

@test "a version before 4.6 is refused" {
    fails_with 1 'version 4.5 is not one of' hpc-overlay -S <(app /opt/app 4.5) <(samples /opt/app 0x1)
}

@test "a range that overlaps an earlier one is dropped whole" {
    structure /opt/app >s <<'EOF'
<F n="a.c">
<P n="first" l="1" v="{[0x110-0x111)}"><S l="1" v="{[0x110-0x120)}"/></P>
<P n="second" l="2" v="{[0x100-0x101)}"><S l="2" v="{[0x100-0x130) [0x140-0x150)}"/></P>
</F>
EOF
    is "$(samples /opt/app 0x100 0x110 0x140 | overlay -S s)" \
        "$(lines '0x100 = 1' 'first > a.c:1 = 1' 'second > a.c:2 = 1')"
}

@test "cost outside the structure stays, under its module and address" {
    merged '/opt/app+0x110 = 1' '/opt/app+0x145 = 2' '/lib/libx.so+0x1a = 4' |
        hpc-overlay --foreign -S <(app) --json >out
    is "$(total t <out)" 7
    is "$(jq -r 'select(.kind == "instruction" and .relation == "called") | .name' out)" \
        "$(lines app+0x145 libx.so+0x1a)"
}

@test "one file may describe several modules" {
    { one /opt/a f | sed '$d' && one /opt/b g | sed 1,2d; } >both
    is "$(merged '/opt/b+0x100 = 1' | overlay -S both)" 'g > a.c:1 = 1'
    is "$(merged '/opt/a+0x100 > /opt/b+0x100 = 1' | overlay -S both)" 'f > a.c:1 > g > a.c:1 = 1'
    is "$(cat warnings)" ""
    mkdir -p m/structs
    mv both m/structs/both.hpcstruct
    is "$(MEASUREMENTS=$PWD/m samples /opt/b 0x100 | overlay)" 'g > a.c:1 = 1'
    one /opt/b h >m/structs/later.hpcstruct
    is "$(MEASUREMENTS=$PWD/m samples /opt/b 0x100 | overlay -S m/structs/both.hpcstruct)" 'g > a.c:1 = 1'
}

@test "structs is found through the stream, -S goes before it, and --ignore-structs skips it" {
    mkdir -p m/structs
    one /opt/app found >m/structs/app.hpcstruct
    echo junk | tee m/structs/notes.txt >m/structs/._app.hpcstruct
    MEASUREMENTS=$PWD/m samples /opt/app 0x100 >in
    is "$(overlay in)" 'found > a.c:1 = 1'
    is "$(overlay in -S <(one /opt/app named))" 'named > a.c:1 = 1'
    is "$(overlay in --ignore-structs)" '0x100 = 1'
}

@test "each measurement has its own structure for a program that was rebuilt between them" {
    mkdir -p {a,b,c}/structs d
    one /opt/app before | tee a/structs/app.hpcstruct >c/structs/app.hpcstruct
    one /opt/app after >b/structs/app.hpcstruct
    path='/opt/app+0x110 > /opt/app+0x100'
    MEASUREMENTS=$(lines "$PWD"/{a,b,c,d}) merged "$path = 1" '' "$path = 2" '' "$path = 4" '' \
        "$path = 8" | from b a c d >in
    is "$(overlay in)" \
        "$(lines 'after > a.c:1 > after > a.c:1 = 1' 'before > a.c:1 > before > a.c:1 = 14')"
    is "$(overlay in -S <(one /opt/app named))" 'named > a.c:1 > named > a.c:1 = 15'
}

@test "measurements that are read together have the paths that each has alone" {
    for name in serial-2024 threads-2024 mpi-2024; do
        hpc-read --group $name "$DATA/$name"
    done | hpc-merge | hpc-overlay --foreign --json >together
    for name in serial-2024 threads-2024 mpi-2024; do
        overlaid $name | hpc-cat --json >alone
        metric=$(jq -rn 'first(inputs | select(.type == "metric").name)' alone)
        is "$(call_paths "$name.$metric" <together)" "$(call_paths "$metric" <alone)"
    done
}

@test "a measurement directory that has moved gives the same result" {
    cp -r "$DATA/serial-2024" "./-moved 'here' é"
    hpc-read "./-moved 'here' é" | hpc-merge | overlay --foreign >moved
    is "$(cat moved)" "$(overlaid serial-2024 | hpc-cat --json | call_paths)"
    contains "$(cat moved)" 'main thread > main > serial.c:'
}

@test "a file inside the measurement matches whichever directory it was in" {
    is "$(samples /old/m/gpubins/ab.gpubin 0x100 | overlay -S <(one /new/m/gpubins/ab.gpubin k))" \
        'k > a.c:1 = 1'
}

@test "a relative module name matches by its end, unless two files would" {
    is "$(samples /opt/bin/app 0x100 | overlay -S <(one ./app f))" 'f > a.c:1 = 1'
    is "$(samples /opt/myapp 0x100 | overlay -S <(one app f))" '0x100 = 1'
    is "$(samples app 0x100 | overlay -S <(one /a/app f) -S <(one /b/app g))" '0x100 = 1'
}

@test "a named file that matches no sampled module gets a warning that names -R" {
    app /elsewhere/app >s
    is "$(samples /opt/app 0x100 | overlay --foreign -S s)" '0x100 = 1'
    is "$(cat warnings)" "hpc-overlay: warning: s describes /elsewhere/app, which matches no sampled \
module; if that has moved, give -R OLD=NEW"
}

@test "-R replaces whole components of module and source paths" {
    samples /opt/app 0x200 | hpc-overlay --json -S <(app /home/me/app) -R /op=/no -R /opt=/home/me \
        -R '/*/a.c=/new\=/a.c' >out
    is "$(jq -c 'select(.kind == "function") | [.name, .module, .file]' out)" \
        '["leaf","/home/me/app","/new=/a.c"]'
    fails_with 2 'a replacement is OLD=NEW' hpc-overlay -R /opt
}

@test "-I finds sources by the end of their path, and DIR/+ looks below" {
    mkdir -p flat deep/x/src deep/other
    touch flat/a.c deep/x/src/a.c deep/other/a.c
    file_with() {
        samples /opt/app 0x200 | hpc-overlay --json -S <(app) "$@" |
            jq -r 'select(.kind == "function").file'
    }
    is "$(file_with -I flat)" "$(pwd -P)/flat/a.c"
    is "$(file_with -I deep)" /src/a.c
    is "$(file_with -I deep/+)" "$(pwd -P)/deep/x/src/a.c"
    fails_with 1 'absent: No such file' hpc-overlay -I absent
}

@test "procedures of the measuring library become entries and placeholders" {
    structure /lib/libhpcrun.so >s <<'EOF'
<F n="x">
<P n="monitor_main [libmonitor.so]" l="0" v="{[0x10-0x11)}"><S l="0" v="{[0x10-0x20)}"/></P>
<P n="monitor_begin_thread" l="0" v="{[0x20-0x21)}"><S l="0" v="{[0x20-0x30)}"/></P>
<P n="ompt_idle_state" l="0" v="{[0x30-0x31)}"><S l="0" v="{[0x30-0x40)}"/></P>
<P n="gpu_op_kernel" l="0" v="{[0x40-0x41)}"><S l="0" v="{[0x40-0x50)}"/></P>
</F>
EOF
    is "$(merged '/lib/libhpcrun.so+0x10 > /lib/libhpcrun.so+0x40 = 1' \
        '/lib/libhpcrun.so+0x20 > /lib/libhpcrun.so+0x30 = 2' | overlay -S s)" \
        "$(lines 'application thread > <omp idle> = 2' 'main thread > <gpu kernel> = 1')"
}

@test "a variable gets the name of its V, and any other is the unknown variable" {
    echo '<F n="?"><V n="table" v="{[0x4000-0x4100)}"/></F>' | structure /opt/app 4.7 >s
    is "$(merged '&/opt/app+0x4000 = 1' '&/opt/app+0x40ff = 2' '&/opt/app+0x4100 = 4' \
        '&/opt/app+0x5000 = 8' | overlay -S s)" "$(lines '<unknown variable> = 12' 'table = 3')"
}

@test "functions that come with their names pass through" {
    is "$(merged 'main() > f() = 3' | overlay)" 'main > f = 3'
}

@test "a stream that is not merged gives the same bytes as after hpc-merge" {
    hpc-read "$EXAMPLE" -o unmerged
    hpc-merge unmerged | hpc-overlay --foreign >expected
    hpc-overlay --foreign unmerged | cmp - expected
}

@test "a stream that is overlaid is refused" {
    overlaid serial-2024 >finished
    fails_with 1 hpc-overlay hpc-overlay finished
}

@test "the number of threads changes no byte, and totals are kept" {
    hpc-read "$EXAMPLE" | hpc-merge >in
    hpc-overlay --foreign -j 1 in >one
    hpc-overlay --foreign -j 4 in | cmp - one
    is "$(hpc-cat --check one | grep ^total)" "$(hpc-cat --check in | grep ^total)"
}

@test "a chain 100,000 deep and loops nested 100,000 deep are overlaid" {
    { printf '/opt/app+0x144 > %.0s' {1..100000} && echo '/opt/app+0x200 = 1'; } |
        "$ROOT/tests/lib/instructions_to_stream.py" | hpc-overlay -S <(app) >out
    contains "$(hpc-cat --check out)" $'contexts\t300003'
    { echo '<P n="f" v="{[0x1-0x2)}">' && printf '<L l="1">%.0s' {1..100000} &&
        echo '<S l="1" v="{[0x1-0x2)}"/>' && printf '</L>%.0s' {1..100000} && echo '</P>'; } |
        structure /opt/app >s
    contains "$(samples /opt/app 0x1 | hpc-overlay -S s | hpc-cat --check)" $'contexts\t100003'
}

@test "300 structure files need few descriptors" {
    mkdir -p m/structs
    text=$(one /lib/MODULE f)
    for i in {1..300}; do
        echo "${text/MODULE/$i}" >"m/structs/$i.hpcstruct"
        echo "/lib/$i+0x100 = 1"
    done | MEASUREMENTS=$PWD/m "$ROOT/tests/lib/instructions_to_stream.py" >in
    is "$(ulimit -n 32 && overlay in)" 'f > a.c:1 = 300'
}
