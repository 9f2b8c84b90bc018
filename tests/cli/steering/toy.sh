#!/usr/bin/env bash
# The least that passes for an agent: a prompt line, a turn, a dialog and a shell tool.
while printf '\ntoy> ' && IFS= read -r prompt; do
    if [[ $prompt == stubborn ]]; then printf 'toy> %s' "$prompt" && read -r; fi
    printf '%s\n' "$prompt" >>"$HOME/heard"
    echo working
    tenter notify --status running
    case $prompt in
    hold) while [[ ! -e $HOME/go ]]; do sleep 0.05; done ;;
    ask) read -rp 'Sure? ' answer && printf 'answer: %s\n' "$answer" >>"$HOME/heard" ;;
    run\ *) sh -c "${prompt#run }" ;;
    quit) printf '\ntoy> ' && exit ;;
    esac
    tenter notify --status needs-input
done
