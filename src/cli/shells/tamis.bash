# shellcheck shell=bash
_tamis() {
  local index word words=() lines line=${COMP_LINE:0:COMP_POINT} joins
  # Bash also cuts words at = and :, so those that no space parts are joined again.
  for ((index = 0; index <= COMP_CWORD; index++)); do
    word=${COMP_WORDS[index]}
    ((index < COMP_CWORD)) || word=${line#"${line%%[![:space:]]*}"}
    joins=$((index > 0))
    [[ $line != [[:space:]]* ]] || joins=0
    line=${line#*"$word"}
    if ((joins)); then words[${#words[@]} - 1]+=$word; else words+=("$word"); fi
  done
  mapfile -t lines < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
  COMPREPLY=()
  # Only the part after the last cut is replaced.
  local kept=${word:+${words[-1]%"$2"}}
  for line in "${lines[@]:1}"; do
    line=${line%%$'\t'*}
    COMPREPLY+=("${line#"$kept"}")
  done
  if [[ ${lines[0]-} == files ]]; then
    compopt -o filenames
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
  fi
}
complete -F _tamis tamis
