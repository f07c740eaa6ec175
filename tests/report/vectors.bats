#!/usr/bin/env bats
# What a loop's instructions say: its share of vectors, its slow operations, and its copies.

load ../lib/helpers
load ../lib/overlay
load ../code/helpers

SOURCES=$BATS_TEST_DIRNAME/../overlay/programs
export METRIC='CPUTIME (sec)'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local options=(-g -ffp-contract=off -shared -fPIC "$SOURCES/copies.c")
    compile x86_64 gcc -O3 -mavx2 -o avx2 "${options[@]}"
    compile x86_64 gcc -O3 -o sse "${options[@]}"
    compile x86_64 gcc -O1 -o scalar "${options[@]}"
    compile aarch64 gcc -O3 -o neon "${options[@]}"
    compile aarch64 gcc -O3 -march=armv8.2-a+sve -o sve "${options[@]}"
}

setup() {
    prepare_test
    cp "$BATS_FILE_TMPDIR"/* .
}

# at BINARY FUNCTION PATTERN [next|looped]: a step for merged(), at the first instruction that
# matches, at the one after it, or at the first whose block ends in a branch back to itself.
at() {
    local architecture=x86_64
    [[ $1 != neon && $1 != sve ]] || architecture=aarch64
    "$architecture-linux-gnu-objdump" -d --no-show-raw-insn --disassemble="$2" "$1" |
        awk -v binary="$PWD/$1" -v pattern="$3" -v which="${4-first}" -v blocks=1 '
            { sub(":", "", $1); block[$1] = blocks }
            address && which == "next" { address = $1; exit }
            $0 ~ pattern { address = $1; if (which == "first") exit }
            $2 ~ /^(j|b$|b\.|ret)/ && address && block[address] == blocks && $3 in block && block[$3] == blocks { exit }
            $2 ~ /^(j|b$|b\.|ret)/ { blocks++ }
            END { print binary "+0x" address }'
}

# measure LINE...: makes the stream "run".
measure() {
    merged "$@" | hpc-overlay >run
}

# rows BY FIELDS: those fields of each row of "run" that has a cost of its own.
rows() {
    hpc-report --by "$1" --json run | jq -r ".rows[] | select(.exclusive > 0) | [$2]
        | map(if type == \"number\" then round else . // \"-\" end) | join(\" \")"
}

findings() {
    hpc-report --json run | jq -r '.findings[] | "\(.rule) \(.function):\(.line) \(.percent | round) \(.command)"'
}

@test "a loop has the share and the width of its vectors" {
    for case in 'avx2 vmulpd 100 256' 'sse mulpd 100 128' 'scalar mulsd 0 -' 'neon fmul.v 100 128' 'sve fmul.z 100 -'; do
        read -r binary pattern expected <<<"$case"
        measure "$(at "$binary" overlap "$pattern") = 1"
        is "$(rows loop '.line, .vector_percent, .vector_bits')" "5 $expected"
        is "$(rows function '.name, .vector_percent, .vector_bits')" "overlap $expected"
        is "$(findings)" ''
    done
    contains "$(hpc-report run)" '100% SVE'
}

@test "a sample counts for its whole block, and blocks by their cost per instruction" {
    measure "$(at sse overlap 'movupd') = 3"
    is "$(rows loop .vector_percent)" 100
    # Both copies have one multiplication in as many instructions.
    measure "$(at sse overlap mulpd) = 3" "$(at sse overlap mulsd looped) = 1"
    is "$(rows loop '.vector_percent, .vector_kind')" '75 '
    is "$(hpc-report --by loop --csv run | python3 -c 'import csv, sys
print(next(csv.DictReader(sys.stdin))["vector_percent"])')" 75
}

@test "the summary has the share of all computation" {
    measure "$(at sse overlap mulpd) = 3" "$(at sse overlap mulsd looped) = 1"
    contains "$(hpc-report run)" 'Vectors: 75% of the floating-point time, mostly of 128 bits'
    is "$(hpc-report --json run | jq -c '[.vector_percent, .vector_bits]')" '[75,128]'
}

@test "a vectorised loop that runs its scalar copy is a finding" {
    for case in 'avx2 vmulsd' 'sse mulsd' 'neon fmul.d'; do
        measure "$(at "${case% *}" overlap "${case#* }" looped) = 1"
        is "$(rows loop '.line, .vector_percent, .vector_kind')" '5 0 scalar copy'
        is "$(findings)" 'scalar-copy overlap:5 100 hpc-report --by loop'
    done
    contains "$(hpc-report run)" '! overlap (copies.c:5) has vector code but runs its scalar copy'
}

@test "so is one that runs only its last trips, which lie in no loop" {
    measure "$(at avx2 divide vdivsd) = 1"
    is "$(rows function '.name, .vector_kind')" 'divide scalar copy'
    is "$(findings)" 'scalar-copy divide:23 100 hpc-report --by function'
}

@test "so is one whose samples all fall into the tests around it" {
    measure "$(at avx2 divide 'test|cmp') = 1"
    is "$(rows function '.name, .vector_kind')" 'divide short trips'
    is "$(findings)" 'short-trips divide:22 100 hpc-report --by function'
    measure "$(at avx2 divide 'test|cmp') = 1" "$(at avx2 divide vdivpd) = 1"
    is "$(findings)" ''
}

@test "so is a sum that is added up in order" {
    for case in 'avx2 vmulpd 20' 'sse mulpd 33' 'sve fadda 50'; do
        read -r binary pattern percent <<<"$case"
        measure "$(at "$binary" sum "$pattern") = 1"
        is "$(rows loop '.vector_percent, .vector_kind')" "$percent ordered sum"
        is "$(findings)" 'ordered-sum sum:11 100 hpc-report --by loop'
    done
}

@test "a scalar loop is no finding, even beside a vector loop; nor is a cheap scalar copy" {
    measure "$(at avx2 recur vmulsd) = 1" "$(at avx2 neighbours vmulsd looped) = 1"
    is "$(rows loop '.vector_percent, .vector_kind')" "$(lines '0 ' '0 ')"
    is "$(findings)" ''
    measure "$(at avx2 recur vmulsd) = 97" "$(at avx2 overlap vmulsd looped) = 3"
    is "$(findings)" ''
}

@test "a loop on vectors of integers says so" {
    for case in 'avx2 vpaddd 256' 'neon add.v 128'; do
        read -r binary pattern bits <<<"$case"
        measure "$(at "$binary" count "$pattern") = 1"
        is "$(rows loop '.vector_percent, .vector_bits, .vector_kind')" "- $bits integer"
        contains "$(hpc-report --by loop run)" "int ${bits}b"
    done
}

@test "the cost behind a division, and that of calls, is named" {
    measure "$(at avx2 divide vdivpd next) = 4" "$(at avx2 divide 'cmp.*%r.*,%r') = 1"
    is "$(rows loop '.line, .division_percent')" '22 80'
    contains "$(hpc-report --by loop run)" '80% division'
    measure "$(at sse call mulsd) = 1" "$PWD/sse+$(calls_of x86_64 sse exp) > exp() = 9"
    is "$(rows loop '.line, .call_percent')" '32 90'
    contains "$(hpc-report --by loop run)" '90% calls'
}

@test "a stored stream needs no binary, in either encoding" {
    measure "$(at avx2 overlap vmulsd looped) = 1"
    expected=$(hpc-report --json run)
    contains "$expected" scalar-copy
    rm avx2
    is "$(hpc-report --json run)" "$expected"
    is "$(hpc-filter --json run | hpc-report --json)" "$expected"
}

@test "a structure file gives the lines that tell the copies" {
    vector=$(at sse overlap mulpd) scalar=$(at sse overlap mulsd looped) entry=$(address_of sse overlap)
    printf '<F n="a.c"><P n="overlap" l="1" v="{[%#x-%#x)}"><L f="a.c" l="70" v="{[%#x-%#x)}">
        <S l="71" v="{[%#x-%#x) [%#x-%#x)}"/></L></P></F>' "$entry" $((entry + 1)) "$entry" $((entry + 1)) \
        "${vector##*+}" $((${vector##*+} + 4)) "${scalar##*+}" $((${scalar##*+} + 4)) | structure "$PWD/sse" >file
    merged "$scalar = 1" | hpc-overlay -S file >run
    is "$(findings)" 'scalar-copy overlap:70 100 hpc-report --by loop'
}

@test "the figures are absent where the binary is, and for a metric that is no time" {
    step=$(at avx2 overlap vmulpd)
    METRIC=PAPI_L2_DCM measure "$step = 1"
    is "$(rows function .vector_percent)" -
    measure "$step = 1" '/gone/libm.so+0x100 = 1'
    is "$(hpc-report --json run | jq -c '[.vector_percent, (.functions | map(.vector_percent) | sort)]')" \
        '[null,[null,100]]'
    lacks "$(hpc-report run)" Vectors
}

@test "--asm tells the copies of a loop apart" {
    measure "$(at avx2 overlap vmulpd) = 1" "$(at avx2 overlap vmulsd looped) = 1"
    is "$(hpc-report --asm overlap --json run |
        jq -r '.rows[] | select(.exclusive) | "\(.loops) \(.copy) \(.copy_kind) \(.vector_bits)"')" \
        "$(lines '5 1 scalar null' '5 2 vector 256')"
    contains "$(hpc-report --asm overlap run)" '#2 vector 256b'
}

@test "hpc-diff shows that a loop lost or gained vectors" {
    merged "$(at avx2 overlap vmulpd) = 10" "$(at avx2 recur vmulsd) = 10" | hpc-overlay >a
    merged "$(at scalar overlap mulsd) = 30" "$(at scalar recur mulsd) = 11" | hpc-overlay >b
    is "$(hpc-diff --by loop --json a b |
        jq -r '.rows[] | "\(.line) \(.vector_percent_a) \(.vector_percent_b) \(.vector_change)."')" \
        "$(lines '5 100 0 100% 256b -> 0%.' '17 0 0 .')"
    contains "$(hpc-diff --by loop b a)" '0% -> 100% 256b'
}

@test "hpc-diff pairs a vectorised loop of Fortran with the loop that it was" {
    [[ $(uname -m) == x86_64 ]] || skip "there is no cross compiler for Fortran"
    gfortran -g -O1 -shared -fPIC -o before "$SOURCES/stencil.f90"
    gfortran -g -O3 -shared -fPIC -o after "$SOURCES/stencil.f90"
    merged "$(at before relax_ divsd) = 20" | hpc-overlay >a
    merged "$(at after relax_ divpd) = 10" | hpc-overlay >b
    is "$(hpc-diff --by loop --json a b |
        jq -r '.rows[] | select(.exclusive_change != 0) | "\(.exclusive_a) \(.exclusive_b) \(.vector_change)"')" \
        '20 10 0% -> 100% 128b'
}
