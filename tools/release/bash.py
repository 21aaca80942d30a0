"""Writes the completions for bash. They need no bash-completion package."""

from release.interface import Interface, Kind, Parameter

TEMPLATE = """\
_gpuwhy_offer() {
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current")
}

_gpuwhy_paths() {
  compopt -o filenames 2>/dev/null
  _gpuwhy_offer "$@"
}

_gpuwhy() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=gpuwhy word
  COMPREPLY=()
  # bash splits --format=json into three words.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in
      @COMMANDS@) command+=" $word" ;;
      *' --')
        _gpuwhy_paths -f
        [[ $previous != -- ]] || _gpuwhy_offer -c
        return 0
        ;;
    esac
  done
  case "$command $previous" in
@VALUES@
    *)
      case "$command:$current" in
@WORDS@
      esac
      ;;
  esac
}

complete -F _gpuwhy gpuwhy
"""
ACTIONS = {
    Kind.TEXT: ":",
    Kind.FILE: "_gpuwhy_paths -f",
    Kind.FOLDER: "_gpuwhy_paths -d",
    Kind.PROGRAM: "_gpuwhy_paths -c -f",
    Kind.HOST: "_gpuwhy_offer -A hostname",
}


def completions(interface: Interface) -> str:
    commands = list(interface.root.walk())
    values, words = [], []
    for command in commands:
        for option in command.options:
            if option.value:
                pattern = " | ".join(f"'{command.name} {name}'" for name in option.names)
                values.append(f"    {pattern}) {_action(option, interface)} ;;")
        actions = [_action(positional, interface) for positional in command.positionals]
        if command.children:
            actions.append(_words([child.path[-1] for child in command.children]))
        names = [name for option in command.options for name in option.names]
        words.append(f"        '{command.name}:-'*) {_words(names)} ;;")
        words.append(f"        '{command.name}:'*) {'; '.join(actions) or _words(names)} ;;")
    return (
        TEMPLATE.replace("@COMMANDS@", " | ".join(f"'{command.name}'" for command in commands[1:]))
        .replace("@VALUES@", "\n".join(values))
        .replace("@WORDS@", "\n".join(words))
    )


def _action(parameter: Parameter, interface: Interface) -> str:
    if parameter.kind is Kind.CAUSE:
        return _words(list(interface.causes))
    return _words(parameter.choices) if parameter.kind is Kind.CHOICE else ACTIONS[parameter.kind]


def _words(words: list[str]) -> str:
    return f"_gpuwhy_offer -W '{' '.join(words)}'"
