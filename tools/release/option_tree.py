"""Turns the binary's own tree of options into the argparse parser that shtab and argparse-manpage read."""

from argparse import ArgumentParser, RawTextHelpFormatter
from collections.abc import Callable, Iterator
from typing import Any, TypedDict


class Parameter(TypedDict):
    """An option, or a positional, which has no names. A flag has no value."""

    names: list[str]
    value: str
    help: str
    choices: list[str]
    default: str
    is_required: bool
    repeats: bool
    needs: list[str]
    excludes: list[str]


class Command(TypedDict):
    name: str
    help: str
    usage: str
    footer: str  # empty where it is the same as the parent's
    parameters: list[Parameter]
    commands: list["Command"]


# Changes the action that was made for a parameter, for one kind of output.
Adaptation = Callable[[Any, Parameter], None]


def walk(command: Command) -> Iterator[Command]:
    yield command
    for child in command["commands"]:
        yield from walk(child)


def as_parser(root: Command, adapt: Adaptation) -> ArgumentParser:
    parser = ArgumentParser(root["name"], add_help=False)
    _fill(parser, root, adapt)
    return parser


def _fill(parser: ArgumentParser, command: Command, adapt: Adaptation) -> None:
    parser.usage, parser.description = command["usage"], command["help"]
    parser.formatter_class = RawTextHelpFormatter  # the others fit the text to the width of the builder's terminal
    for parameter in command["parameters"]:
        action = parser.add_argument(*parameter["names"] or [parameter["value"]], **_settings(parameter))
        adapt(action, parameter)
    if command["commands"]:
        children = parser.add_subparsers(title="commands")
        for child in command["commands"]:
            _fill(children.add_parser(child["name"], add_help=False), child, adapt)


def _settings(parameter: Parameter) -> dict[str, Any]:
    if not parameter["value"]:
        return {"help": parameter["help"], "action": "store_true"}
    settings = {"help": parameter["help"], "metavar": parameter["value"], "choices": parameter["choices"] or None}
    if parameter["names"]:
        return settings | {"action": "append" if parameter["repeats"] else "store"}
    many, one = ("+", None) if parameter["is_required"] else ("*", "?")
    return settings | {"nargs": many if parameter["repeats"] else one}
