"""one_module.py MODULE FILE: runs one module of CPython's tests, and saves each result in the file."""

import faulthandler
import importlib
import json
import socket
import sys
import unittest
from pathlib import Path

GIVE_UP_SECONDS = 900
# A network namespace does not keep these in. The tests skip a family whose names are missing.
OTHER_FAMILIES = ("AF_VSOCK", "IOCTL_VM_SOCKETS_GET_LOCAL_CID", "AF_BLUETOOTH", "AF_QIPCRTR")


def names_in(suite: unittest.TestSuite | unittest.TestCase) -> list[str]:
    return [suite.id()] if isinstance(suite, unittest.TestCase) else [name for one in suite for name in names_in(one)]


def hide_missing_protocol() -> None:
    """The tests take UDP-Lite for granted if it has a number, and some then hang on a kernel without it."""
    try:
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM, vars(socket)["IPPROTO_UDPLITE"]).close()
    except OSError:
        del vars(socket)["IPPROTO_UDPLITE"]


def main(module: str, file: Path) -> None:
    faulthandler.dump_traceback_later(GIVE_UP_SECONDS, exit=True)
    # Without a list, a test that asks for the network gets it.
    vars(importlib.import_module("test.support"))["use_resources"] = ["cpu", "subprocess", "walltime"]
    hide_missing_protocol()
    for name in OTHER_FAMILIES:
        vars(socket).pop(name, None)
    suite = unittest.defaultTestLoader.loadTestsFromName(f"test.{module}")
    results = dict.fromkeys(names_in(suite), "passed")
    outcome = unittest.TextTestRunner(verbosity=2).run(suite)
    for result, tests in (("skipped", outcome.skipped), ("failed", outcome.failures), ("failed", outcome.errors)):
        results |= {test.id(): result for test, _ in tests}
    file.write_text(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
