#!/usr/bin/env bats
# hpc-read: the layouts and features of .hpcrun, and flat profiles.

load ../lib/helpers
load ../lib/read

app_structure() {
    structure /app >app.hpcstruct <<'EOF'
<P i="3" n="main" l="1" v="{[0x100-0x101)}"><S i="4" l="2" v="{[0x100-0x200)}"/></P>
<P i="5" n="solve" l="10" v="{[0x200-0x201)}"><S i="6" l="11" v="{[0x200-0x300)}"/></P>
<P i="7" n="DATACENTRIC" l="0" v="{[0x900-0x901)}"><S i="8" l="0" v="{[0x900-0x910)}"/></P>
<P i="9" n="DATACENTRIC_Static" l="0" v="{[0x910-0x911)}"><S i="10" l="0" v="{[0x910-0x920)}"/></P>
<P i="11" n="DATACENTRIC_Dynamic" l="0" v="{[0x920-0x921)}"><S i="12" l="0" v="{[0x920-0x930)}"/></P>
<P i="13" n="DATACENTRIC_MemoryAccess" l="0" v="{[0x930-0x931)}"><S i="14" l="0" v="{[0x930-0x940)}"/></P>
<V i="15" n="grid" ln="grid" v="{[0x4000-0x5000)}"/>
EOF
}

overlay() {
    app_structure
    hpc-read "$@" | hpc-merge | hpc-overlay -q --foreign -S app.hpcstruct
}

@test "every dense layout gives cost times period, and calls at the return address less one" {
    write_profiles <<'EOF'
nodes = [ROOT, Node(4, 2, 1, 0x111, [1]), Node(6, 4, 1, 0x220, [5, 0.25])]
for layout in LAYOUTS:
    dense(f"{layout}.hpcrun", Epoch(nodes, [Metric("T", 1000), Metric("R", 2, REAL)]), layout=layout)
EOF
    is "$(hpc-read --list ./*.hpcrun | wc -l)" 8
    for file in *.hpcrun; do
        are "$(hpc-read "$file" | costs T)" "app+0x110 > app+0x220 5000" "app+0x111 1000"
        is "$(hpc-read "$file" | total R)" 0.5
    done
}

@test "the sparse layout keeps its addresses, and names entries and placeholders" {
    write_profiles <<'EOF'
sparse("a.hpcrun", Epoch([
    SPARSE_ROOT, Node(4, 2, 0, code("| Main  ")), Node(6, 4, 1, 0x110),
    Node(8, 6, 0, code("GPUKernl"), [3]), Node(10, 2, 0, code("^Partial")), Node(12, 10, 1, 0x220, [4]),
], [Metric("T", 10)]))
EOF
    are "$(hpc-read a.hpcrun | costs T)" "main thread > app+0x110 > <gpu kernel> 30" \
        "partial call paths > app+0x220 40"
}

@test "a real measurement in each layout of 02.00 gives the same database" {
    for case in threads-2020 epochs-2020 bytes-2020; do
        hpc-prof -q --foreign -f xml -M stats --metric-db yes -o "$case" "$DATA/$case"
        for layout in A B D2 D4; do
            rm -rf m db && cp -r "$DATA/$case" m
            write_profiles <<<"reencode('m', '$layout')"
            is "$(hpc-read --list m | cut -f 2 | sort -u)" "hpcrun 02.00"
            hpc-prof -q --foreign -M stats --metric-db yes -o db m
            diff -r "$case" db
        done
    done
}

@test "epochs add up, with modules matched by name" {
    write_profiles <<'EOF'
dense("a.hpcrun", Epoch([ROOT, Node(4, 2, 1, 16, [1]), Node(6, 2, 2, 16, [2])], modules=["/app", "/lib"]),
      Epoch([Node(8, 0, 0, 0), Node(10, 8, 1, 16, [30])], modules=["/lib", "/app"]))
EOF
    are "$(hpc-read a.hpcrun | costs T)" "app+0x10 1" "lib+0x10 32"
    is "$(hpc-read a.hpcrun | records profile .id)" 1
}

