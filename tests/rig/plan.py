"""What machine.py hands to stage.py inside the namespaces, and what comes back.

These are named tuples, which load faster than dataclasses: each staged run imports them anew.
"""

import json
from typing import Any, NamedTuple


class File(NamedTuple):
    content: bytes
    mode: int = 0o644
    owner: int = 0


class Folder(NamedTuple):
    mode: int = 0o755
    owner: int = 0


class Link(NamedTuple):
    target: str


class Node(NamedTuple):
    """A character device."""

    major: int
    minor: int
    mode: int = 0o666
    group: int = 0


class Shared(NamedTuple):
    """A file or folder of the real machine, mounted in rather than copied."""

    source: str


Entry = File | Folder | Link | Node | Shared


class Plan(NamedTuple):
    entries: dict[str, Entry]
    command: list[str]
    env: dict[str, str]
    cwd: str
    uid: int
    stdin: bytes
    repeat: int
    context_log: str
    hidden: list[str]  # real files below /usr that the machine must not have
    loader_cache: str  # the real file that keeps ld.so.cache between machines with the same libraries
    privileged: bool  # real root, as opposed to root of a user namespace


class Result(NamedTuple):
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
