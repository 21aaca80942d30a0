"""Finds and runs the native program that was installed with this package."""

import os
import subprocess
from pathlib import Path
from typing import Mapping, Optional, Sequence

# No fault, fault, unknown.
_ANSWERS = (0, 1, 3)


class Error(RuntimeError):
    """gpuwhy could not start, or gave no report."""


def locate() -> str:
    """PATH is not searched: the environment need not be active, and another gpuwhy may be of another version."""
    # bin/ is beside the package after `pip install --target`, and else beside the lib/ of lib/python3.N/site-packages.
    folders = list(Path(os.path.abspath(__file__)).parents)[1:5]
    for folder in folders:
        if os.path.isfile(folder / "bin/gpuwhy"):
            return str(folder / "bin/gpuwhy")
    raise Error(f"no bin/gpuwhy belongs to the package in {folders[0]}; install gpuwhy again with pip")


def output_of(arguments: Sequence[str], given: bytes = b"", variables: Optional[Mapping[str, str]] = None) -> str:
    program = locate()
    try:
        done = subprocess.run(
            [program, *arguments],
            input=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **(variables or {})},
        )
    except OSError as error:
        raise Error(f"cannot start {program}: {error.strerror}") from error
    if done.returncode not in _ANSWERS or not done.stdout:
        raise Error(done.stderr.decode(errors="replace").strip() or f"{program} ended with status {done.returncode}")
    return done.stdout.decode(errors="replace")