@test "node ids may be large, and a parent's may exceed its child's" {
    write_profiles <<'EOF'
dense("a.hpcrun", Epoch([ROOT, Node(2**31 - 2, 2, 1, 17), Node(4, 2**31 - 2, 1, 32, [7])]))
EOF
    is "$(hpc-read a.hpcrun | costs T)" "app+0x10 > app+0x20 7"
}

@test "files of one run keep their own metrics and sample counts" {
    write_profiles <<'EOF'
tables = [[Metric("T", samples=5)], [Metric("T", samples=6)], [Metric("U"), Metric("T"), Metric("T")]]
for rank, table in enumerate(tables):
    dense(f"m/a-{rank}-0-0-0-0.hpcrun", Epoch([ROOT, Node(4, 2, 1, 16, [1, 10, 100])], table))
EOF
    are "$(hpc-read -j 1 m | records profile '[.metrics, .sampling[0].samples]')" \
        '[["T"],5]' '[["T"],6]' '[["U","T","T.1"],null]'
    is "$(hpc-read -j 1 m | total T)" 12
}

@test "cost outside every module stays, with one warning for a bad module id" {
    write_profiles <<'EOF'
for name in "ab":
    dense(f"m/{name}.hpcrun", Epoch([ROOT, Node(4, 2, 0, 1), Node(6, 4, 0, 0x7f00, [1]),
                                     Node(8, 2, 65534, 0x30, [2])]))
EOF
    are "$(hpc-read m 2>warnings | costs T)" "?+0x30 4" "partial call paths > ?+0x7f00 2"
    is "$(grep -c 'no module of the load map' warnings)" 1
}

@test "a \$n formula is evaluated at each node, before the period" {
    write_profiles <<'EOF'
metrics = [Metric("A", 10), Metric("B"), Metric("SUM", 2, formula="$0 + 2 * $1"),
           Metric("RATIO", format=REAL, formula="$0/$1"), Metric("KEPT", formula="min($4)")]
nodes = [ROOT, Node(4, 2, 1, 16, [3, 4, 0, 0, 9]), Node(6, 2, 1, 32, [5, 0, 0, 0.5])]
dense("a.hpcrun", Epoch(nodes, metrics), layout="B")
EOF
    are "$(hpc-read a.hpcrun | costs SUM)" "app+0x10 22" "app+0x20 10"
    are "$(hpc-read a.hpcrun | costs RATIO)" "app+0x10 0.75" "app+0x20 0.5"
    is "$(hpc-read a.hpcrun | total KEPT)" 9
}

@test "a #n formula is evaluated on the sums" {
    write_profiles <<'EOF'
metrics = [Metric("A"), Metric("B"), Metric("RATIO", formula="#0/#1")]
dense("a.hpcrun", Epoch([ROOT, Node(4, 2, 1, 0x110, [1, 1]), Node(6, 2, 1, 0x210, [5, 3])], metrics))
EOF
    is "$(overlay a.hpcrun | hpc-summarize | inclusive root RATIO)" 1.5
}

@test "the old packing of flags gives format and visibility" {
    write_profiles <<'EOF'
metrics = [Metric("SHOWN", 2, REAL, flags=pack("Q", 1 | REAL << 8 | 1 << 28 | 1 << 29)),
           Metric("HIDDEN", 2, flags=pack("Q", 1 | INTEGER << 8))]
dense("a.hpcrun", Epoch([ROOT, Node(4, 2, 1, 16, [1.25, 3])], metrics), layout="A")
EOF
    is "$(hpc-read a.hpcrun | records value .value | xargs)" "2.5 6"
    is "$(hpc-read a.hpcrun | records metric '.show // "shown"' | xargs)" "shown hidden"
}

