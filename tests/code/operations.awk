# Turns the output of `objdump -d --no-show-raw-insn` into "ADDRESS OPERATION BITS", as
# `list-code operations` prints them, by the mnemonics. All that is no floating-point arithmetic,
# division or gather is "other". The variable `architecture` is x86_64 or aarch64.

function x86_64(name, operands, bits) {
    bits = operands ~ /%zmm/ ? 512 : operands ~ /%ymm/ ? 256 : 128
    if (name ~ /s[sdh]$/ || name ~ /^f/)
        bits = 0
    if (name ~ /^i?div[bwlq]?$/)
        return "integer-divide 0"
    if (name ~ /^vp?(gather|scatter)/)
        return "gather 0"
    if (name ~ /^(v?(h?add|h?sub|addsub)[ps][sdh]|fi?(add|subr?)[pls]?)$/)
        return "add " bits
    if (name ~ /^(v?mul[ps][sdh]|fi?mul[pls]?)$/)
        return "multiply " bits
    if (name ~ /^(vfn?m(add|sub|addsub|subadd)(132|213|231)?[ps][sdh]|v?dpp[sd])$/)
        return "multiply-add " bits
    if (name ~ /^(v?(div|sqrt)[ps][sdh]|fi?divr?[pls]?|fsqrt)$/)
        return "divide " bits
    if (name ~ /^v?(rcp|rsqrt)(14|28)?[ps][sdh]$/)
        return "estimate " bits
    return name ~ /^v?(min|max)[ps][sdh]$/ ? "min-max " bits : "other 0"
}

function aarch64(name, operands, bits) {
    bits = operands ~ /z[0-9]+\./ ? 1 : operands ~ /^v[0-9]+\.(2s|4h)/ ? 64 : operands ~ /^v/ ? 128 : 0
    if (name ~ /^[su]divr?$/)
        return "integer-divide 0"
    if (name ~ /^(ld|st)(ff)?1/ && operands ~ /\[.*z[0-9]+\./)
        return "gather 0"
    if (name == "fadda")
        return "ordered-sum 0"
    if (name ~ /^f(add[pv]?|subr?|abd|cadd)$/)
        return "add " bits
    if (name ~ /^fn?mulx?$/)
        return "multiply " bits
    if (name ~ /^f(n?m(add|sub|la|ls|ad|sb)|recps|rsqrts|cmla)$/)
        return "multiply-add " bits
    if (name ~ /^f(divr?|sqrt)$/)
        return "divide " bits
    if (name ~ /^f(recpe|rsqrte)$/)
        return "estimate " bits
    return name ~ /^f(min|max)(nm)?p?$/ ? "min-max " bits : "other 0"
}

/^ *[0-9a-f]+:\t/ {
    address = substr($1, 1, length($1) - 1)
    sub(/^ *[0-9a-f]+:\t/, "")
    name = $1
    sub(/^[^ \t]+[ \t]*/, "")
    print address, architecture == "x86_64" ? x86_64(name, $0) : aarch64(name, $0)
}
