#!/usr/bin/env bats
# hpc-read: which files it reads, in what order, and what it does with bad ones.
# shellcheck disable=SC2154 # fails_with sets $message

load ../lib/helpers
load ../lib/read

# Twelve ranks of two programs, without leading zeros in their names. Rank r costs r + 1.
twelve_ranks() {
    write_profiles <<'EOF'
for rank in range(12):
    program = "my-app" if rank % 2 else "other"
    dense(f"m/{program}-{rank}-0-7f-1-0.hpcrun", Epoch([ROOT, Node(4, 2, 1, 16, [rank + 1])]),
          program=program, rank=rank)
EOF
}

@test "profiles come in numeric order of rank" {
    twelve_ranks
    is "$(hpc-read m | records profile .rank | xargs)" "0 1 2 3 4 5 6 7 8 9 10 11"
    cmp <(hpc-read m) <(hpc-read m/*)
}

@test "a file that is named twice is read once" {
    twelve_ranks
    is "$(hpc-read m ./m/ m/other-0-* | total T)" 78
}

@test "a pattern may match the traces too" {
    cmp <(hpc-read "$DATA/threads-2020") <(hpc-read "$DATA/threads-2020"/threads-*)
}

@test "-j changes no byte, whatever formats are mixed" {
    printf 'a;b 1\n' >stacks.folded
    local inputs=("$DATA"/{epochs-2020,threads-2020,serial-2019,mpi-2024,bytes-2024} stacks.folded)
    hpc-read -j 1 "${inputs[@]}" >one
    for jobs in 2 3 16; do
        hpc-read -j "$jobs" "${inputs[@]}" | cmp - one
    done
}

@test "--merge gives the stream that hpc-merge would" {
    printf 'a;b 1\na;c 2\n' >stacks.folded
    local inputs=("$DATA"/{epochs-2020,threads-2020,serial-2019,mpi-2024,bytes-2024} stacks.folded)
    hpc-read "${inputs[@]}" | hpc-merge --json >merged
    for jobs in 1 3; do
        hpc-read --merge -j "$jobs" "${inputs[@]}" | hpc-cat --json | cmp - merged
    done
}

@test "--list gives path, format, rank, thread, host, pid and program" {
    is "$(hpc-read --list "$DATA/serial-2020" | sed 's,.*/,,' | tr '\t' '|')" \
        "serial-000000-000-007f0100-25257-0.hpcrun|hpcrun 03.00|0|0|007f0100|25257|serial"
}

@test "--exe keeps the profiles of the programs named" {
    twelve_ranks
    is "$(hpc-read --exe my-app m | total T)" 42
    is "$(hpc-read --exe my-app --exe other m | total T)" 78
    fails_with 1 "--list shows the names" hpc-read --exe app m
}

@test "shards part the profiles, and may be empty" {
    twelve_ranks
    for shard in $(seq 0 19); do
        hpc-read --shard "$shard/20" m -o "$shard.cct"
    done
    is "$(hpc-merge ./*.cct | records profile .rank | sort -n | xargs)" "$(seq 0 11 | xargs)"
}

@test "a new file moves no other to another shard" {
    twelve_ranks
    hpc-read --list --shard 1/3 m >before
    [[ -s before ]]
    cp m/other-0-0-7f-1-0.hpcrun m/added.hpcrun
    hpc-read --list --shard 1/3 m | grep -v added.hpcrun | cmp - before
}

@test "a shard outside its count is bad usage" {
    for shard in 3/3 1 1/0 -1/2 a/b; do
        fails_with 2 "--shard takes I/N" hpc-read --shard "$shard" "$EXAMPLE"
    done
}

@test "--files-from takes a list with CRLF, a byte order mark and blank lines" {
    twelve_ranks
    printf '\xef\xbb\xbfm/other-0-0-7f-1-0.hpcrun\r\n\r\nm/other-2-0-7f-1-0.hpcrun' >list
    is "$(hpc-read --files-from list | total T)" 4
    is "$(find m -name 'my-*' | hpc-read --files-from - | total T)" 42
    echo m/absent >>list
    fails_with 1 "list: m/other-2-0-7f-1-0.hpcrunm/absent: No such file" hpc-read --files-from list
}

@test "--files-from drops blanks around a path, unless they are part of a name" {
    twelve_ranks
    is "$(printf ' m/other-2-0-7f-1-0.hpcrun \t\r\n \n' | hpc-read --files-from - --names)" \
        "$(pwd -P)/m/other-2-0-7f-1-0.hpcrun"
    mkdir 'm '
    cp m/other-0-0-7f-1-0.hpcrun 'm '
    is "$(printf 'm \r\n' | hpc-read --files-from - --names)" "$(pwd -P)/m /other-0-0-7f-1-0.hpcrun"
}

@test "--group prefixes metrics and the operands of their formulas" {
    for group in old new; do
        hpc-read --group "$group" "$DATA/bytes-2020"
    done | hpc-merge | hpc-overlay --foreign | hpc-summarize >both.cct
    is "$(inclusive root 'old.Bytes Allocated' <both.cct)" 4633
    is "$(inclusive root 'new.Bytes Leaked' <both.cct)" $((4633 - 3173))
    fails_with 2 "--group needs a name" hpc-read --group '' "$EXAMPLE"
}

@test "every damaged or empty file is named, and no output is left" {
    twelve_ranks
    : >m/other-2-0-7f-1-0.hpcrun
    truncate -s -1 m/my-app-9-0-7f-1-0.hpcrun
    fails_with 1 "2 of 12 files cannot be read; --skip-damaged" hpc-read m -o out.cct
    contains "$message" "other-2-0-7f-1-0.hpcrun: the file is empty"
    contains "$message" "my-app-9-0-7f-1-0.hpcrun: cut short"
    [[ ! -e out.cct ]]
    fails_with 1 "cannot be read" hpc-read m
    mv failed.out partial.cct
    fails_with 1 "cut short" hpc-merge partial.cct
}

@test "--skip-damaged warns and gives the rest" {
    twelve_ranks
    : >m/other-2-0-7f-1-0.hpcrun
    is "$(hpc-read --skip-damaged m 2>warnings | total T)" 75
    contains "$(cat warnings)" "skipped $(realpath m)/other-2-0-7f-1-0.hpcrun"
    fails_with 1 "no profile is left" hpc-read --skip-damaged m/other-2-0-7f-1-0.hpcrun
}

@test "stray files in a directory are passed over" {
    twelve_ranks
    mkdir m/structs m/MULTI__nothing
    for stray in ._other-0-0-7f-1-0.hpcrun .DS_Store app.log app.hpcrun.tmp profile.txt \
        profile.0.0.0~ MULTI__file app.folded; do
        echo junk >"m/$stray"
    done
    is "$(hpc-read m | total T)" 78
}

@test "paths may hold blanks, quotes, a leading dash and any bytes" {
    local odd=$'-a \'b\' "c" \xc3\xa9 \xff \\x41'
    cp -r "$DATA/serial-2020" "./$odd"
    LC_ALL=C hpc-read --json -- "$odd" | hpc-merge | hpc-overlay --foreign |
        hpc-trace-rewrite -d db -f hpctrace -o out.cct
    is "$(total 'CPUTIME (sec)' <out.cct)" "$(hpc-read "$DATA/serial-2020" | total 'CPUTIME (sec)')"
    [[ -s db/serial-000000-000-007f0100-25257-0.hpctrace ]]
}

@test "a profile is read from standard input or a pipe" {
    twelve_ranks
    is "$(hpc-read - <m/other-4-0-7f-1-0.hpcrun | total T)" 5
    is "$(hpc-read <(cat m/other-4-0-7f-1-0.hpcrun) | total T)" 5
}

@test "hundreds of files need only a few descriptors" {
    write_profiles <<'EOF'
for rank in range(300):
    dense(f"m/app-{rank}-0-7f-1-0.hpcrun", Epoch([ROOT, Node(4, 2, 1, 16, [1])]), rank=rank)
EOF
    (ulimit -n 32 && hpc-read -j 64 m -o out.cct)
    is "$(total T <out.cct)" 300
}

@test "what is no profile is refused with its name and the cause" {
    mkdir empty
    echo hello >text
    printf 'PERFILE2' >perf.data
    printf '\xff\xfea\0 \x001\0' >wide.folded
    fails_with 2 "name a measurement directory" hpc-read
    fails_with 1 "absent: No such file" hpc-read absent
    fails_with 1 "empty: no profiles in this directory" hpc-read empty
    fails_with 1 "text: not a profile in any known format" hpc-read text
    fails_with 1 "standard input: its header is damaged or cut short" hpc-read - <perf.data
    fails_with 1 "wide.folded: this is UTF-16" hpc-read wide.folded
}

@test "a full disk is an error" {
    fails_with 1 "No space left" hpc-read "$EXAMPLE" -o /dev/full
}
