# What hpc-load and hpc-prof share: options, running a pipeline, and shards under a launcher. The
# script that sources this sets $program and $bin, the directory of the tools. Builtins do nearly
# everything, because a few forks would take as long as a small measurement does.
# shellcheck shell=bash disable=SC2034,SC2154 # the scripts set and use these variables

set -u
shopt -s extglob
LC_ALL=C
[[ $bin == /* ]] || bin=$PWD/$bin
share=$bin/../share/hpc-filters

# Messages

say() {
    printf '%s: %s\n' "$program" "${1//[[:cntrl:]]/?}" >&2
}

die() {
    say "$1"
    exit 1
}

die_usage() {
    say "$1"
    exit 2
}

# Options. A row of a table is "LETTER;NAME;ARGUMENT;HELP"; an argument in brackets is a number
# that may be left out. The script defines $summary, $options and take_option NAME VALUE.

input_options=(
    ";exe;NAME;read only this program's profiles"
    ";skip-damaged;;warn of files that cannot be read, and go on"
    ";files-from;FILE;take more paths from FILE, one a line"
    "S;structure;FILE;use this structure file"
    "I;include;DIR;look for sources and binaries in DIR, or below DIR/+"
    "R;replace-path;OLD=NEW;replace the start of paths"
    "G;groups;FILE;gather procedures, files and modules as FILE says"
    ";foreign;;open no file outside the measurement directories"
    ";ignore-structs;;do not read the measurements' structs/"
    ";dwarf-max-size;N[KMGT];read no DWARF from larger binaries; or 'unlimited'"
    ";agent;pthread|cilk;tell that runtime's overhead from work"
    ";derive;NAME=FORMULA;add a metric computed from sums"
)
running_options=(
    ";launcher;COMMAND;start tasks with COMMAND, such as 'mpirun -n 64'"
    ";shards;N;how many tasks parallel or xargs gets (default: CPUs)"
    ";scratch;DIR;where tasks leave their streams; all must see it"
    "j;jobs;N;use N threads (default: one for each CPU)"
    "q;quiet;;print no warnings"
    "v;verbose;[N];say what is being done"
    "h;help;;print this help"
    "V;version;;print the version"
)

paths=() lists=() streams=() read_flags=() overlay_flags=() formulas=() jobs=() verbosity=()
launcher='' shards='' scratch='' groups_directories='' summarizes='' drops_profiles=''

print_help() {
    local row letter name argument help spelling
    printf 'Usage: %s [OPTION...] PATH...\n%s\n\n' "$program" "$summary"
    for row in "${options[@]}"; do
        IFS=';' read -r letter name argument help <<<"$row"
        printf -v spelling '  %3s --%s' "${letter:+-$letter,}" "$name${argument:+ $argument}"
        ((${#spelling} <= 26)) || { printf '%s\n' "$spelling" && spelling=''; }
        printf '%-28s%s\n' "$spelling" "$help"
    done
    printf '\nSee %s(1).\n' "$program"
}

take_shared_option() {
    case $1 in
    exe) read_flags+=(--exe "$2") ;;
    skip-damaged) read_flags+=(--skip-damaged) ;;
    files-from) lists+=("$2") ;;
    structure) overlay_flags+=(-S "$2") ;;
    include) overlay_flags+=(-I "$2") ;;
    replace-path) overlay_flags+=(-R "$2") ;;
    groups) overlay_flags+=(-G "$2") ;;
    foreign | ignore-structs) overlay_flags+=("--$1") ;;
    dwarf-max-size | agent) overlay_flags+=("--$1" "$2") ;;
    derive) formulas+=(--derive "$2") ;;
    launcher | scratch)
        [[ $2 == *[![:space:]]* ]] || die_usage "--$1 needs an argument that is not empty"
        printf -v "$1" %s "$2"
        ;;
    shards)
        [[ $2 =~ ^[1-9][0-9]{0,4}$ ]] || die_usage "--shards takes 1 to 99999, not '$2'"
        shards=$2
        ;;
    jobs)
        [[ $2 =~ ^[0-9]{1,4}$ && $((10#$2)) -le 1024 ]] ||
            die_usage "--jobs takes 0 to 1024, not '$2'"
        ((10#$2 == 0)) && jobs=() || jobs=(-j "$2")
        ;;
    quiet) verbosity=(-q) ;;
    verbose) [[ $2 == 0 || ${verbosity[*]} == -q ]] || verbosity=(-v) ;;
    help) printf '%s\n' "$(print_help)" && exit || exit 1 ;;
    version)
        local version
        version=$("$bin/hpc-read" -V) && echo "$program ${version#* }" && exit || exit 1
        ;;
    esac
}

# find_option -LETTER|--NAME: sets $name and $argument. A name may be cut to a unique beginning.
find_option() {
    local row matches=()
    for row in "${options[@]}"; do
        if [[ $row == "${1#-};"* && $1 != --* || $row == ?(?)";${1#--};"* ]]; then
            matches=("$row")
            break
        fi
        [[ $1 == --?* && $row == ?(?)";${1#--}"* ]] && matches+=("$row")
    done
    ((${#matches[@]} > 0)) || die_usage "unknown option '$1'; see $program --help"
    ((${#matches[@]} == 1)) || die_usage "option '$1' is ambiguous; see $program --help"
    row=${matches[0]#*;}
    name=${row%%;*}
    row=${row#*;}
    argument=${row%%;*}
}

parse_options() {
    local word name argument attached
    while (($#)); do
        word=$1 attached=()
        shift
        case $word in
        --) paths+=("$@") && break ;;
        --*)
            find_option "${word%%=*}"
            [[ $word == *=* ]] && attached=("${word#*=}")
            [[ $argument || $word != *=* ]] || die_usage "--$name takes no argument"
            ;;
        -?*)
            find_option "${word:0:2}"
            if [[ $argument == [!\[]* && $word == -??* || $argument && $word == -?[0-9]* ]]; then
                attached=("${word:2}")
            elif [[ $word == -??* ]]; then
                set -- "-${word:2}" "$@"
            fi
            ;;
        *) paths+=("$word") && continue ;;
        esac
        if [[ ${#attached[@]} == 0 && $argument ]]; then
            if [[ $argument != \[* || (${1-} == +([0-9]) && ! -e $1) ]]; then
                (($#)) || die_usage "--$name needs an argument"
                attached=("$1")
                shift
            fi
        fi
        take_option "$name" "${attached[0]-}"
    done
    ((${#paths[@]} + ${#lists[@]} + ${#streams[@]})) ||
        die_usage "name a measurement directory or a profile"
    [[ $launcher || ! $shards$scratch ]] || die_usage "--shards and --scratch need --launcher"
}

# Files

# Sets $parent to the directory that holds the path.
find_parent() {
    parent=.
    [[ $1 != */* ]] || parent=${1%/*}
    parent=${parent:-/}
}

# lies_in PATH DIRECTORY: whether the path, which need not exist, is the directory or below it.
lies_in() {
    local parent=$1
    while [[ ! -d $parent && $parent != . ]]; do
        find_parent "$parent"
    done
    until [[ $parent -ef $2 ]]; do
        [[ -d $parent/.. && ! $parent -ef $parent/.. ]] || return 1
        parent+=/..
    done
}

# keep_out_of_input PATH OPTION
keep_out_of_input() {
    local path
    for path in "${paths[@]}" "${lists[@]}" "${streams[@]}"; do
        if [[ $path -ef $1 ]] || { [[ -d $path ]] && lies_in "$1" "$path"; }; then
            die_usage "$1: would be written into the input $path; name another place with $2"
        fi
    done
}

temporaries=()

# Makes a hidden directory in the given one, to be removed on exit, and sets $temporary.
make_temporary() {
    local complaint
    temporary=$1/.$program.$$.$RANDOM$RANDOM
    [[ $temporary == /* ]] || temporary=$PWD/$temporary
    temporaries+=("$temporary")
    complaint=$(command -p mkdir -p -- "$temporary" 2>&1) || die "$1: ${complaint##*: }"
}

# Pipelines. This shell keeps the writing end of each pipe open until the stage that feeds it has
# succeeded. So the stages after a failed one see no end of input, and are stopped before they can
# bury its message under complaints of their own.

stage_names=() stage_pids=() stage_outputs=()
next_input=0

# last_stage COMMAND...: starts a tool of $bin, or a function, on what the stage before it writes.
last_stage() {
    local output
    (
        for output in "${stage_outputs[@]}"; do
            exec {output}>&-
        done
        [[ ! ${reader-} ]] || exec {reader}<&-
        [[ $1 != hpc-* ]] || exec "$bin/$1" "${verbosity[@]}" "${@:2}"
        "$@"
    ) <&"$next_input" &
    stage_names+=("$1") stage_pids+=($!)
    ((next_input == 0)) || exec {next_input}<&-
    next_input=0
}

stage() {
    local reader writer
    exec {reader}< <(:) || exit 1
    exec {writer}>"/dev/fd/$reader" || exit 1
    stage_outputs+=("$writer")
    last_stage "$@" >&"$writer"
    next_input=$reader
}

# Exits unless every stage succeeds.
finish_stages() {
    local i status output
    for i in "${!stage_pids[@]}"; do
        wait "${stage_pids[i]}" 2>/dev/null
        status=$?
        unset 'stage_pids[i]'
        output=${stage_outputs[i]-}
        case $status in
        0) ;;
        1 | 2) exit "$status" ;;
        141) [[ $output ]] || exit "$status" ;; # SIGPIPE: the cause lies further on
        129 | 1[3-9]?) die "${stage_names[i]} was killed by signal $(kill -l "$status")" ;;
        *) die "${stage_names[i]} ended with status $status" ;;
        esac
        [[ ! $output ]] || exec {output}>&-
    done
    stage_names=() stage_pids=() stage_outputs=()
}

clean_up() {
    local temporary
    trap '' HUP INT QUIT TERM
    if ((${#stage_pids[@]})); then
        kill "${stage_pids[@]}"
        wait "${stage_pids[@]}"
    fi 2>/dev/null
    for temporary in "${temporaries[@]}"; do
        [[ ! -e $temporary ]] || command -p rm -rf -- "$temporary"
    done
}

# Bash also runs this when a signal ends it.
trap clean_up EXIT
trap 'exit 131' QUIT

# Loading

# Reads each directory as a group, and what is left as one more.
read_groups() {
    local path group=0 files=()
    for path in "${paths[@]}"; do
        if [[ -d $path ]]; then
            "$bin/hpc-read" "${verbosity[@]}" "$@" --group $((++group)) -- "$path" || return
        else
            files+=("$path")
        fi
    done
    ((${#files[@]} + ${#lists[@]} == 0)) || "$bin/hpc-read" "${verbosity[@]}" "$@" \
        --group $((++group)) "${lists[@]/#/--files-from=}" -- "${files[@]}"
}

# start_overlaid stage|last_stage FLAG...: hpc-overlay is started in that way and gets the flags.
start_overlaid() {
    if [[ $groups_directories ]]; then
        stage read_groups "${read_flags[@]}" "${jobs[@]}"
    else
        stage hpc-read "${read_flags[@]}" "${jobs[@]}" "${lists[@]/#/--files-from=}" -- "${paths[@]}"
    fi
    stage hpc-merge
    "$1" hpc-overlay "${overlay_flags[@]}" "${jobs[@]}" "${@:2}"
}

# Whether the input can be read more than once.
input_is_on_disk() {
    local path
    for path in "${paths[@]}" "${lists[@]}" "${streams[@]}"; do
        [[ $path != - && (-d $path || -f $path || ! -e $path) ]] || return 1
    done
}

# Sets $first_format, such as "hpcrun 04.00". Exits with hpc-read's message if there is no profile.
find_first_format() {
    local command=("$bin/hpc-read" --list "${read_flags[@]}" "${lists[@]/#/--files-from=}")
    IFS=$'\t' read -r _ first_format _ < <(
        exec "${command[@]}" --skip-damaged -j 1 -- "${paths[@]}" 2>/dev/null
    ) || "${command[@]}" -- "${paths[@]}" >/dev/null || exit
}

# start_loading stage|last_stage FLAG...: starts the stages that give the whole measurement's
# stream. The last of them is started in the given way and gets the flags.
start_loading() {
    if [[ $launcher ]]; then
        # shellcheck source=pipelines/launcher.bash
        source "$share/launcher.bash" || exit 1
        run_tasks
    elif ((${#streams[@]} == 0)); then
        start_overlaid stage
    fi
    if ((${#formulas[@]})) || [[ $summarizes && ${#streams[@]} == 0 ]]; then
        "$1" hpc-summarize "${formulas[@]}" ${drops_profiles:+--drop-profiles} "${@:2}" \
            -- "${streams[@]}"
    elif ((${#streams[@]})); then
        "$1" hpc-merge "${@:2}" -- "${streams[@]}"
    fi
}
