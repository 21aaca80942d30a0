"""Writes the completions for fish."""

from release.interface import Interface, Kind, Parameter

TEMPLATE = """\
function __gpuwhy_in --argument-names wanted
    set -l found gpuwhy
    for word in (commandline -opc)[2..-1]
        contains -- "$found $word" @COMMANDS@; and set found "$found $word"
    end
    test "$found" = "$wanted"
end

complete -c gpuwhy -f
"""
ACTIONS = {
    Kind.TEXT: "-f",
    Kind.FILE: "-F",
    Kind.FOLDER: "-f -a '(__fish_complete_directories)'",
    Kind.PROGRAM: "-F -a '(__fish_complete_command)'",
    Kind.HOST: "-f -a '(__fish_print_hostnames)'",
}


def completions(interface: Interface) -> str:
    commands = list(interface.root.walk())
    lines = []
    for command in commands:
        rules = [f"-a {child.path[-1]} -d {_quote(child.summary)}" for child in command.children]
        for option in command.options:
            names = " ".join(f"-l {name[2:]}" if name.startswith("--") else f"-s {name[1:]}" for name in option.names)
            rules.append(f"{names} -d {_quote(option.help)}" + (f" -r {_action(option)}" if option.value else ""))
        for positional in command.positionals:
            if positional.kind is Kind.CAUSE:
                rules += [f"-a {cause} -d {_quote(summary)}" for cause, summary in interface.causes.items()]
            else:
                rules.append(_action(positional))
        lines += [f"complete -c gpuwhy -n '__gpuwhy_in \"{command.name}\"' {rule}\n" for rule in rules]
    return TEMPLATE.replace("@COMMANDS@", " ".join(_quote(command.name) for command in commands[1:])) + "".join(lines)


def _action(parameter: Parameter) -> str:
    return f"-f -a '{' '.join(parameter.choices)}'" if parameter.kind is Kind.CHOICE else ACTIONS[parameter.kind]


def _quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