# 100 faults in solve: 70 in the static grid, and 30 in a block that main allocates.
data_centric() {
    write_profiles <<EOF
metrics = [Metric("FAULTS", 10), Metric("Start", 10, ADDRESS, "min(\$1)"), Metric("Size")]
nodes = [
    ROOT, Node(4, 2, 1, 0x111), Node(6, 4, 1, 0x210, [10], LEAF),
    Node(8, 2, 1, 0x901, type=SEPARATE_ROOT),
    Node(10, 8, 1, 0x911), Node(12, 10, 1, 0x4000, [0, 0, 4096], VARIABLE), Node(14, 12, 1, 0x210, [7]),
    Node(16, 8, 1, 0x921), Node(18, 16, 1, 0x121, [0, 2**63 + 1, 512], ALLOCATION),
    Node(20, 18, 1, 0x931, type=ACCESS), Node(22, 20, 1, 0x210, [3]),
]
for rank in range($2):
    dense(f"m/app-{rank}-0-0-0-0.hpcrun", Epoch(nodes, metrics), layout="$1", rank=rank)
EOF
}

@test "a separate root adds nothing to the total, and holds all its cost by variable" {
    for layout in D2 D4 02.10 03.10; do
        data_centric "$layout" 1
        overlay m | hpc-summarize >run.cct
        is "$(inclusive root FAULTS <run.cct)" 100
        is "$(inclusive '<datacentric>' 'FAULTS by variable' <run.cct)" 100
        are "$(costs 'FAULTS by variable' <run.cct)" \
            "<datacentric> > <heap allocation> > main > <memory access call-path> > solve 30" \
            "<datacentric> > <static variable> > grid > solve 70"
        are "$(costs 'Size by variable' <run.cct)" "<datacentric> > <heap allocation> > main 512" \
            "<datacentric> > <static variable> > grid 4096"
    done
}

@test "a global variable has a module and an address until the structure names it" {
    data_centric D2 1
    local fields='select(.kind == "variable") | [.name, .module, .address]'
    is "$(hpc-read m | records context "$fields")" '[null,"/app","0x4000"]'
    is "$(overlay m | records context "$fields")" '["grid","/app","0x4000"]'
}

@test "addresses are neither scaled nor summed" {
    data_centric 02.10 2
    overlay m | hpc-summarize >run.cct
    are "$(records value 'select(.metric == "Start") | .address // .value' <run.cct)" \
        0x8000000000000001 0x8000000000000001
    is "$(records summary 'select(.metric == "Start" and .inclusive.sum != 0)' <run.cct)" ""
}

@test "a data-centric profile reaches both databases" {
    data_centric D4 2
    reaches_both_databases m FAULTS 200
}

@test "a file without a separate root has no metrics by variable, whatever came before" {
    write_profiles <<'EOF'
for rank, kind in enumerate([0, SEPARATE_ROOT, 0]):
    dense(f"m/a-{rank}-0-0-0-0.hpcrun", Epoch([ROOT, Node(4, 2, 1, 16, [1], kind)]), layout="D2")
EOF
    are "$(hpc-read -j 1 m | records profile .metrics)" '["T"]' '["T","T by variable"]' '["T"]'
}

@test "a logical ip is what is looked up, unless it names no module" {
    write_profiles <<'EOF'
dense("a.hpcrun", Epoch([
    ROOT, Node(4, 2, 2, 0x51, logical_ip=(1, 0x200)), Node(6, 4, 2, 0x60, [1], logical_ip=(1, 0x200)),
    Node(8, 2, 1, 0x210, [2], logical_ip=(0x7ffd1234, 0x110)),
], modules=["/app", "/runtime"], is_logical=True))
EOF
    are "$(overlay a.hpcrun | costs T)" "main > solve 1" "solve 2"
}

