"""Reads the commands, options and causes from the binary itself, so that nothing made from them goes stale."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from release.programs import ReleaseError, output_of


class Kind(Enum):
    """What a shell can offer for a value."""

    TEXT = auto()
    CHOICE = auto()
    FILE = auto()
    FOLDER = auto()
    PROGRAM = auto()
    HOST = auto()
    CAUSE = auto()


KINDS = dict.fromkeys(("FILE", "PATH", "SNAPSHOT"), Kind.FILE)
KINDS |= dict.fromkeys(("EXE", "PROGRAM", "COMMAND"), Kind.PROGRAM)
KINDS |= {"FOLDER": Kind.FOLDER, "HOST": Kind.HOST, "ID": Kind.CAUSE}

# As CLI11 prints it: "-o,--output FILE", "--timeout SECONDS=60", "FILE ... REQUIRED", "--fix Excludes: --pid".
SIGNATURE = re.compile(
    r"(?P<names>-\S+)? ?(?P<value>[A-Z_]+(?![a-z]))?(?:=(?P<default>\S+))?(?P<repeats> \.\.\.)?(?: REQUIRED)?"
    r"(?: Needs: (?P<needs>.+?))?(?: Excludes: (?P<excludes>.+))?"
)
# Help that begins "text, markdown, json" or "pip or uv".
CHOICES = re.compile(r"[a-z]+(?:(?:, | or )[a-z]+)+(?=;|$)")


@dataclass(frozen=True)
class Parameter:
    """An option, or a positional, which has no names."""

    names: list[str]
    value: str
    default: str
    repeats: bool
    needs: list[str]
    excludes: list[str]
    help: str

    @property
    def choices(self) -> list[str]:
        listed = CHOICES.match(self.help)
        return re.split(", | or ", listed[0]) if listed else []

    @property
    def kind(self) -> Kind:
        return Kind.CHOICE if self.choices else KINDS.get(self.value, Kind.TEXT)


@dataclass
class Command:
    path: tuple[str, ...]
    summary: str
    usage: str
    options: list[Parameter] = field(default_factory=list)
    positionals: list[Parameter] = field(default_factory=list)
    children: list["Command"] = field(default_factory=list)
    footer: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return " ".join(("gpuwhy", *self.path))

    def walk(self) -> Iterator["Command"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Interface:
    version: str
    root: Command
    causes: dict[str, str]  # id and summary


def read_interface(binary: Path) -> Interface:
    causes = json.loads(output_of(binary, "causes", "--format", "json"))["causes"]
    version = output_of(binary, "--version").split()[-1]
    return Interface(version, _read_command(binary, ()), {cause["id"]: cause["summary"] for cause in causes})


def _read_command(binary: Path, path: tuple[str, ...]) -> Command:
    head, *paragraphs = re.split(r"\n{2,}", output_of(binary, *path, "--help").strip())
    summary, _, usage = head.partition("\nUsage: ")
    if not usage:
        raise ReleaseError(f"no usage line in the help that begins: {head}")
    command = Command(path, " ".join(summary.split()), usage)
    for paragraph in paragraphs:
        heading, _, body = paragraph.partition("\n")
        if heading == "Positionals:":
            command.positionals += [_parameter(*row) for row in _rows(body)]
        elif body.startswith("  -"):
            command.options += [_parameter(*row) for row in _rows(body)]
        elif re.match(r"  [a-z0-9-]+  ", body):
            command.children += [_read_command(binary, (*path, name)) for name, _ in _rows(body)]
        else:
            command.footer.append(paragraph)
    return command


def _rows(body: str) -> Iterator[tuple[str, str]]:
    """The two columns. The second may begin, or go on, on a line of its own."""
    for row in re.split(r"\n(?=  \S)", body):
        left, *right = re.split(r"\s{2,}", row.strip())
        if not right:
            # A first column that just fits leaves one space. Help begins with a word that no signature has.
            left, *right = re.split(r" (?=[A-Z]?[a-z]+\b(?!:))", left, maxsplit=1)
        yield left, " ".join(right)


def _parameter(signature: str, description: str) -> Parameter:
    match = SIGNATURE.fullmatch(signature)
    if not match:
        raise ReleaseError(f"cannot read this line of the help: {signature}")
    parts = match.groupdict("")
    return Parameter(
        names=parts["names"].split(",") if parts["names"] else [],
        value=parts["value"],
        default=parts["default"],
        repeats=bool(parts["repeats"]),
        needs=parts["needs"].split(),
        excludes=parts["excludes"].split(),
        help=description,
    )
