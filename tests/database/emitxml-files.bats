# hpc-emitxml: names, source files, bad input and failed output.

load ../lib/helpers
load ../lib/paths
load ../lib/emitxml

# in_file PATH: a stream with one function from that source file.
in_file() {
    records "$(context 1 0 function "\"name\":\"f\",\"file\":\"$1\"")" "$(profile 1)" \
        "$(value 1 1 1)" | hpc-summarize
}

@test "names stay text whatever bytes they hold" {
    records '{"type":"metric","name":"<m>","description":"a & \"b\""}' \
        "$(context 1 0 function '"name":"operator<<\t\n&\"é\u0001","module":"]]>"')" \
        "$(profile 1)" "$(value 1 1 1)" | emit --title $'<\xff>' --metric-db
    is "$(attribute //Procedure/@n)" $'operator<<\t\n&"é\\x01'
    is "$(attribute //Header/@n) $(attribute //LoadModule/@n)" '<\xff> ]]>'
    contains "$(attribute '//Metric[3]/@md')" 'a & "b"'
}

@test "a source file is copied under its real path" {
    mkdir -p 'my code/sub'
    echo text >'my code/-é.c'
    ln -s 'my code/sub' link
    in_file "$PWD/link/../-é.c" | hpc-emitxml -d 'a/new db'
    mv 'a/new db' db
    is "$(attribute //File/@n)" "./src$(pwd -P)/my code/-é.c"
    is "$(cat "db/$(attribute //File/@n)")" text
}

@test "missing, irregular and invented files keep their names" {
    mkfifo pipe
    touch '[libc.so]' '<unknown file>'
    for name in gone.c pipe . '[libc.so]' '<unknown file>'; do
        in_file "$name" | hpc-emitxml -d db
        is "$(attribute //File/@n) $(ls db)" "$name experiment.xml"
    done
}

@test "--no-source and standard output copy nothing" {
    touch a.c
    in_file a.c | hpc-emitxml -d db --no-source
    in_file a.c | hpc-emitxml | cmp - db/experiment.xml
    is "$(attribute //File/@n) $(ls db)" 'a.c experiment.xml'
}

@test "a link inside the database leads no copy out of it" {
    mkdir -p outside db "other/src$(pwd -P)"
    echo text >a.c
    echo mine >kept
    ln -s ../outside db/src
    ln -s "$PWD/kept" "other/src$(pwd -P)/a.c"
    in_file a.c >in
    fails_with 1 'db/src: a link' hpc-emitxml -d db in
    fails_with 1 'a.c: a link' hpc-emitxml -d other in
    is "$(ls -A outside)$(ls -A db) $(cat kept)" 'src mine'
}

@test "an empty stream gives an empty database" {
    records | emit -M stats -M thread --metric-db
    is "$(tree)" root
}

@test "a stream from the wrong stage is refused" {
    overlaid serial-2024 >in
    fails_with 1 hpc-summarize hpc-emitxml in
    hpc-summarize in | hpc-trace-rewrite -d new -f tracedb >rewritten
    fails_with 1 trace.db hpc-emitxml rewritten
}

@test "a cut stream leaves the earlier database as it was" {
    overlaid bytes-2020 | hpc-summarize >in
    hpc-emitxml -d db --metric-db in
    cp -r db before
    head -c -10 in >part
    fails_with 1 part hpc-emitxml -d db --metric-db part
    diff -r before db
    fails_with 1 part hpc-emitxml part
    [[ ! -s failed.out ]]
}

@test "failed output leaves no experiment.xml" {
    overlaid mpi-2020 | hpc-summarize >in
    fails_with 1 'No space' sh -c 'hpc-emitxml in >/dev/full'
    fails_with 1 'too large' bash -c 'ulimit -f 16 && hpc-emitxml -d db -M stats in'
    is "$(find db -maxdepth 1 -type f)" ''
}

@test "bad options are bad usage" {
    fails_with 2 "not 'mean'" hpc-emitxml -M mean
    fails_with 2 'needs -d' hpc-emitxml --metric-db
    fails_with 2 'from 0 to 100' hpc-emitxml --prune 101
}
