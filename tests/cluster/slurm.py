"""Slurm with a slurmd on each node."""

from pathlib import Path

import user
from node import Node
from services import WORK, Services, run, wait_for, write

FOLDER = WORK / "slurm"
PROLOG = FOLDER / "site-prolog"  # runs before each job, if a test has put it there
WOKEN = FOLDER / "woken"  # exists once Slurm has tried to start the cloud node

CONFIG = f"""
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation={FOLDER}/state
SlurmdSpoolDir={FOLDER}/spool-%n
SlurmdPidFile={FOLDER}/%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
DefMemPerCPU=500
GresTypes=gpu
ReturnToService=2
Prolog={FOLDER}/prolog
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
PrivateData=cloud
SuspendProgram=/bin/true
ResumeProgram={FOLDER}/resume
SuspendTime=86400
NodeName=cloud1 NodeAddr=127.0.0.1 Port=17005 CPUs=2 RealMemory=2000 Gres=gpu:1 State=CLOUD
NodeName=n[1-4] NodeAddr=127.0.0.1,127.0.0.1,127.0.0.1,127.0.0.1 Port=[17001-17004] CPUs=2 RealMemory=2000 Gres=gpu:1
PartitionName=gpu Nodes=n[1-4] Default=YES State=UP PriorityTier=2
PartitionName=half Nodes=n[3-4] State=UP PriorityTier=2
PartitionName=spare Nodes=n[1-4] State=UP Hidden=YES PriorityTier=1
PartitionName=cloud Nodes=cloud1 State=UP Hidden=YES
"""


def start(nodes: list[Node], services: Services) -> None:
    write(Path("/etc/slurm/slurm.conf"), CONFIG)
    write(Path("/etc/slurm/gres.conf"), "Name=gpu File=/dev/nvidia0\n")
    write(FOLDER / "prolog", f"#!/bin/sh\n[ ! -e {PROLOG} ] || exec {PROLOG}\n", 0o755)
    write(FOLDER / "resume", f"#!/bin/sh\n: >{WOKEN}\n", 0o755)
    Path("/run/munge").mkdir()
    run("mungekey", "--create", f"--keyfile={FOLDER}/key")
    services.start("munged", "munged", "--foreground", f"--key-file={FOLDER}/key", f"--seed-file={FOLDER}/seed")
    wait_for("munged", lambda: run("munge", "--no-input"))
    services.start("slurmctld", "slurmctld", "-D")
    for node in nodes:
        services.start(f"slurmd-{node.name}", *node.inside("slurmd", "-D", "-N", node.name))
    wait_for("idle nodes", _all_idle)


def states() -> dict[str, str]:
    lines = run("sinfo", "--noheader", "--Node", "--partition=gpu", "--format=%N %T").splitlines()
    return dict(map(str.split, lines))


def jobs() -> list[str]:
    return run("squeue", "--noheader", "--format=%j %T %N").splitlines()


def occupy(node: str, *needs: str) -> None:
    """With a job of another user's."""
    options = ["--job-name=other", f"--nodelist={node}", "--output=/dev/null", "--chdir=/"]
    run("sbatch", *options, *(needs or ["--gres=gpu:1"]), "--wrap=sleep 600")
    wait_for("the job to start", lambda: f"other RUNNING {node}" in jobs())


def reset() -> None:
    PROLOG.unlink(missing_ok=True)
    for owner in ("root", user.NAME):
        run("scancel", f"--user={owner}")
    wait_for("the jobs to end", lambda: not jobs())
    for name, state in states().items():
        if state.startswith(("drain", "down")):
            run("scontrol", "update", f"NodeName={name}", "State=RESUME")
    wait_for("idle nodes", _all_idle)


def _all_idle() -> bool:
    return set(states().values()) == {"idle"}
