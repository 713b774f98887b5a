# Completion of wicket for fish. The completer describes its answers.

function __wicket_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l partial (commandline -ct)
    set -l answer ('@COMPLETER@' $words "$partial")
    set -l flag (string match -r -- '^--[a-z-]+=' "$partial")
    set -l value (string replace -r -- '^--[a-z-]+=' '' "$partial")

    # Asked about a command that has no completion, fish lists files.
    switch "$answer[1]"
        case files
            complete -C "wicket-no-such-command $value"
        case directories
            complete -C "wicket-no-such-command $value" | string match -- '*/'
        case words
            string join -- \n $answer[2..-1]
        case 'command *'
            set -l start (string replace 'command ' '' $answer[1])
            set -l line (string escape -- $words[$start..-1]) "$partial"
            complete -C "$line"
    end | string replace -r -- '^' "$flag"
end

complete -c wicket -f -a '(__wicket_complete)'
