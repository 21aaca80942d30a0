"""Runs gpuwhy and its peers on the same staged machines, saves what each said, and prints the summary table."""

import shutil
import statistics
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench.figures import processor
from compare.contestants import ENV_DOCTOR, TOOLS, Outcome, Tool
from compare.machines import CASES, CPU_TORCH, NEW_TORCH, TORCH, Case
from machine import REPOSITORY, CannotStageError
from real_environment import site

OUTPUT = REPOSITORY / "build/compare"
ON_FAULTY = (Outcome.NAMED, Outcome.SYMPTOM, Outcome.WRONG, Outcome.WELL, Outcome.CRASHED, Outcome.HUNG)
ON_HEALTHY = (Outcome.WELL, Outcome.ALARM, Outcome.CRASHED, Outcome.HUNG)


@dataclass(frozen=True)
class Trial:
    case: Case
    tool: Tool
    outcome: Outcome
    seconds: float


def attempt(case: Case, tool: Tool) -> Trial:
    result = tool.run(case)
    trial = Trial(case, tool, tool.judge(case, result), result.seconds[0])
    (OUTPUT / case.name).mkdir(exist_ok=True)
    (OUTPUT / case.name / f"{tool.name}.txt").write_text(
        f"{result.stdout}\n--- standard error\n{result.stderr}\n--- exit status {result.exit_status}\n"
    )
    sys.stderr.write(f"{case.name:<36}{tool.name:<13}{trial.seconds:>6.1f} s  {trial.outcome.value}\n")
    return trial


def attempt_all(cases: Sequence[Case]) -> list[Trial]:
    """One at a time, for the sake of the times. Only a hang, which uses no processor, is waited out alongside."""
    pairs = [(case, tool) for case in cases for tool in TOOLS]
    with ThreadPoolExecutor(len(pairs)) as pool:
        waiting = {pair: pool.submit(attempt, *pair) for pair in pairs if pair[0].hangs}
        done = {pair: attempt(*pair) for pair in pairs if pair not in waiting}
        return [done[pair] if pair in done else waiting[pair].result() for pair in pairs]


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(*first: str) -> Iterator[str]:
    yield row(*first, *(tool.name for tool in TOOLS))
    yield "|---" * (len(first) + len(TOOLS)) + "|"


def group(kind: str, trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> Iterator[str]:
    if not trials:
        return
    by_tool = [[trial for trial in trials if trial.tool is tool] for tool in TOOLS]
    for number, outcome in enumerate(outcomes):
        counts = (sum(trial.outcome is outcome for trial in own) for own in by_tool)
        yield row("" if number else f"{len(by_tool[0])} {kind}", outcome.value, *counts)
    yield row("", "median time", *(f"{statistics.median(trial.seconds for trial in own):.1f} s" for own in by_tool))


def summary(trials: Sequence[Trial]) -> Iterator[str]:
    yield from heading("machines", "result")
    yield from group("faulty", [trial for trial in trials if trial.case.cause], ON_FAULTY)
    yield from group("healthy", [trial for trial in trials if not trial.case.cause], ON_HEALTHY)


def details(cases: Sequence[Case], trials: Sequence[Trial]) -> Iterator[str]:
    yield from heading("layer", "machine")
    for case in cases:
        cells = (f"{trial.outcome.value}, {trial.seconds:.1f} s" for trial in trials if trial.case is case)
        yield row(case.layer, case.name, *cells)


def versions() -> str:
    packages = [(ENV_DOCTOR, "env_doctor"), *((name, "torch") for name in (TORCH, NEW_TORCH, CPU_TORCH))]
    return ", ".join(path.stem for name, package in packages for path in site(name).glob(f"{package}-*.dist-info"))


def main(names: list[str]) -> int:
    known = [case.name for case in CASES]
    if not set(names) <= set(known):
        print("usage: scripts/compare [MACHINE...], of:", *known, sep="\n  ", file=sys.stderr)
        return 2
    cases = [case for case in CASES if case.name in names or not names]
    shutil.rmtree(OUTPUT, ignore_errors=True)
    OUTPUT.mkdir(parents=True)
    print(f"The driver is simulated. {versions()}; {processor()}\n", flush=True)
    trials = attempt_all(cases)
    (OUTPUT / "results.md").write_text("\n".join([*summary(trials), "", *details(cases, trials), ""]))
    print("\n".join(summary(trials)))
    # More likely a fault of the staging than of the tool, and then all its counts are unfair.
    broken = [trial for trial in trials if not trial.case.cause and trial.outcome in (Outcome.CRASHED, Outcome.HUNG)]
    for trial in broken:
        print(f"{trial.tool.name} {trial.outcome.value} on the healthy {trial.case.name}", file=sys.stderr)
    return 1 if broken else 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except CannotStageError as error:
        sys.exit(f"cannot stage a machine: {error}")
