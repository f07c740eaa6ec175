# Bash completion for the commands of hpc-filters. It reads each command's --help, which is printed
# from the same table that parses the options, so the two cannot disagree.

# _hpc_filters_options COMMAND: a line "OPTION ARGUMENT" for each spelling of each option.
_hpc_filters_options() {
    "$1" --help 2>/dev/null | awk '/^  (-., |    )--/ {
        sub(/^ +/, ""); sub(/  .*/, "")
        long = $1 ~ /,$/ ? 2 : 1
        if (long == 2) print substr($1, 1, 2), $3
        print $long, $(long + 1)
    }'
}

_hpc_filters() {
    local word=$2 previous=$3 option argument options=() choices=()
    # Bash splits --by=loop at the equals sign.
    if [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    while read -r option argument; do
        [[ $option == --* ]] && options+=("$option")
        if [[ $option == "$previous" && $argument == *'|'* ]]; then
            IFS='|' read -ra choices <<<"${argument//[^a-z0-9|-]/}"
        fi
    done < <(_hpc_filters_options "${1/#\~/$HOME}")
    if ((${#choices[@]} == 0)) && [[ $word == -* ]]; then
        choices=("${options[@]}")
    fi
    # With no reply, bash completes file names.
    mapfile -t COMPREPLY < <(compgen -W "${choices[*]}" -- "$word" || true)
}

complete -o default -F _hpc_filters @COMMANDS@
