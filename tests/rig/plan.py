"""What machine.py hands to stage.py inside the namespaces, and what comes back."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class File:
    content: bytes
    mode: int = 0o644
    owner: int = 0


@dataclass(frozen=True)
class Folder:
    mode: int = 0o755
    owner: int = 0


@dataclass(frozen=True)
class Link:
    target: str


@dataclass(frozen=True)
class Node:
    """A character device."""

    major: int
    minor: int
    mode: int = 0o666
    group: int = 0


@dataclass(frozen=True)
class Shared:
    """A file or folder of the real machine, mounted in rather than copied."""

    source: str


Entry = File | Folder | Link | Node | Shared


@dataclass(frozen=True)
class Plan:
    entries: dict[str, Entry]
    command: list[str]
    env: dict[str, str]
    cwd: str
    uid: int
    stdin: bytes
    repeat: int
    context_log: str
    privileged: bool  # real root, as opposed to root of a user namespace


@dataclass(frozen=True)
class Result:
    """Output and exit status are those of the last repeat; contexts and leftovers add up over all."""

    exit_status: int
    stdout: str
    stderr: str
    seconds: list[float]
    context_attempts: list[int]  # NVML indices, in order, refused attempts included
    contexts: list[int]
    processes_left: list[str]
    files_left: list[str]

    @property
    def report(self) -> Any:
        try:
            return json.loads(self.stdout)
        except ValueError as error:
            raise AssertionError(f"exit {self.exit_status} without JSON:\n{self.stdout}\n{self.stderr}") from error
