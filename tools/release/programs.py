"""Runs the tools that a release needs."""

import os
import subprocess
from pathlib import Path


class ReleaseError(Exception):
    """The release cannot be made; the message says why."""


def output_of(*command: str | Path) -> str:
    words = [str(word) for word in command]
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment, check=False)
    if done.returncode != 0:
        raise ReleaseError(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
