"""Has shtab write the completions, and tells it what to offer for each kind of value."""

from argparse import REMAINDER
from shlex import join
from typing import Any

import shtab

from release.option_tree import Adaptation, Command, Parameter, as_parser

# In bash, shtab takes the offers of a function for paths if its name has "_file".
PROGRAM = {
    "bash": "_gpuwhy_programs_and_files",
    "zsh": "_gpuwhy_programs_and_files",
    "fish": "(__fish_complete_command; _gpuwhy_files)",
}
# By the value's name in the help.
OFFERS = {
    **dict.fromkeys(("FILE", "PATH", "SNAPSHOT"), shtab.FILE | {"fish": "(_gpuwhy_files)"}),
    **dict.fromkeys(("EXE", "PROGRAM"), PROGRAM),
    "COMMAND": PROGRAM | {"bash": "_gpuwhy_command_or_files", "zsh": "_gpuwhy_command_line"},
    "FOLDER": shtab.DIRECTORY,
    "HOST": {"bash": "_gpuwhy_hosts", "zsh": "_hosts", "fish": "(__fish_print_hostnames)"},
    "ID": {"bash": "_gpuwhy_causes", "zsh": "_gpuwhy_causes", "fish": "(_gpuwhy_causes)"},
}

BASH_FUNCTIONS = """\
_gpuwhy_programs_and_files() { compgen -c -f -- "$1"; }
_gpuwhy_command_or_files() {
  compgen -f -- "$1"
  case ${COMP_WORDS[COMP_CWORD - 1]} in run | -*) compgen -c -- "$1" ;; esac
}
_gpuwhy_hosts() { compgen -A hostname -- "$1"; }
_gpuwhy_causes() { compgen -W '%s' -- "$1"; }"""
BASH_ENTRY = """

# bash splits --format=json into three words, and shtab would take the = for the value.
_gpuwhy() {
  local word words=()
  for word in "${COMP_WORDS[@]:0:COMP_CWORD}"; do [[ $word == = ]] || words+=("$word"); done
  local COMP_WORDS=("${words[@]}" "${COMP_WORDS[COMP_CWORD]#=}") COMP_CWORD=${#words[@]}
  _shtab_gpuwhy
}
complete -o bashdefault -F _gpuwhy gpuwhy
"""
ZSH_FUNCTIONS = """\
_gpuwhy_programs_and_files() { _alternative 'commands:command:_command_names -e' 'files:file:_files' }
_gpuwhy_command_line() { [[ $words[1] == -- ]] && shift words && (( CURRENT-- )); _normal }
_gpuwhy_causes() { local -a causes=(%s); _describe cause causes }"""
FISH_FUNCTIONS = """\
function _gpuwhy_files
    __fish_complete_path (commandline -ct | string replace -r -- '^--[^=]*=' '')
end
function _gpuwhy_causes
    printf '%%s\\t%%s\\n' %s
end"""


def for_bash(tree: Command, causes: dict[str, str]) -> str:
    functions = BASH_FUNCTIONS % " ".join(causes)
    return _script("bash", tree, _add_offers, functions) + BASH_ENTRY


def for_zsh(tree: Command, causes: dict[str, str]) -> str:
    functions = ZSH_FUNCTIONS % join(f"{cause}:{summary}" for cause, summary in causes.items())
    script = _script("zsh", tree, _adapt_to_zsh, functions)
    # As shtab writes a positional that repeats, zsh completes only its first word.
    script = script.replace('"(*)::', '"*:').replace('"(*):', '"*:')
    # What follows a command is the command's, even an option that gpuwhy itself also has.
    return script.replace("+=(': :", "+=('(-): :")


def for_fish(tree: Command, causes: dict[str, str]) -> str:
    functions = FISH_FUNCTIONS % join(word for cause in causes.items() for word in cause)
    return _script("fish", tree, _add_offers, functions)


def _script(shell: str, tree: Command, adapt: Adaptation, functions: str) -> str:
    return str(shtab.complete(as_parser(tree, adapt), shell, preamble=functions))


def _add_offers(action: Any, parameter: Parameter) -> None:
    if parameter["value"] in OFFERS:
        action.complete = OFFERS[parameter["value"]]


def _adapt_to_zsh(action: Any, parameter: Parameter) -> None:
    """shtab copies an option's names to zsh, which reads "(--b)--a=" as: not with --b, and perhaps as --a=VALUE."""
    _add_offers(action, parameter)
    excluded = f"({' '.join(parameter['excludes'])})" if parameter["excludes"] else ""
    action.option_strings = [
        excluded + name + ("=" if parameter["value"] and name.startswith("--") else "") for name in parameter["names"]
    ]
    if parameter["value"] == "COMMAND":
        action.nargs = REMAINDER
