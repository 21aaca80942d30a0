"""How a figure is taken and shown."""

import os
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from machine import Machine

MEGABYTE = 1_000_000
SHORT_REPEATS = 21
MIDDLE_REPEATS = 7
LONG_REPEATS = 3
EXPLAINED = (0, 1, 3)  # every exit status that comes with a report

# What a checker written in Python pays before its first line.
BARE_PYTHON = ("python3", "-c", "pass")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    stdout: str


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    value: float
    target: float
    baseline: float
    baseline_name: str
    more_is_better: bool = False

    @property
    def met(self) -> bool:
        return self.value >= self.target if self.more_is_better else self.value <= self.target

    def __str__(self) -> str:
        target = f"{'>=' if self.more_is_better else '<='} {self.target:g}"
        return (
            f"{self.name:<44}{self.value:>8.1f} {self.unit:<5}{target:>8}  {'met' if self.met else 'MISSED':<7}"
            f"{self.baseline:>8.1f} {self.baseline_name}"
        )


def measure(machine: Machine, command: tuple[str, ...], repeat: int, statuses: tuple[int, ...] = (0,)) -> Cost:
    """The median time, taken inside the namespace, and the peak resident memory of the largest process."""
    timed = machine.run(*command, repeat=repeat)
    if timed.exit_status not in statuses:
        sys.exit(f"{' '.join(command)} exited with {timed.exit_status}:\n{timed.stdout}{timed.stderr}")
    # A child's peak starts at its parent's size, so a small parent has to take it.
    kibibytes = int(machine.run("time", "--format", "%M", *command).stderr.split()[-1])
    return Cost(statistics.median(timed.seconds), kibibytes * 1024 / MEGABYTE, timed.stdout)


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), os.uname().machine)
    return f"{model}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}"
