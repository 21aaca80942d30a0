"""`fleet` and `pod` over stand-ins for ssh and kubectl. scripts/test-cluster has the real ones."""

import json
from dataclasses import replace

import pytest

from answers import leading
from machine import working_machine
from scenario import A10_VGPU, CONTEXT_LOG, Fault

SSH = """#!/bin/sh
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
KUBECTL = """#!/bin/sh
case "$*" in
  get*pod/train) cat /opt/pod.json ;;
  get*nodes) cat /opt/nodes.json ;;
  get*events*) echo '{"items": []}' ;;
  exec*) while [ "$1" != -- ]; do shift; done; shift; exec "$@" ;;
  logs*) ;;
  *) echo "Error from server (Forbidden)" >&2; exit 1 ;;
esac
"""
CONTAINER = {"name": "main", "image": "ours", "resources": {"limits": {"nvidia.com/gpu": "1"}}}
UNSCHEDULED = {"type": "PodScheduled", "status": "False", "message": "0/1 nodes: 1 Insufficient nvidia.com/gpu."}


def fleet(*hosts):
    machine = working_machine(faults=[Fault("cuInit", "hang", if_set="STUCK")])
    machine.install_stub("/opt/stubs")
    machine.write("/opt/bin/ssh", SSH, 0o755)
    return machine.run("gpuwhy", "fleet", "ssh", "--deadline=3", "--save=/tmp/saved", "--format=json", "--", *hosts)


def cluster(status, nodes):
    machine = working_machine([replace(A10_VGPU, licence="refused")], place="pod")
    machine.write("/opt/bin/kubectl", KUBECTL, 0o755)
    pod = {"metadata": {"name": "train"}, "spec": {"containers": [CONTAINER]}, "status": status}
    machine.write("/opt/pod.json", json.dumps(pod))
    items = [{"metadata": {"name": "n"}, "status": {"allocatable": offer, "capacity": offer}} for offer in nodes or ()]
    machine.write("/opt/nodes.json", "" if nodes is None else json.dumps({"items": items}))
    return machine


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


def test_a_running_pod_is_checked_from_inside_and_left_as_it_was():
    machine = cluster({"containerStatuses": [{"name": "main", "state": {"running": {}}}]}, None)
    machine.link("/opt/bin/kubectl-gpuwhy", "gpuwhy")
    result = machine.run("kubectl-gpuwhy", "train", "--format=json")
    leading(result, "vgpu-unlicensed")
    assert (result.files_left, result.processes_left) == ([], [])


def test_where_no_folder_can_hold_the_binary_python_runs_it_from_memory():
    machine = cluster({"containerStatuses": [{"name": "main", "state": {"running": {}}}]}, None)
    locks = f"mount --bind {CONTEXT_LOG} {CONTEXT_LOG}; mount -o remount,bind,ro /"
    leading(machine.run("sh", "-ec", f"{locks}; gpuwhy pod train --format=json"), "vgpu-unlicensed")


@pytest.mark.parametrize(
    ("nodes", "causes"),
    [
        ([{"nvidia.com/gpu": "4"}], ["gpus-all-allocated"]),
        ([{"nvidia.com/gpu": "0"}], ["device-plugin-not-ready"]),
        ([{"nvidia.com/mig-1g.5gb": "7"}], ["device-plugin-not-ready"]),
        (None, []),
    ],
)
def test_the_nodes_tell_why_a_pod_is_pending(nodes, causes):
    report = cluster({"conditions": [UNSCHEDULED]}, nodes).run("gpuwhy", "pod", "train", "--format=json").report
    assert [one["cause"] for one in report["findings"] if one["confidence"] != "possible"] == causes
    assert report["status"] == ("fault" if causes else "unknown")


def test_a_dry_run_prints_an_unprivileged_pod_that_asks_for_its_gpu():
    result = cluster({}, [{"nvidia.com/gpu": "4"}, {}]).run("gpuwhy", "fleet", "k8s", "--dry-run")
    (pod,) = result.report["items"]
    assert pod["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "1"
    assert pod["spec"]["securityContext"]["runAsNonRoot"]


def test_nothing_is_started_unconfirmed():
    result = cluster({}, [{"nvidia.com/gpu": "4"}]).run("gpuwhy", "fleet", "k8s")
    assert (result.exit_status, "1 GPU node" in result.stderr, "--yes" in result.stderr) == (2, True, True)
