"""Tells why a program cannot use an NVIDIA GPU: `gpuwhy.check()`."""

import json
import sys
from typing import Optional

from gpuwhy._program import Error, output_of
from gpuwhy._report import Report

__all__ = ["Error", "Report", "check"]


def check(*, quick: bool = False, timeout: Optional[float] = None) -> Report:
    """Diagnoses this machine and this interpreter. It all happens in child processes: nothing is loaded into this one.

    `quick` reads the frameworks from disk and imports none. `timeout` is the longest wait for one step, in seconds.
    A fault is part of the report; `Error` means that there is no report.
    """
    arguments = ["check", "--format", "json"]
    # An embedded interpreter may have no file.
    if sys.executable:
        arguments += ["--python", sys.executable]
    if quick:
        arguments.append("--quick")
    if timeout is not None:
        arguments += ["--timeout", str(timeout)]
    return Report(json.loads(output_of(arguments)))