@test "logical nodes merge if both ips and the length agree and the kinds are compatible" {
    write_profiles <<'EOF'
nodes = [  # association, physical address, logical address
    (0x136, 0x50, 0x110), (0x142, 0x50, 0x110),  # 1:1 and M:1
    (0x154, 0x50, 0x110), (0x236, 0x50, 0x110), (0x136, 0x58, 0x110), (0x136, 0x50, 0x118),
    (0x111, 0x50, 0x110), (0x121, 0x50, 0x110),  # 1:0 and M:0
]
for rank, (association, physical, logical) in enumerate(nodes):
    node = Node(4, 2, 2, physical, [2**rank], association=association, logical_ip=(1, logical))
    dense(f"m/a-{rank}-0-0-0-0.hpcrun", Epoch([ROOT, node], modules=["/app", "/rt"], is_logical=True))
EOF
    hpc-read m | hpc-merge >merged.cct
    is "$(records value . <merged.cct | jq -sc 'group_by(.context) | map(map(.value) | add)')" \
        "[3,4,8,16,32,192]"
    is "$(records context 'select(.id == 1) | .unwinding' <merged.cct)" "any:1 length 1 at /rt+0x50"
    hpc-cat --json merged.cct | hpc-cat | cmp - merged.cct
    is "$(overlay m | costs T)" "main 255"
    hpc-overlay -q --foreign merged.cct >bare.cct
    are "$(costs T <bare.cct)" "app+0x110 223" "app+0x118 32"
    hpc-cat --json bare.cct | hpc-cat | cmp - bare.cct
    reaches_both_databases m T 255
}

