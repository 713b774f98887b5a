#compdef wicket
# Completion of wicket for zsh. The completer describes its answers.

local -a answer candidates expl
answer=("${(@f)$('@COMPLETER@' "${(@Q)words[2,CURRENT-1]}" "$PREFIX")}")

if [[ $answer[1] == command\ <-> ]]; then
    local start=${answer[1]#* }
    shift $start words
    (( CURRENT -= start ))
    _normal
    return
fi

compset -P 1 '--[a-z-]##='
case $answer[1] in
files) _files ;;
directories) _files -/ ;;
words)
    candidates=("${(@)${(@)answer[2,-1]}/$'\t'/:}")
    if [[ $candidates[1] == *= ]]; then
        _wanted values expl value compadd -Q -S '' -a candidates
    else
        _describe wicket candidates
    fi
    ;;
esac
