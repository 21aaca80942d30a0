"""What a command has left behind, anywhere in the cluster."""

from collections.abc import Iterable
from contextlib import suppress

import k8s
import slurm
import user
from node import SCRATCH_FOLDERS, Node
from services import wait_for

SETTLE_SECONDS = 10


def assert_none(suite: str, nodes: Iterable[Node]) -> None:
    """The cluster may take a moment to act on a deletion."""
    with suppress(TimeoutError):
        wait_for("a clean cluster", lambda: not _find(suite, nodes), SETTLE_SECONDS)
    found = _find(suite, nodes)
    assert not found, "left behind:\n" + "\n".join(found)


def container_state() -> set[str]:
    """The processes of all pods, and the files in each place where a container can write."""
    state = set()
    for process in k8s.container_processes():
        with suppress(OSError):
            state.add(f"process {process.name} {(process / 'comm').read_text().strip()}")
            for folder in ("", "dev", *SCRATCH_FOLDERS):
                state |= {f"file /{folder}/{path.name}" for path in (process / "root" / folder).glob("*")}
    return state


def _find(suite: str, nodes: Iterable[Node]) -> list[str]:
    found = [f"process {command}" for command in user.processes().values()]
    found += [f"file {path}" for path in user.SCRATCH.iterdir()]
    found += [f"file {path}" for node in nodes for path in node.scratch_files()]
    if suite == "k8s":
        pods = k8s.get("pods", "--all-namespaces")["items"]
        found += [f"pod {pod['metadata']['name']}" for pod in pods if pod["metadata"]["name"] != "other"]
    elif suite == "slurm":
        found += [f"job {job}" for job in slurm.jobs() if not job.startswith("other ")]
    return found