@test "a flat profile gives count times period at link-time addresses" {
    write_profiles <<'EOF'
flat("m/app.hpcrun-flat.node1.example.77.0x2",
     ("/app", 0x100, [("CYC", 1000, {0x10: 3, 0x110: 4}), ("CYC", 10, {0x10: 1})]),
     ("/lib/libm.so.6", 0x40000000, [("CYC", 1000, {0x20: 5}), ("CYC", 10, {})]),
     ("/pie", 0x555555554000, [("CYC", 1000, {0x30: 6}), ("CYC", 10, {})]))
EOF
    are "$(overlay m | costs CYC)" "libm.so.6+0x20 5000" "main 3000" "pie+0x30 6000" "solve 4000"
    is "$(overlay m | costs CYC.1)" "main 10"
    is "$(hpc-read --list m | cut -f 2- | tr '\t' '|')" "hpcrun-flat 01.00|0|2|node1.example|77|app"
    cp m/* named.hpcrun
    is "$(hpc-read named.hpcrun | total CYC)" 18000
    reaches_both_databases m CYC 18000
}

@test "a profile cut at any byte is refused" {
    write_profiles <<'EOF'
nodes = [Node(4, 2, 1, 17), Node(6, 4, 1, 32, [7]), Node(8, 4, 1, 48, [9])]
for layout in ["A", "B", "C", "02.10"]:
    dense(f"{layout}.hpcrun", Epoch([ROOT, *nodes]), layout=layout)
sparse("sparse.hpcrun", Epoch([SPARSE_ROOT, *nodes]))
flat("flat.hpcrun", ("/app", 0, [("CYC", 1, {1: 2})]), ("/lib", 0, [("CYC", 1, {3: 4})]))
EOF
    for file in *.hpcrun; do
        refuses_every_cut "$file"
    done
}

@test "a profile cut to the length of another layout is refused" {
    write_profiles <<'EOF'
nodes = [ROOT, Node(4, 2, 1, 17), Node(6, 4, 1, 32, [7], LEAF)]
for layout in ["D2", "D4", "03.00-D4"]:
    dense(f"{layout}.hpcrun", Epoch(nodes), layout=layout)
EOF
    for file in *.hpcrun; do
        refuses_every_cut "$file"
    done
}

@test "a value that is not finite is left out and counted, and the others stay" {
    write_profiles <<'EOF'
metrics = [Metric("A", format=REAL), Metric("B", format=REAL)]
dense("m/a.hpcrun", Epoch([ROOT, Node(4, 2, 1, 16, [float("nan"), 1.0])], metrics))
sparse("m/b.hpcrun", Epoch([SPARSE_ROOT, Node(4, 2, 1, 16, [2.0, float("inf")])], metrics))
EOF
    hpc-read m >m.cct 2>warnings
    is "$(total A <m.cct) $(total B <m.cct)" "2 1"
    contains "$(cat warnings)" "left out 2 values that are not finite; the first is in $PWD/m/a.hpcrun"
}

@test "the placeholders of 2025 have their names" {
    write_profiles <<'EOF'
codes = ["GPUScAlc", "GPUScFre", "GPUARclm", "GPURunTm", "GPUKAnon", "Paging.."]
sparse("a.hpcrun", Epoch([SPARSE_ROOT, Node(4, 2, 0, code("| Main  ")),
                          *(Node(6 + 2 * i, 4, 0, code(c), [1]) for i, c in enumerate(codes))]))
EOF
    are "$(hpc-read a.hpcrun | records context 'select(.kind == "placeholder") | .name')" \
        "<gpu scratch alloc>" "<gpu scratch free>" "<gpu scratch async reclaim>" "<gpu runtime>" \
        "<gpu kernel anonymous>" "<gpu page migration>"
}

@test "the GPU's runtime at the top of the tree is no partial call path, in a database either" {
    write_profiles <<'EOF'
sparse("a.hpcrun", Epoch([SPARSE_ROOT, Node(4, 2, 0, code("| Main  ")), Node(6, 4, 1, 16, [1]),
                          Node(8, 2, 0, code("GPURunTm")), Node(10, 8, 0, code("GPUScAlc"), [9])]))
EOF
    hpc-prof -q -f metadb -o db a.hpcrun
    for input in a.hpcrun db; do
        is "$(hpc-read $input | records context 'select(.name == "<gpu runtime>").parent')" 0
    done
}

@test "impossible contents are refused with their cause" {
    write_profiles <<'EOF'
dense("orphan", Epoch([ROOT, Node(4, 6, 1, 16)]))
dense("twice", Epoch([ROOT, Node(4, 2, 1, 16), Node(4, 2, 1, 32)]))
dense("vast", Epoch([ROOT, Node(4, 2, 1, 16, [1e200])], [Metric("T", format=REAL)]))
dense("formula", Epoch([ROOT], [Metric("F", formula="#7")]))
sparse("range", Epoch([SPARSE_ROOT, Node(4, 2, 65533, 0)]))
save("future", header(b"05.00", []) + b"more")
save("huge", header(b"03.00", []) + b"EPOCH___" + pack("QQII", 0, 1, 1, 0) + pack("I", 2**32 - 1))
EOF
    fails_with 1 "node 4 has the parent 6" hpc-read orphan
    fails_with 1 "node id 4 is zero or repeated" hpc-read twice
    fails_with 1 "a value of 'T' is out of range" hpc-read vast
    fails_with 1 "metric 'F'" hpc-read formula
    fails_with 1 "GPU range profiles are not supported" hpc-read range
    fails_with 1 "version 05.00" hpc-read future
    fails_with 1 "fits no layout" hpc-read huge
}

@test "a profile links the trace beside it, and its retained nodes" {
    write_profiles <<'EOF'
dense("a.hpcrun", Epoch([ROOT, Node(4, 2, 1, 17), Node(7, 4, 1, 32)]))
EOF
    is "$(hpc-read a.hpcrun | records trace .path)" ""
    : >a.hpctrace
    is "$(hpc-read a.hpcrun | records trace .path)" "$(realpath a.hpctrace)"
    is "$(hpc-read a.hpcrun | records context .address | xargs)" "0x10 0x20"
}

@test "a run is named for its program, not for its script or a process without samples" {
    write_profiles <<'EOF'
for program, cost in ("bash", 1), ("date", 0), ("solver", 1):
    dense(f"{program}.hpcrun", Epoch([ROOT, Node(4, 2, 1, 0x111, [cost])], [Metric("T", 1)]), program=program)
EOF
    is "$(hpc-read bash.hpcrun date.hpcrun solver.hpcrun | hpc-merge --json | jq -r '.title // empty')" solver
}
