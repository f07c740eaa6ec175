#!/usr/bin/env bats
# The folders of common/ are those of hpc-filters(7), and includes point down its list.

load ../lib/helpers

# "FOLDER LEVEL" for each folder in the manual's layout, from the top.
levels() {
    awk '/^\.It Pa common\// { level++; gsub(/common\/|,/, ""); for (i = 3; i <= NF; i++) print $i, level }' \
        "$ROOT/man/hpc-filters.7"
}

# upward_includes DIRECTORY: the includes in it that point up, and two folders that include each other.
upward_includes() {
    levels >level.list
    (cd "$1" && grep -r --include='*.[ch]' '^#include "' .) | awk -F '[/" ]' '
        NR == FNR { level[$1] = $2; next }
        { from = $2; to = $0; sub(/.*#include "/, "", to); sub(/\/.*/, "", to) }
        from == to { next }
        level[to] < level[from] || (to, from) in seen { print }
        { seen[from, to] }' level.list -
}

@test "common/ has the folders that the manual lists" {
    is "$(ls "$ROOT/common")" "$(levels | cut -d ' ' -f 1 | sort)"
}

@test "no include points up or round" {
    is "$(upward_includes "$ROOT/common")" ""
}

@test "an include that points up is found" {
    mkdir -p tree/cct
    echo '#include "base/bytes.h"' >tree/cct/down.c
    echo '#include "stream/reader.h"' >tree/cct/up.c
    is "$(upward_includes tree)" './cct/up.c:#include "stream/reader.h"'
}

@test "no two source files have one name, and no struct tag has two meanings" {
    is "$(find "$ROOT/common" "$ROOT/tools" -name '*.c' -printf '%f\n' | sort | uniq -d)" ""
    is "$(grep -rhoE --include='*.[ch]' '^struct \w+ \{' "$ROOT/common" "$ROOT/tools" | sort | uniq -d)" ""
}
