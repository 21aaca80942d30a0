"""What `gpuwhy run` costs a program, beside the bare program and gdb."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import real_environment
from bench.figures import MEGABYTE, MIDDLE_REPEATS, Figure, measure
from machine import BINARY, working_machine
from scenario import Fault

RUN = (str(BINARY), "run", "--")
GDB = ("gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt", "--args")
STARTS = 2000
JOB = """
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static void* nothing(void* same) { return same; }
int main(int count, char** words) {
  pthread_t thread;
  for (volatile long left = atol(words[2]); left > 0; --left) {
    if (*words[1] == 't' && pthread_create(&thread, 0, nothing, 0) == 0) pthread_join(thread, 0);
    if (*words[1] == 'p' && (fork() == 0 || wait(0) < 0)) _exit(0);
  }
}
"""


def added_seconds(command: Sequence[str], repeats: int) -> tuple[float, float, float]:
    """The bare time, and what gpuwhy and gdb add. They take turns, so that the machine's drift hits all alike."""
    rounds = []
    for _ in range(repeats):
        times = []
        for wrapper in ((), RUN, GDB):
            start = time.perf_counter()
            subprocess.run([*wrapper, *command], capture_output=True, stdin=subprocess.DEVNULL, check=wrapper != GDB)
            times.append(time.perf_counter() - start)
        rounds.append((times[0], times[1] - times[0], times[2] - times[0]))
    bare, ours, gdb = (statistics.median(one[column] for one in rounds) for column in range(3))
    return bare, ours, gdb


def overheads(job: str) -> Iterator[Figure]:
    _, start, gdb_start = added_seconds((job, "loop", "0"), 41)
    yield Figure("run, added at start", "ms", start * 1000, 10, gdb_start * 1000, "gdb")
    bare, ours, gdb = added_seconds((job, "loop", str(10**9)), 11)
    yield Figure("  to a CPU-bound job", "%", ours / bare * 100, 2, gdb / bare * 100, "gdb")
    for kind in ("thread", "process"):
        _, ours, gdb = added_seconds((job, kind, str(STARTS)), 11)
        each, gdb_each = ((added - base) / STARTS * 1e6 for added, base in ((ours, start), (gdb, gdb_start)))
        yield Figure(f"  to each {kind}", "us", each, 50, gdb_each, "gdb")


def peak_megabytes(gigabytes: float) -> float:
    command = ["time", "--format", "%M", *RUN, "head", "-c", str(int(gigabytes * 10**9)), "/dev/zero"]
    report = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True).stderr
    return int(report) * 1024 / MEGABYTE


def crash() -> Iterator[Figure]:
    for name in ("pip-torch-new", "pip-torch-old"):
        if not (real_environment.FOLDER / name).is_dir():
            print(f"{name} is not installed: run scripts/framework-check first")
            continue
        machine = real_environment.activate(
            working_machine(version="595.45.04", faults=[Fault("cuInit", "crash")]), name
        )
        # The time from the line before the crash to the end of the report.
        program = (
            "python",
            "-c",
            "import time, torch; print('AT', time.time(), flush=True); torch.cuda.is_available()",
        )
        after, whole = [], []
        for wrapper in (("gpuwhy", "run", "--"), GDB):
            cost = measure(machine, ("sh", "-c", '"$@" 2>&1; date +%s.%N', "sh", *wrapper, *program), MIDDLE_REPEATS)
            if "cuInit" not in cost.stdout:
                raise SystemExit(f"{wrapper[0]} gave no stack:\n{cost.stdout}")
            after.append(float(cost.stdout.split()[-1]) - float(cost.stdout.partition("AT ")[2].split()[0]))
            whole.append(cost.seconds)
        bare = measure(machine, program, MIDDLE_REPEATS, (139, -11)).seconds
        # No tool can do better than the bare program, so that is the ceiling.
        sooner, ceiling = whole[1] / whole[0], whole[1] / bare
        yield Figure(f"crash report before gdb's, {name}", "x", sooner, 5, ceiling, "bare", more_is_better=True)
        print(
            f"  bare {bare:.2f} s, gpuwhy {whole[0]:.2f} s, gdb {whole[1]:.2f} s;",
            f"after the crash {after[0]:.2f} s and {after[1]:.2f} s",
        )


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="gpuwhy-bench-") as folder:
        job = str(Path(folder, "job"))
        subprocess.run(["gcc", "-O2", "-xc", "-", "-o", job], input=JOB, text=True, check=True)
        yield from overheads(job)
    little = peak_megabytes(0.01)
    yield Figure(
        "  memory through 10 GB of output", "MB", peak_megabytes(10), round(little + 1), little, "through 10 MB"
    )
    yield from crash()
