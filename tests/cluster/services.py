"""Starts and stops daemons inside the sandbox, and waits for them."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = Path("/run/cluster")
LOGS = WORK / "logs"

Word = str | Path


class Services:
    """Daemons that end together, the last one first."""

    def __init__(self) -> None:
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> "Services":
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes):
            process.kill()
            process.wait()

    def start(self, name: str, *command: Word) -> int:
        with (LOGS / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd="/", start_new_session=True
            )
        self._processes.append(process)
        return process.pid


def run(*command: Word, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=60, check=False)
    if done.returncode != 0:
        raise ChildProcessError(f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def wait_for(what: str, condition: Callable[[], object], seconds: float = 90) -> None:
    """A command that fails inside the condition means "not yet"."""
    deadline = time.monotonic() + seconds
    problem = ""
    while time.monotonic() < deadline:
        try:
            if condition():
                return
        except ChildProcessError as error:
            problem = f": {error}"
        time.sleep(0.3)
    raise TimeoutError(f"waited {seconds} s for {what}{problem}")


def write(path: Path, content: str | bytes, mode: int = 0o644) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(mode)
    return path


def write_json(path: Path, value: object) -> Path:
    return write(path, json.dumps(value))
