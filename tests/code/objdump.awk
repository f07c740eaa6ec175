# Turns the output of `objdump -dwz` into that of `list-code decode`. `architecture` is x86_64,
# aarch64 or powerpc64le. Bytes that objdump does not know are left out.

function x86_64(    name) {
    while (word[first] ~ /^(bnd|notrack|rep[nz]*|data16|addr32|[c-gs]s|rex.*|lock|\{.*\})$/ && first < words)
        first++
    name = word[first]
    if (name ~ /^l?call[qw]?$/) return word[first + 1] ~ /^\*/ ? "indirect-call" : "call"
    if (name ~ /^l?jmp[qw]?$/) return word[first + 1] ~ /^\*/ ? "indirect-jump" : "jump"
    if (name ~ /^(j|loop|xbegin)/) return "branch"
    if (name ~ /^[il]?ret[lqw]?$/) return "return"
    if (name ~ /^(hlt|ud[012]|int3)$/) return "trap"
    if (name ~ /^nop/ || (name == "xchg" && word[first + 1] == "%ax,%ax")) return "nop"
    return "plain"
}

function aarch64(    name) {
    name = word[1]
    if (name == "bl") return "call"
    if (name ~ /^b(\.al|\.nv)?$/) return "jump"
    if (name ~ /^(bc?\.|[ct]bn?z)/) return "branch"
    if (name ~ /^blr/) return "indirect-call"
    if (name ~ /^br(a[ab]z?)?$/) return "indirect-jump"
    if (name ~ /^e?ret/) return "return"
    if (name ~ /^(brk|hlt|udf)$/) return "trap"
    return name == "nop" ? "nop" : "plain"
}

function powerpc64le(    name) {
    name = word[1]
    sub(/[-+]$/, "", name)
    if (name == "bl") return "call"
    if (name == "bcl") return $2 ~ /^05 00 9f 42/ ? "plain" : "indirect-call"
    if (name == "b") return "jump"
    if (name == "blr") return "return"
    if (name == "bctr") return "indirect-jump"
    if (name ~ /^b.*(lr|ctr)l$/) return "indirect-call"
    if (name ~ /^b.*(lr|ctr)$/) return "conditional-return"
    if (name ~ /^b(c|eq|ne|lt|le|gt|ge|so|ns|dn?z[tf]?)$/) return "branch"
    if (name == "trap" || name == "attn") return "trap"
    return name == "nop" || (name == "ori" && word[2] == "r2,r2,0") ? "nop" : "plain"
}

# The address before "<symbol>", or else the last operand.
function target(    text) {
    text = $3
    sub(/ *(<|\/\/).*/, "", text)
    sub(/.*[ ,]/, "", text)
    sub(/^0x/, "", text)
    return text
}

BEGIN { FS = "\t" }

/^ *[0-9a-f]+:\t/ && NF >= 3 {
    address = $1
    gsub(/[ :]/, "", address)
    size = gsub(/[0-9a-f][0-9a-f]/, "&", $2)
    $3 = $3 " " $4
    words = split($3, word, " ")
    first = 1
    if (word[1] ~ /^\./ || $3 ~ /\(bad\)/) next
    kind = architecture == "x86_64" ? x86_64() : architecture == "aarch64" ? aarch64() : powerpc64le()
    # objdump joins fwait to the instruction after it.
    if (architecture == "x86_64" && word[1] ~ /^f(st[cs]w|stenv|save|clex|init)$/) size = 1
    sub(/ +$/, "", $3)
    has_target = kind ~ /^(call|jump|branch)$/ || (kind ~ /^indirect/ && $3 ~ /\(%rip\)/)
    print address, size, kind, has_target ? target() : 0
}
