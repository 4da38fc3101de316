# shellcheck shell=bash
# Completion for bash, with the bash-completion package. The command itself knows the answers.
_tallis() {
    local cur words cword answer
    _init_completion -n =: || return
    mapfile -t answer < <("${words[0]/#\~/$HOME}" --complete "${words[@]:1:cword-1}" "$cur" 2> /dev/null)
    case ${answer[0]-} in
        files)
            [[ $cur == --*=* ]] && cur=${cur#*=}
            _filedir
            ;;
        command*)
            # Bash's own list of words is also split at = and :.
            local ours skipped=0 offset=0
            printf -v ours %s "${words[@]:0:${answer[0]#command }}"
            while ((skipped < ${#ours})); do
                ((skipped += ${#COMP_WORDS[offset]}, offset += 1))
            done
            _command_offset "$offset"
            ;;
        words)
            # For the same reason, bash replaces only what follows the last of those.
            COMPREPLY=("${answer[@]:1}")
            COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
            COMPREPLY=("${COMPREPLY[@]#"${cur%"${cur##*[=:]}"}"}")
            ;;
    esac
}
complete -F _tallis tallis
