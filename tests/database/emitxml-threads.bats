# hpc-emitxml: groups, columns per thread and *.metric-db files.

load ../lib/helpers
load ../lib/paths
load ../lib/emitxml

@test "-M thread gives each profile a raw column of own costs" {
    stream_of '0.0 t f/:1 1' '0.0 t f/:1/g/:2 2' '1.3 t f/:1 4' | emit -M thread
    is "$(xml columns db | xargs) $(attribute //Metric/@v)" 't.[0,0] t.[1,3] raw'
    is "$(tree 't.[0,0]' 't.[1,3]')" 'root 0 0, PF f 0 0, S 1 1 4, C 1 0 0, PF g 0 0, S 2 2 0'
}

@test "columns per thread are propagated beside sums, or when pruning" {
    stream_of '0.0 t f/:1 1' '0.0 t f/:1/g/:2 2' '0.1 t f/:1 97' | hpc-summarize >in
    hpc-emitxml -d db -M thread -M sum in
    contains "$(tree 't:Sum (I)' 't.[0,0] (I)' 't.[0,0] (E)')" 'PF f 100 3 1,'
    hpc-emitxml -d db -M thread --prune 10 in
    is "$(tree 't.[0,0] (I)')" 'root 3, PF f 3, S 1 1'
}

@test "formulas are evaluated for each thread" {
    stream_of '0.0 a f/:1 6' '0.0 b f/:2 2' '0.1 a f/:1 1' >in
    hpc-summarize --derive d=a-b in | hpc-emitxml -d db -M thread
    is "$(xml columns db | xargs)" 'a.[0,0] b.[0,0] d.[0,0] a.[0,1]'
    is "$(tree 'd.[0,0]')" 'root 0, PF f 0, S 1 6, S 2 -2'
    hpc-summarize --derive 'p=a*b' in | hpc-emitxml -d db -M thread
    is "$(tree 'p.[0,0] (I)')" 'root 12, PF f 12, S 1 0, S 2 0'
}

@test "return counts per thread stay on their frames" {
    overlaid retcnt-2020 | emit -M thread
    contains "$(tree 'RETCNT.[0,0] (E)')" 'PF inner 20,'
}

@test "repeated column names are made unique" {
    records "$(profile 1)" "$(profile 2)" "$(profile 3)" | emit -M thread
    is "$(xml columns db | xargs)" 't.[0,0] t.[0,0].1 t.[0,0].2'
}

@test "groups have statistics and files of their own" {
    { hpc-read --group 1 "$DATA/threads-2020" && hpc-read --group 2 "$DATA/retcnt-2020"; } |
        hpc-merge | hpc-overlay --foreign | emit -M stats --metric-db
    contains "$(tree {1,2}'.CPUTIME (sec):Mean:num-src (I)' '2.CPUTIME (sec):Mean (I)')" \
        'root 5 1 0.509356,'
    # Hatchet reads all files as one table, so they have the same columns and distinct ranks.
    is "$(xml check db)" ok
    is "$(xml grid db)" '2 ranks of 5 threads'
    [[ -f db/2.calls.0.0-000001-000-007f0100-20392-0.metric-db ]]
}

@test "a metric-db file has one profile's cost on every element" {
    stream_of '0.0 t f/:1 1' '0.0 t f/:1/g/:2 2' '0.1 t f/:1 4' |
        hpc-summarize --derive 'twice=2*t' | hpc-emitxml -d db --metric-db
    is "$(xml thread db 1.app-000000-000-00000000-0-0.metric-db 't (I)' 't (E)' 'twice (I)' | xargs)" \
        'root 3 0 6 PF f 3 1 6 S 1 1 1 2 C 1 2 0 4 PF g 2 2 4 S 2 2 2 4'
}

@test "long runs of zeros keep later rows in their place" {
    mapfile -t lines < <(seq -f '0.0 t f/:%g 1' 3000)
    stream_of "${lines[@]}" '0.1 t f/:1500 5' | emit --metric-db
    is "$(xml check db)" ok
}

