# shellcheck shell=bash
# Completion of wicket for bash. The completer describes its answers.

_wicket() {
    local rest=${COMP_LINE:0:COMP_POINT} word partial action start candidate i
    local -a words=() origins=()

    # bash splits at = and :, so pieces with no space between them are joined again.
    rest=${rest#*"${COMP_WORDS[0]}"}
    for ((i = 1; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        ((i < COMP_CWORD)) || word=${rest#"${rest%%[![:space:]]*}"}
        if [[ $rest == [[:space:]]* ]] || ((i == 1)); then
            words+=("$word")
            origins+=("$i")
        else
            words[${#words[@]} - 1]+=$word
        fi
        rest=${rest#*"$word"}
    done
    partial=${words[${#words[@]} - 1]}
    [[ $partial != --*=* ]] || partial=${partial#*=}

    COMPREPLY=()
    {
        read -r action start
        while IFS=$'\t' read -r candidate _; do
            [[ $candidate != "${partial}"* || $partial == *= ]] || COMPREPLY+=("$candidate")
        done
    } < <('@COMPLETER@' "${words[@]}")

    # File names are left to readline, which quotes them. bash 3 has no compopt.
    case $action in
    files) compopt -o default ;;
    directories) compopt -o dirnames ;;
    words) [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace ;;
    command) _wicket_command "${origins[start - 1]}" ;;
    esac 2>/dev/null
}

_wicket_command() {
    local program

    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        compopt -o filenames
        while IFS= read -r program; do
            COMPREPLY+=("$program")
        done < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
    else
        compopt -o default
    fi
}

complete -F _wicket wicket
