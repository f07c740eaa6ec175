# depths.awk DISASSEMBLY LOOPS: for each call of a function depthN in the output of `objdump -d`,
# prints "FUNCTION N DEPTH", where DEPTH is the number of loops around it in the output of
# `list-code loops`, or "gap". Cold parts and those functions themselves are left out.

FNR == NR {
    if (match($0, /(call|jmp|bl|b)[ \t]+[0-9a-f]+ <([0-9a-f]+\.plt_call\.)?depth[0-9]/))
        expected[substr($1, 1, length($1) - 1)] = substr($0, RSTART + RLENGTH - 1, 1)
    next
}

$1 == "function" { name = $3 }
$1 == "loop" { depth[$2] = depth[$3] + 1 }
$1 in expected && name !~ /\.cold|^depth/ { print name, expected[$1], $5 == "gap" ? "gap" : depth[$3] + 0 }