@test "files are named after their profiles" {
    overlaid bytes-2020 | emit --metric-db
    is "$(cd db && echo *.metric-db)" "$(echo 1.bytes-000000-00{0..3}-007f0100-20512-0.metric-db)"
}

@test "processes that share a rank are numbered, under names that Hatchet parses" {
    records "$(profile 1 '"pid":7,"program":"a-000-b","host":"n-1.x","path":"/m/x.hpcrun"')" \
        "$(profile 2 '"pid":8')" "$(profile 3 '"pid":8')" | emit --metric-db 2>warnings
    is "$(cd db && echo *.metric-db)$(cat warnings)" "1.a_000_b-000000-000-n_1_x-7-0.metric-db \
1.profile.0.0-000001-000-00000000-8-0.metric-db 1.profile.0.0-000002-000-00000000-8-0.metric-db"
}

@test "a thread that some rank lacks gets a file of zeros, and the others keep their ranks" {
    stream_of {0.0,0.1,1.0,1.500}' t f 1' | emit --metric-db 2>warnings
    is "$(xml grid db) $(xml check db)$(cat warnings)" '2 ranks of 3 threads ok'
    is "$(cd db && echo *no_such_thread*)" \
        "$(echo 1.app-{000000-500,000001-001}-no_such_thread-0-0.metric-db)"
    is "$(hpc-read --list db | cut -f 3,4 | xargs)" '0 0 0 1 1 0 1 500'
}

@test "ranks far apart become one rank for each profile, and are read back as they were" {
    stream_of {0.0,0.1,900.0}' t f 1' | emit --metric-db 2>warnings
    is "$(cd db && printf '%s\n' *.metric-db | cut -d - -f 1-3 | LC_ALL=C sort | xargs)" \
        '1.app-000000-000 1.app.0.1-000001-000 1.app.900.0-000002-000'
    contains "$(cat warnings)" 'a rank of its own'
    is "$(hpc-read --list db | cut -f 3,4 | xargs)" '0 0 0 1 900 0'
}

@test "profiles of hpcprof's time that share a rank and a thread are numbered too" {
    same='"format":"hpcrun 03.00","path":"/m/a-000000-000-1-2-0.hpcrun"'
    records "$(profile 1 "$same")" "$(profile 2 "$same")" "$(profile 3 "$same")" |
        emit --metric-db
    is "$(xml grid db)" '3 ranks of 1 threads'
    [[ -f db/1.a-000000-000-1-2-0.metric-db ]]
}

@test "two runs in one stream have ranks of their own" {
    cp -r "$DATA/mpi-2020" again
    { hpc-read "$DATA/mpi-2020" && hpc-read again; } | hpc-merge | hpc-overlay --foreign |
        emit --metric-db
    is "$(xml grid db) $(xml check db)" '8 ranks of 3 threads ok'
}

@test "a ratio is not called a sum, but hpcrun's formulas keep hpcprof's names" {
    stream_of '0.0 a f/:1 6' '0.0 b f/:1 2' | hpc-summarize --derive r=a/b --derive d=a-b |
        hpc-emitxml -d db -M sum,stats
    is "$(xml columns db | grep '^[rd]' | xargs)" 'r (I) r (E) d:Sum (I) d:Sum (E)'
    contains "$(tree 'r (I)' 'a:Max (E)')" 'PF f 3 6,'
}

@test "an earlier database leaves no file that would be taken for this one's" {
    overlaid bytes-2020 | emit --metric-db
    touch db/experiment-1.mdb db/notes
    stream_of '0.0 t f 1' | emit --metric-db
    is "$(cd db && echo *)" '1.app-000000-000-00000000-0-0.metric-db experiment.xml notes'
}

@test "what needs profiles refuses a stream without them" {
    overlaid serial-2020 | hpc-summarize --drop-profiles >in
    fails_with 1 --drop-profiles hpc-emitxml -M thread in
    fails_with 1 --drop-profiles hpc-emitxml -d db --metric-db in
}
