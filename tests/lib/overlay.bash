# Input for hpc-overlay, and its output as call paths.

# merged LINE...: tests/lib/instructions_to_stream.py gives the notation.
merged() {
    printf '%s\n' "$@" | "$ROOT/tests/lib/instructions_to_stream.py"
}

# samples MODULE ADDRESS...: each address once, with the cost 1.
samples() {
    local address
    for address in "${@:2}"; do
        echo "$1+$address = 1"
    done | "$ROOT/tests/lib/instructions_to_stream.py"
}

# from DIRECTORY... < NDJSON: says which measurement each profile in turn was read from.
from() {
    jq -c --args 'if .type == "profile" then .path = "\(env.PWD)/\($ARGS.positional[.id - 1])/p"
        else . end' "$@"
}

# call_paths [METRIC] < NDJSON: "PATH = SUM" lines in order. A step is a function's NAME, +NAME if it
# is inlined, @LINE for a loop, FILE:LINE, ?FILE for a guard, or the address of an instruction that
# lies in nothing. Anything in a group ends with {GROUP}.
call_paths() {
    jq -rn --arg metric "${1-}" '
        def base: (. // "") | split("/") | last // "";
        def step:
            if .kind == "loop" then "@\(.line)"
            elif .kind == "line" then "\(.file | base):\(.line // 0)"
            elif .kind == "guard" then "?\(.file | base)"
            elif .kind == "instruction" then if .relation == "called" then .address else null end
            elif .relation == "inlined" then "+" + .name
            else .name // .kind end;
        reduce inputs as $r ({path: {}, sum: {}};
            if $r.type == "context" then
                .path["\($r.id)"] = .path["\($r.parent)"]
                    + [$r | step | values + if $r.group then "{\($r.group)}" else "" end]
            elif $r.type == "value" and ($metric == "" or $r.metric == $metric) then
                .sum[.path["\($r.context)"] | join(" > ")] += $r.value
            else . end)
        | .sum | to_entries | sort_by(.key)[] | "\(.key) = \(.value)"'
}

# overlay OPTION... < STREAM: the call paths; warnings go to the file "warnings".
overlay() {
    hpc-overlay --json "$@" 2>warnings | call_paths ''
}

# lines LINE...
lines() {
    printf '%s\n' "$@"
}

# structure MODULE [VERSION] < BODY: a structure file with one module.
structure() {
    echo '<?xml version="1.0"?>'
    echo "<HPCToolkitStructure i=\"0\" version=\"${2-4.9}\" n=\"\">"
    echo "<LM i=\"1\" n=\"$1\" v=\"{}\">"
    cat
    echo '</LM>'
    echo '</HPCToolkitStructure>'
}

# procedure NAME ENTRY [ADDRESS=TARGET]...: line 1 has 0x100 bytes, or 0x10 if there are calls. Each
# call has 0x10 bytes, on lines 2, 3 and so on.
procedure() {
    local call line=1
    printf '<P n="%s" l="1" v="{[%#x-%#x)}">\n' "$1" "$2" $(($2 + 1))
    for call in "${@:3}"; do
        printf '<C l="%d" v="{[%#x-%#x)}" t="%#x"/>\n' $((++line)) "${call%=*}" \
            $((${call%=*} + 16)) "${call#*=}"
    done
    printf '<S l="1" v="{[%#x-%#x)}"/>\n</P>\n' "$2" $(($2 + ($# > 2 ? 16 : 256)))
}

# address_of BINARY SYMBOL [OFFSET]
address_of() {
    printf '%#x' $((0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }') + ${3-0}))
}

# instructions BINARY PATTERN: the addresses in the functions whose symbols match.
instructions() {
    objdump -d --no-show-raw-insn "$1" | awk -v pattern="$2" '
        /^[0-9a-f]+ </ { is_wanted = $2 ~ pattern && $2 !~ /@/ }
        is_wanted && /^ *[0-9a-f]+:/ && $0 !~ /nop|int3|xchg +%ax,%ax/ { sub(":", "", $1); print "0x" $1 }'
}

# calls_of ARCHITECTURE BINARY NAME: the address of the last byte of each call of that function.
calls_of() {
    local address
    "$1-linux-gnu-objdump" -d --no-show-raw-insn "$2" | awk -v name="$3" '
        is_after_call { sub(":", "", $1); print $1 }
        { is_after_call = $2 ~ /^(call|bl)/ && $0 ~ "[<.]" name "[>+@]" }' |
        while read -r address; do
            printf '%#x\n' $((0x$address - 1))
        done
}
