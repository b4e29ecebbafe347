# shellcheck shell=bash
# Bash completion for memshift. Its words come from the tool's own --help.

# _memshift_words TOOL COMMAND OPTION: prints what may follow. With no COMMAND
# these are the commands, and with no OPTION the options.
_memshift_words() {
  local tool=$1 command=$2 option=$3
  if [ -z "$command" ]; then
    "$tool" --help | sed -nE '/^COMMANDS:/,/^$/s/^  ([a-z-]+) .*/\1/p'
    printf '%s\n' --help --version
  elif [[ $option == --rules || $command/$option == rules/NAME ]]; then
    "$tool" rules | awk '/^[a-z]/ { print $1 }'
  elif [ "$option" = REWRITE ]; then
    printf '%s\n' to-explicit to-managed prefetch pitch
  elif [ -z "$option" ]; then
    "$tool" "$command" --help | sed -nE 's/^  (--?[a-z-]+=?).*/\1/p'
  else
    "$tool" "$command" --help | awk -v option="$option=" '
      /^  -/ { chosen = index($1, option) == 1 }
      chosen && /^    =/ { print substr($1, 2) }'
  fi 2>/dev/null
}

# Where this offers nothing, bash completes the names of files.
_memshift() {
  local tool=${COMP_WORDS[0]/#\~/$HOME} command=${COMP_WORDS[1]} option=''
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  local listed=''
  COMPREPLY=()
  if ((COMP_CWORD == 1)) || [ "$command" = help ]; then
    command=''
  elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
    return
  # Bash makes three words of --format=json.
  elif [ "$word" = = ]; then
    option=$before word=''
  elif [ "$before" = = ]; then
    option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != *,* ]] || listed=${word%,*},
  elif [[ $word != -* && $command/$COMP_CWORD == verify/2 ]]; then
    option=REWRITE
  elif [[ $word != -* ]]; then
    [ "$command" = rules ] || return
    option=NAME
  fi
  mapfile -t COMPREPLY < <(compgen -P "$listed" \
    -W "$(_memshift_words "$tool" "$command" "$option")" -- "${word#"$listed"}")
  [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}

complete -o default -F _memshift memshift
