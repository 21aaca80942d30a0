"""How each tool of the comparison is run, and how its output is judged."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from compare.machines import Case
from machine import Machine
from plan import Result, Shared
from real_environment import FOLDER, site

ENV_DOCTOR = "pip-env-doctor-0.3.5"
LIMIT_SECONDS = 180
TIMED_OUT = 124  # timeout's exit status
# It must run in the user's interpreter to see torch. Its packages come last, so that they displace none of the user's.
START_ENV_DOCTOR = "import sys; sys.path.append(sys.argv.pop(1)); from env_doctor.cli import main; sys.exit(main())"


class Outcome(Enum):
    NAMED = "named the cause"
    SYMPTOM = "showed a failure, named no cause"
    WRONG = "named a wrong cause"
    WELL = "showed nothing wrong"
    ALARM = "raised a false alarm"
    CRASHED = "crashed"
    HUNG = "hung"


@dataclass(frozen=True)
class Tool:
    name: str
    command: tuple[str, ...]
    read: Callable[[Case, Result], Outcome]

    def run(self, case: Case) -> Result:
        return equip(case.stage()).run("timeout", str(LIMIT_SECONDS), *self.command)

    def judge(self, case: Case, result: Result) -> Outcome:
        if result.exit_status == TIMED_OUT:
            return Outcome.HUNG
        if not 0 <= result.exit_status < 128:
            return Outcome.CRASHED
        outcome = self.read(case, result)
        return Outcome.ALARM if not case.cause and outcome in (Outcome.SYMPTOM, Outcome.WRONG) else outcome


def equip(machine: Machine) -> Machine:
    """Adds what the peers expect of a real machine. gpuwhy gets the same."""
    here = Path(__file__).parent
    machine.write("/usr/bin/nvidia-smi", (here / "nvidia_smi.py").read_bytes(), 0o755)
    machine.write("/opt/bridge/sitecustomize.py", (here / "bridge.py").read_bytes())
    machine.add(str(FOLDER / ENV_DOCTOR), Shared(str(FOLDER / ENV_DOCTOR)))
    machine.env |= {"PYTHONPATH": "/opt/bridge", "PYTHONDONTWRITEBYTECODE": "1", "LANG": "C.UTF-8"}
    return machine


def read_gpuwhy(case: Case, result: Result) -> Outcome:
    """Only its first finding counts, and not one that it calls merely possible."""
    if result.exit_status not in (0, 1, 3):
        return Outcome.CRASHED
    if first := re.search(r"\[([a-z-]+),\s+(?:proved|certain|likely)\b", result.stdout):
        return Outcome.NAMED if first[1] == case.cause else Outcome.WRONG
    return Outcome.SYMPTOM if result.exit_status else Outcome.WELL


def peer_reader(blame: str, symptom: str) -> Callable[[Case, Result], Outcome]:
    """The cause counts wherever the user would see it: in the report, a warning of torch's or a traceback."""

    def read(case: Case, result: Result) -> Outcome:
        output = result.stdout + result.stderr
        if case.words and re.search(case.words, output, re.IGNORECASE):
            return Outcome.NAMED
        if "Traceback (most recent call last)" in output:
            return Outcome.CRASHED
        if blame and re.search(blame, output):
            return Outcome.WRONG
        return Outcome.SYMPTOM if re.search(f"{symptom}|UserWarning", output) else Outcome.WELL

    return read


TOOLS = (
    Tool("gpuwhy", ("gpuwhy", "check"), read_gpuwhy),
    Tool(
        "collect_env",
        ("python", "-m", "torch.utils.collect_env"),
        peer_reader(blame="", symptom="Is CUDA available: (False|N/A)"),
    ),
    # Its remarks on nvcc, TensorFlow, JAX and LD_LIBRARY_PATH are not about torch, and are not held against it.
    Tool(
        "env-doctor",
        ("python", "-c", START_ENV_DOCTOR, str(site(ENV_DOCTOR)), "check"),
        peer_reader(
            blame="CRITICAL CONFLICT|ARCHITECTURE MISMATCH|torch is NOT installed",
            symptom="No NVIDIA Driver detected",
        ),
    ),
)
