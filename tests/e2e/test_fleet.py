"""`fleet ssh` and the examples, over a stand-in for ssh. scripts/test-cluster has the real one."""

import textwrap
from dataclasses import replace

import pytest

from machine import REPOSITORY, SYSTEM_LIBRARIES, working_machine
from scenario import A10_VGPU, T4, Fault

SSH = """#!/bin/sh
case $* in
  *SessionType*--\\ old*) echo "command-line: line 0: Bad configuration option: sessiontype" >&2; exit 255 ;;
esac
while [ "$1" != -- ]; do shift; done
case $2 in
  bad*) export LD_LIBRARY_PATH=/opt/stubs ;;
  stuck) export STUCK=1 ;;
  away) echo "ssh: connect to host away port 22: No route to host" >&2; exit 255 ;;
esac
shift 2
echo "Welcome"
exec sh -c "$*"
"""


def fleet(*hosts):
    machine = working_machine(faults=[Fault("cuInit", "hang", if_set="STUCK")])
    machine.install_stub("/opt/stubs")
    machine.write("/opt/bin/ssh", SSH, 0o755)
    return machine.run("gpuwhy", "fleet", "ssh", "--deadline=3", "--save=/tmp/saved", "--format=json", "--", *hosts)


def test_nodes_are_grouped_by_cause_and_none_without_an_answer_is_healthy():
    result = fleet("a", "bad1", "stuck", "b", "away", "bad2")
    assert [(group["state"], group["cause"], group["nodes"]) for group in result.report["groups"]] == [
        ("fault", "stub-libcuda-loaded", ["bad1", "bad2"]),
        ("hung", None, ["stuck"]),
        ("unreachable", None, ["away"]),
        ("ok", None, ["a", "b"]),
    ]
    saved = ["/tmp/saved", *(f"/tmp/saved/{name}.json" for name in ("a", "b", "bad1", "bad2"))]
    assert (result.exit_status, sorted(result.files_left)) == (1, saved)


@pytest.mark.parametrize(("hosts", "status"), [(["a"], 0), (["a", "away"], 3), (["a;reboot"], 2), (["-oX=y"], 2)])
def test_the_exit_status_is_the_worst_nodes(hosts, status):
    assert fleet(*hosts).exit_status == status


def test_an_ssh_that_is_older_than_one_of_the_settings():
    assert fleet("old").exit_status == 0


UNLICENSED = replace(A10_VGPU, licence="refused")
PROLOG = (REPOSITORY / "docs/examples/slurm-prolog.sh").read_text()
INIT_CONTAINER = textwrap.dedent(
    (REPOSITORY / "docs/examples/init-container.yaml").read_text().split("- |\n")[1].split("      resources:")[0]
)


@pytest.mark.parametrize("example", ["prolog", "init container"])
@pytest.mark.parametrize(
    ("gpus", "faults", "variables", "status"),
    [
        ([T4], [], {}, 0),
        ([UNLICENSED], [], {}, 1),
        ([T4, T4], [], {"SLURM_JOB_GPUS": "5", "CUDA_VISIBLE_DEVICES": "1"}, 0),
        ([T4, T4], [], {"SLURM_JOB_GPUS": "5", "CUDA_VISIBLE_DEVICES": "5"}, 0),
        ([T4], [], {"CUDA_VISIBLE_DEVICES": "MIG-00000000-0000-0000-0000-000000000000"}, 0),
        ([T4], [], {"LD_LIBRARY_PATH": f"/opt/stubs:{SYSTEM_LIBRARIES}"}, 0),
        ([T4], [Fault("cuInit", "error", 12345)], {}, 0),
    ],
)
def test_an_example_stops_work_only_for_a_named_fault_of_the_node(example, gpus, faults, variables, status):
    machine = working_machine(gpus, faults=faults, place="host" if example == "prolog" else "pod")
    machine.install_stub("/opt/stubs")
    if example == "prolog":
        machine.env |= {"GPUWHY": "gpuwhy", "SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "0"} | variables
    else:
        machine.env |= {name: value for name, value in variables.items() if not name.startswith("SLURM")}
    assert machine.run("bash", "-c", PROLOG if example == "prolog" else INIT_CONTAINER).exit_status == status
