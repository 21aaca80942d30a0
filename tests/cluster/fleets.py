"""One way to call all three kinds of `gpuwhy fleet`, and to read the answer."""

import images
import ssh
import user
from plan import Result

NAMES = ("n1", "n2", "n3", "n4")
ALL_OK = dict.fromkeys(NAMES, "ok")
TARGETS: dict[str, list[str]] = {
    "k8s": ["--image", images.USUAL, "--yes"],
    "slurm": [],
    "ssh": [*NAMES, "--ssh-config", str(ssh.CONFIG)],
}


def start(suite: str, *options: str) -> user.Command:
    return user.Command("gpuwhy", "fleet", suite, *TARGETS[suite], "--format", "json", *options)


def run(suite: str, *options: str) -> Result:
    return start(suite, *options).finish()


def states(result: Result) -> dict[str, str]:
    return {node["name"]: node["state"] for node in result.report["nodes"]}


def causes(result: Result) -> dict[str, str]:
    return {node["name"]: node["cause"] for node in result.report["nodes"] if node["state"] == "fault"}
