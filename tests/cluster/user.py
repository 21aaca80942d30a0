"""The ordinary user who runs gpuwhy against the cluster."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from machine import BINARY
from plan import Result
from services import WORK, Word, write

NAME = "tester"
UID = 61234
HOME = WORK / "home"
SCRATCH = WORK / "scratch"
GIVE_UP_SECONDS = 120


def create() -> None:
    with open("/etc/passwd", "a") as users, open("/etc/group", "a") as groups:
        users.write(f"{NAME}:*:{UID}:{UID}::{HOME}:/bin/bash\n")
        groups.write(f"{NAME}:*:{UID}:\n")
    for folder in (HOME, SCRATCH):
        folder.mkdir()
        os.chown(folder, UID, UID)
    write(WORK / "bin/gpuwhy", BINARY.read_bytes(), 0o755)
    (WORK / "bin/kubectl-gpuwhy").symlink_to("gpuwhy")


class Command:
    """Runs in a process group of its own, as under a shell."""

    def __init__(self, *command: Word, stdin: str = "/dev/null") -> None:
        self._start = time.monotonic()
        with open(stdin, "rb") as source:
            self._process = subprocess.Popen(
                command,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                cwd=HOME,
                env={"PATH": os.environ["PATH"], "HOME": str(HOME), "USER": NAME, "TMPDIR": str(SCRATCH)},
                user=UID,
                group=UID,
                extra_groups=[],
                start_new_session=True,
                # A shell that starts the tests in the background has them ignore it.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def press_ctrl_c(self) -> None:
        os.killpg(self._process.pid, signal.SIGINT)

    def finish(self) -> Result:
        try:
            stdout, stderr = self._process.communicate(timeout=GIVE_UP_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            raise
        print(f"{self._process.args!r} exited with {self._process.returncode}\n{stdout}\n{stderr}")
        return Result(self._process.returncode, stdout, stderr, [time.monotonic() - self._start], [], [], [], [])


def run(*command: Word) -> Result:
    return Command(*command).finish()


def processes() -> dict[int, str]:
    """The user's own on every node, and anything of gpuwhy's in a container."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = (folder / "cmdline").read_text(errors="replace").replace("\0", " ")
            program = os.readlink(folder / "exe")
            if folder.stat().st_uid == UID or "gpuwhy" in Path(program).name or has_driver(int(folder.name)):
                found[int(folder.name)] = command[:200]
    return found


def has_driver(pid: int) -> bool:
    try:
        return "libcuda.so" in Path(f"/proc/{pid}/maps").read_text()
    except OSError:
        return False
