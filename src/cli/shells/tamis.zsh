#compdef tamis
_tamis() {
  local -a lines=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  local -a described=("${(@)lines[2,-1]/$'\t'/:}")
  local failed=1
  described=("${(@)described%:}")
  _describe -t words tamis described && failed=0
  if [[ $lines[1] == files ]]; then
    compset -P '--*='
    _files && failed=0
  fi
  return failed
}
# It is either loaded from $fpath at the first Tab, or evaluated at the start.
if [[ $funcstack[1] == _tamis ]]; then _tamis "$@"; else compdef _tamis tamis; fi
