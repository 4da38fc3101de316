#compdef tallis
# Completion for zsh. The command itself knows the answers.
local -a answer offers
answer=("${(@f)$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2> /dev/null)}")
case $answer[1] in
    files)
        compset -P '--*='
        _files
        ;;
    command*)
        local -i ours=${answer[1]#command }
        shift ours words
        ((CURRENT -= ours))
        _normal
        ;;
    words)
        offers=("${(@)${(@)answer[2,-1]//:/\\:}/$'\t'/:}")
        offers=("${(@)offers%:}")
        _describe tallis offers -M 'm:{a-zA-Z}={A-Za-z} m:_=- m:-=_'
        ;;
esac
