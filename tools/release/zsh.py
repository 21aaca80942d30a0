"""Writes the completions for zsh."""

import re
from shlex import quote

from release.interface import Command, Interface, Kind, Parameter

ACTIONS = {
    Kind.TEXT: " ",
    Kind.FILE: "_files",
    Kind.FOLDER: "_files -/",
    Kind.PROGRAM: "_gpuwhy_program",
    Kind.HOST: "_hosts",
    Kind.CAUSE: "_gpuwhy_cause_ids",
}


def completions(interface: Interface) -> str:
    lines = [
        "#compdef gpuwhy",
        "_gpuwhy_program() { _alternative 'commands:command:_command_names -e' 'files:file:_files' }",
        "_gpuwhy_cause_ids() {",
        *_describe("cause", interface.causes),
        "}",
    ]
    for command in interface.root.walk():
        lines += _function(command)
    return "\n".join([*lines, '_gpuwhy_main "$@"']) + "\n"


def _function(command: Command) -> list[str]:
    name = "_".join(("_gpuwhy_main", *command.path))
    specs = [spec for option in command.options for spec in _option(option)]
    specs += [_positional(positional) for positional in command.positionals]
    if command.children:
        specs += ["(-)1:command:->command", "(-)*::argument:->argument"]
    lines = [
        f"{name}() {{",
        "  local curcontext=$curcontext state state_descr line ret=1",
        "  typeset -A opt_args",
        "  _arguments -C -S \\",
        " \\\n".join(f"    {quote(spec)}" for spec in specs) + " && ret=0",
    ]
    if command.children:
        lines += [
            "  if [[ $state == argument ]]; then",
            f"    (( $+functions[{name}_$words[1]] )) && {name}_$words[1]",
            "    return",
            "  fi",
            "  [[ $state == command ]] || return ret",
            *_describe("command", {child.path[-1]: child.summary for child in command.children}),
        ]
    else:
        lines.append("  return ret")
    return [*lines, "}"]


def _describe(what: str, entries: dict[str, str]) -> list[str]:
    rows = [f"    {quote(f'{name}:{summary}')}" for name, summary in entries.items()]
    return ["  local -a entries=(", *rows, "  )", f"  _describe {what} entries"]


def _option(option: Parameter) -> list[str]:
    before = "*" if option.repeats else f"({' '.join(option.names + option.excludes)})"
    description = re.sub(r"[][\\]", r"\\\g<0>", option.help)
    value = f":{option.value}:{_action(option)}" if option.value else ""
    return [
        f"{before}{name}{'=' if value and name.startswith('--') else ''}[{description}]{value}" for name in option.names
    ]


def _positional(positional: Parameter) -> str:
    if positional.kind is Kind.PROGRAM and positional.repeats:
        return f"*:::{positional.value}:_normal"
    return f"{'*' if positional.repeats else ''}:{positional.value}:{_action(positional)}"


def _action(parameter: Parameter) -> str:
    return f"({' '.join(parameter.choices)})" if parameter.kind is Kind.CHOICE else ACTIONS[parameter.kind]
