"""Writes gpuwhy(1)."""

from datetime import date

from release.interface import Command, Interface, Parameter


def manual(interface: Interface, day: date) -> str:
    root = interface.root
    purpose = root.summary.partition(". ")[0]
    lines = [
        f'.TH GPUWHY 1 {day.isoformat()} "gpuwhy {interface.version}" "User Commands"',
        # A hyphen added to an option or an id would be copied with it.
        ".nh",
        ".ad l",
        ".SH NAME",
        rf"gpuwhy \- {_roff(purpose[0].lower() + purpose[1:])}",
        ".SH SYNOPSIS",
        ".nf",
        *(_usage(command) for command in root.walk() if command is root or not command.children),
        r"\fBkubectl gpuwhy\fR [OPTIONS] NAME",
        ".fi",
        ".SH DESCRIPTION",
        _roff(root.summary),
        r"Under the name \fBkubectl\-gpuwhy\fR it runs \fBpod\fR.",
        *_paragraphs(root.footer),
        ".SH OPTIONS",
        *(line for option in root.options for line in _parameter(option)),
        ".SH COMMANDS",
        *(line for command in root.walk() if command is not root for line in _command(command, root)),
        ".SH CAUSES",
        r"\fBgpuwhy causes\fR \fIID\fR prints what one means, how to confirm it and how to fix it.",
    ]
    for cause, summary in interface.causes.items():
        lines += [".TP", _bold(cause), _roff(summary)]
    return "\n".join(lines) + "\n"


def _command(command: Command, root: Command) -> list[str]:
    lines = [f".SS {_roff(command.name)}", _usage(command), ".PP", _roff(_sentence(command.summary))]
    for parameter in command.positionals + command.options:
        if "--help" not in parameter.names:
            lines += _parameter(parameter)
    return lines + _paragraphs([paragraph for paragraph in command.footer if paragraph not in root.footer])


def _parameter(parameter: Parameter) -> list[str]:
    value = rf"\fI{parameter.value}\fR{'...' if parameter.repeats else ''}" if parameter.value else ""
    sentences = [f"One of: {parameter.help}" if parameter.choices else parameter.help]
    if parameter.default:
        sentences.append(f"The default is {parameter.default}")
    if parameter.needs:
        sentences.append(f"Needs {', '.join(parameter.needs)}")
    if parameter.excludes:
        sentences.append(f"Not with {', '.join(parameter.excludes)}")
    tag = f"{', '.join(map(_bold, parameter.names))} {value}".strip()
    return [".TP", tag, *(_roff(_sentence(sentence)) for sentence in sentences if sentence)]


def _paragraphs(paragraphs: list[str]) -> list[str]:
    lines = []
    for paragraph in paragraphs:
        text = [_roff(line) for line in paragraph.splitlines()]
        lines += [".PP", ".nf", *text, ".fi"] if "\n " in paragraph else [".PP", *text]
    return lines


def _usage(command: Command) -> str:
    return _bold(command.name) + _roff(command.usage.removeprefix(command.name))


def _sentence(text: str) -> str:
    return text if text.endswith(".") else text + "."


def _bold(text: str) -> str:
    return rf"\fB{_roff(text)}\fR"


def _roff(text: str) -> str:
    """Keeps dashes and quotes as a shell needs them."""
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    text = "".join(letter if letter.isascii() else rf"\[u{ord(letter):04X}]" for letter in text)
    return r"\&" + text if text.startswith(".") else text
