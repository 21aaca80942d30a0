"""Process 1 of a staged machine: reads a Plan on standard input, enters its root, runs it and writes a Result."""

import contextlib
import fcntl
import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import new_root
from plan import Plan, Result

# Where a program might drop a temporary file or a core dump.
WRITABLE = ("/tmp", "/var/tmp", "/run", "/dev/shm", "/root", "/home")
SECONDS_FOR_KILLED_PROCESSES_TO_END = 2


def memory_file(content: bytes = b"") -> int:
    descriptor = os.memfd_create("stream")
    os.pwrite(descriptor, content, 0)
    # The kernel does not lock a memfd's position, so writers that share it would overwrite each other.
    fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)
    return descriptor


def read_back(descriptor: int) -> str:
    return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")


def files() -> set[str]:
    return {str(path) for folder in WRITABLE for path in Path(folder).rglob("*")}


def surviving_processes() -> list[str]:
    """Orphans become our children, so having none left means that everything has ended."""
    deadline = time.monotonic() + SECONDS_FOR_KILLED_PROCESSES_TO_END
    while time.monotonic() < deadline:
        try:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                time.sleep(0.01)
        except ChildProcessError:
            return []
    names = []
    for process in Path(new_root.REAL_PROC).iterdir():
        if process.name.isdigit() and process.name != "1":
            with contextlib.suppress(OSError):
                names.append((process / "comm").read_text().strip())
    return names


def run(plan: Plan) -> Result:
    files_before = files()
    # Naming no user lets Python use vfork, which keeps its own size out of the timings.
    user = plan.uid or None
    seconds = []
    for _ in range(plan.repeat):
        # Files, not pipes: a process that is left behind must not keep us waiting.
        stdin, stdout, stderr = memory_file(plan.stdin), memory_file(), memory_file()
        start = time.perf_counter()
        exit_status = subprocess.call(
            plan.command,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            env=plan.env,
            cwd=plan.cwd,
            user=user,
            group=user,
            extra_groups=[] if user else None,
        )
        seconds.append(time.perf_counter() - start)

    processes_left = surviving_processes()
    events = [line.split() for line in Path(plan.context_log).read_text().splitlines()]
    return Result(
        exit_status=exit_status,
        stdout=read_back(stdout),
        stderr=read_back(stderr),
        seconds=seconds,
        context_attempts=[int(gpu) for event, gpu in events if event == "attempted"],
        contexts=[int(gpu) for event, gpu in events if event == "created"],
        processes_left=processes_left,
        files_left=sorted(files() - files_before),
    )


def main() -> None:
    if os.getpid() != 1:
        sys.exit("stage.py mounts over things: only machine.py starts it, in namespaces of its own")
    plan: Plan = pickle.load(sys.stdin.buffer)
    os.umask(0o022)
    os.chroot(new_root.build(Path(sys.argv[1]), plan))
    os.chdir("/")
    pickle.dump(run(plan), sys.stdout.buffer)


if __name__ == "__main__":
    main()
