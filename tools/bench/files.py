"""`lint` and `diff` on many files."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.figures import BARE_PYTHON, LONG_REPEATS, MIDDLE_REPEATS, SHORT_REPEATS, Figure, measure
from machine import REPOSITORY, Machine
from plan import Shared

FIXTURES = REPOSITORY / "tests/fixtures"
LINT = ("gpuwhy", "lint", "--gpu", "RTX 5090", "--driver", "580")
# What a script that compares snapshots pays before it compares.
LOAD_ALL = ("python3", "-c", "import glob, json\nfor name in glob.glob('/files/*'): json.load(open(name))")


def write_repository(root: Path) -> None:
    """A hundred services of a hundred files: eight that lint judges, ten other YAML files and scripts, and code."""
    plans = sorted((FIXTURES / "plans").iterdir())
    for service in range(100):
        folder = root / f"service-{service}"
        folder.mkdir()
        for path in plans:
            (folder / path.name).write_bytes(path.read_bytes())
        for number in range(100 - len(plans)):
            ending = ("yaml", "sh")[number % 2] if number < 10 else "py"
            (folder / f"file-{number}.{ending}").write_text("# a line of some other file\n" * 100)


def lint() -> Iterator[Figure]:
    machine = Machine()
    machine.write("/Dockerfile", (FIXTURES / "plans/Dockerfile").read_bytes())
    one, python = (
        measure(machine, (*LINT, "/Dockerfile"), SHORT_REPEATS, (1,)),
        measure(machine, BARE_PYTHON, SHORT_REPEATS),
    )
    yield Figure("lint one Dockerfile", "ms", one.seconds * 1000, 30, python.seconds * 1000, "python3 -c pass")
    with tempfile.TemporaryDirectory(prefix="gpuwhy-bench-") as folder:
        write_repository(Path(folder))
        machine.add("/files", Shared(folder))
        ours = measure(machine, (*LINT, "/files"), MIDDLE_REPEATS, (1,))
        grep = measure(machine, ("grep", "-rl", "torch", "/files"), MIDDLE_REPEATS)
        yield Figure("lint 10,000 files", "ms", ours.seconds * 1000, 1000, grep.seconds * 1000, "grep -r")


def diff() -> Iterator[Figure]:
    usual = (FIXTURES / "snapshots/version-1.json").read_text()
    machine = Machine()
    times = []
    with tempfile.TemporaryDirectory(prefix="gpuwhy-bench-") as folder:
        machine.add("/files", Shared(folder))
        for count in (1000, 10000):
            for node in range(count):
                text = usual.replace("535.230.02", f"535.{node}.02") if node % 100 == 7 else usual
                Path(folder, f"node-{node}.json").write_text(text)
            ours = measure(machine, ("gpuwhy", "diff", "/files"), LONG_REPEATS, (1,))
            if len(ours.stdout.splitlines()) > 24:
                sys.exit(f"this is more than one screen:\n{ours.stdout}")
            times.append((ours.seconds, measure(machine, LOAD_ALL, LONG_REPEATS).seconds))
    (small, small_peer), (large, large_peer) = times
    yield Figure("diff 1,000 snapshots", "ms", small * 1000, 2000, small_peer * 1000, "json.load")
    yield Figure("  time up to 10,000 (linear is 10)", "x", large / small, 12, large_peer / small_peer, "json.load")
