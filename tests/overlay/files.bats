#!/usr/bin/env bats
# Structure files as they are really saved, and damaged ones: both small files, which are parsed
# whole, and those large enough to be skimmed.

load ../lib/helpers
load ../lib/overlay

# procedures COUNT: f1 at 0x100, f2 at 0x200 and so on, each with a loop. Some share code.
procedures() {
    awk -v count="$1" 'BEGIN {
        print "<F i=\"2\" n=\"a.c\">"
        for (i = 1; i <= count; i++) {
            at = i * 256
            printf "<P n=\"f%d\" l=\"%d\" v=\"{[0x%x-0x%x)}\">\n", i, i, at, at + 1
            printf "<L l=\"2\" v=\"{[0x%x-0x%x)}\">\n", at, at + 1
            printf "<S l=\"3\" v=\"{[0x%x-0x%x)}\"/>\n</L>\n", at, at + 64
            shared = (i * 7919 % count + 1) * 256 + 32 * (i % 4)
            printf "<S l=\"4\" v=\"{[0x%x-0x%x)}\"/>\n</P>\n", shared, shared + 48
        }
        print "</F>" }' | structure /opt/app
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    procedures 300 >small
    procedures 1000 >large
    # shellcheck disable=SC2046 # one word for each address
    samples /opt/app $(printf '%#x ' $(seq 256 40 1100) $(seq 1300 256 77000) $(seq 1101 1999 257000)) |
        hpc-cat >in
}

setup() {
    prepare_test
    cp "$BATS_FILE_TMPDIR"/* .
}

# same_after COMMAND...: both files give the same result after that filter.
same_after() {
    for size in small large; do
        "$@" <$size >changed
        run ! cmp -s $size changed
        hpc-overlay -S changed in | cmp - <(hpc-overlay -S $size in)
    done
}

# refused MESSAGE SED_SCRIPT: both files are refused after that edit.
refused() {
    for size in small large; do
        sed "$2" $size >changed
        fails_with 1 "changed: $1" hpc-overlay -S changed in -o out
        [ ! -e out ]
    done
}

@test "a skimmed file gives what a whole parse does, which a comment forces" {
    [ "$(wc -c <small)" -lt 65536 ]
    [ "$(wc -c <large)" -gt 65536 ]
    contains "$(overlay -S large in)" 'f1 > @2 > a.c:3 = '
    same_after sed '4a<!-- <P n="decoy"> -->'
}

@test "CRLF, blank lines, no line ends and a byte order mark change nothing" {
    same_after sed 's/$/\r/'
    same_after sed 's/^/\n  \n/'
    same_after tr -d '\n'
    same_after sed '1s/^/\xef\xbb\xbf/'
    same_after sed '1s/^/\xef\xbb\xbf\r\n/'
}

@test "the order of attributes, quotes, end tags and references change nothing" {
    same_after sed -E 's/ (l="[^"]*") (v="[^"]*")/ \2\n\t\1/'
    same_after tr '"' "'"
    same_after sed 's/="/ = "/g; s|/>| ></S >|; s|</P>|</P\n>|'
    same_after sed -E 's/(<S .*)\[/\1\&#91;/'
    same_after sed -E 's/(<S [^}]*)\}/\1 \&#91;0x1-0x1)}/'
}

@test "UTF-16 is refused by name" {
    for size in small large; do
        { printf '\xff\xfe' && iconv -t UTF-16LE $size; } >wide
        fails_with 1 'wide: the text is UTF-16' hpc-overlay -S wide in
    done
}

@test "any bytes in a name stay, as valid text" {
    for size in small large; do
        LC_ALL=C sed 's/"f1"/"a\xff\x01\&lt;\xc3\xa9>{\/>"/' $size >odd
        contains "$(overlay -S odd in)" 'a\xff\x01<é>{/> > @2'
    done
}

@test "a module whose path is not UTF-8 finds its structure" {
    LC_ALL=C sed 's|/opt/app|/opt/\xe9|' small >odd
    is "$(samples '/opt/\xe9' 0x100 | overlay -S odd)" 'f1 > @2 > a.c:3 = 1'
}

@test "a file cut at any byte is an error" {
    cut_at() {
        head -c "$2" "$1" >short
        fails_with 1 'hpc-overlay: short: ' hpc-overlay -S short in -o out
    }
    procedures 1 >tiny
    for ((size = 0; size < $(wc -c <tiny) - 1; size++)); do
        cut_at tiny $size
    done
    whole=$(wc -c <large)
    for ((size = whole - 110; size < whole - 1; size++)); do
        cut_at large $size
    done
    [ ! -e out ]
}

@test "an empty or cut file in structs gets a warning, and its module has no structure" {
    mkdir -p m/structs
    MEASUREMENTS=$PWD/m samples /opt/app 0x100 >in
    for size in 0 30 300 100000; do
        head -c $size large >m/structs/app.hpcstruct
        is "$(overlay --foreign in)" '0x100 = 1'
        contains "$(cat warnings)" 'app.hpcstruct: '
        contains "$(cat warnings)" 'it is not used'
        is "$(wc -l <warnings)" 1
    done
    cp small m/structs/other.hpcstruct
    is "$(overlay --foreign in)" 'f1 > @2 > a.c:3 = 1'
}

@test "measurements with equal structure files share one mapping" {
    (ulimit -v 300000 && hpc-overlay -V) || skip "a sanitizer needs more address space"
    printf '%10000000s' '' >>large
    mkdir -p m{1..60}/structs
    for directory in m*/structs; do
        ln large "$directory/app.hpcstruct"
    done
    MEASUREMENTS=$(lines "$PWD"/m{1..60}) samples /opt/app 0x100 >in
    is "$(ulimit -v 300000 && overlay -j 1 --foreign in)" 'f1 > @2 > a.c:3 = 1'
}

@test "a fault is reported with its line" {
    refused "line 7: 'x' is not a line number" '7s/l="3"/l="x"/'
    refused "line 7: '{[0x100-)}' is not a set of addresses" '7s/0x140//'
    refused 'line 6: unknown element Q' '6s/<L /<Q /'
    refused 'line 8: not well-formed XML' '8s/L/A/'
    refused 'line 9: not well-formed XML' '8s/L/A/; 1s/^/\n/'
    refused 'line 5: S outside a procedure' '5s/^/<S l="1" v="{}"\/>/'
    refused 'line 2: not a structure file' 's/HPCToolkitStructure/HPCToolkitExperiment/'
}

@test "a file that is absent or a directory is an error" {
    fails_with 1 'absent: No such file' hpc-overlay -S absent in
    fails_with 1 '.: Is a directory' hpc-overlay -S . in
}

@test "a file too large to stay in memory gives the same result, and the line of a fault" {
    { cat large && head -c 5000000 /dev/zero | tr '\0' ' '; } >huge
    hpc-overlay -S huge in | cmp - <(hpc-overlay -S large in)
    line=$(grep -n '<P n="f5"' huge | cut -d : -f 1)
    sed -i "${line}s/l=\"5\"/l=\"five\"/" huge
    fails_with 1 "huge: line $line: 'five' is not a line number" hpc-overlay -S huge in -o out
}
