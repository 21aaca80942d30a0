"""Runs `gpuwhy lint` on files that a test writes."""

import json
import subprocess

from machine import BINARY

T4 = ("--gpu", "T4", "--driver", "535")
BLACKWELL = ("--gpu", "RTX 5090", "--driver", "580")


def run_lint(folder, files, *options, form="json", path="."):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    command = [BINARY, "lint", path, "--format", form, *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60, check=False)


def findings(result):
    return json.loads(result.stdout)["findings"]


def found(result):
    return [(one["cause"], one["severity"]) for one in findings(result)]


def corrected(files, finding):
    """The files with the finding's correction in the place of its line."""
    lines = files[finding["file"]].split("\n")
    lines[finding["line"] - 1] = finding["correction"]
    return {**files, finding["file"]: "\n".join(lines)}
