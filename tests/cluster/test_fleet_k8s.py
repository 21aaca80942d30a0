import pytest
import yaml

import fleets
import images
import k8s
import leftovers
import user
from fleets import ALL_OK, states

pytestmark = pytest.mark.k8s

FLEET = ("gpuwhy", "fleet", "k8s", "--format", "json")


def test_an_image_with_only_what_is_asked_for():
    assert states(user.run(*FLEET, "--image", images.MINIMAL, "--yes", "--deadline", "30")) == ALL_OK


def test_nodes_without_a_kubelet_or_without_gpus(nodes):
    k8s.add_node_without_kubelet("lost", gpus=1, ready="Unknown")
    k8s.add_node_without_kubelet("silent", gpus=1)
    k8s.add_node_without_kubelet("cpu-only", gpus=0)
    result = fleets.run("k8s", "--deadline", "15")
    assert states(result) in [ALL_OK | {"lost": "unreachable", "silent": state} for state in ("hung", "unreachable")]
    assert result.exit_status == 3
    leftovers.assert_none("k8s", nodes.values())


def test_a_selector_and_a_toleration():
    selector = ("--selector", "kubernetes.io/hostname in (n1,n2)")
    k8s.kubectl("taint", "node", "n2", "reserved=yes:NoSchedule")
    try:
        refused = states(fleets.run("k8s", *selector, "--deadline", "15"))
        tolerated = states(fleets.run("k8s", *selector, "--toleration", "reserved"))
    finally:
        k8s.kubectl("taint", "node", "n2", "reserved-")
    assert refused in [{"n1": "ok", "n2": state} for state in ("busy", "unreachable", "unknown")]
    assert tolerated == {"n1": "ok", "n2": "ok"}


def test_an_image_without_a_shell_is_never_healthy(nodes):
    result = user.run(*FLEET, "--image", images.NO_SHELL, "--yes", "--deadline", "15")
    assert set(states(result).values()) <= {"unknown", "unreachable"}
    assert result.exit_status == 3
    leftovers.assert_none("k8s", nodes.values())


def test_a_namespace_that_admits_only_restricted_pods(nodes):
    k8s.kubectl("create", "namespace", "strict")
    k8s.kubectl("label", "namespace/strict", "pod-security.kubernetes.io/enforce=restricted")
    assert states(fleets.run("k8s", "-n", "strict")) == ALL_OK
    leftovers.assert_none("k8s", nodes.values())


def test_a_dry_run_prints_valid_manifests_and_creates_nothing():
    result = user.run("gpuwhy", "fleet", "k8s", "--image", images.USUAL, "--dry-run")
    assert (result.exit_status, k8s.get("pods")["items"]) == (0, [])
    accepted = k8s.kubectl("create", "--dry-run=server", "--output=yaml", "--filename=-", stdin=result.stdout)
    pods = [pod for document in yaml.safe_load_all(accepted) for pod in document.get("items", [document])]
    assert len(pods) == len(fleets.NAMES)
    for pod in pods:
        assert pod["metadata"]["labels"]["app.kubernetes.io/name"] == "gpuwhy"
        assert pod["spec"]["containers"][0]["resources"]["limits"][k8s.GPU] == "1"
        assert pod["spec"]["activeDeadlineSeconds"] > 0
        assert not {"hostNetwork", "hostPID", "nodeName"} & pod["spec"].keys()


def test_nothing_starts_without_consent():
    result = user.run(*FLEET, "--image", images.USUAL)
    assert (result.exit_status, k8s.get("pods")["items"]) == (2, [])
    assert "--yes" in result.stderr


def test_nodes_that_give_their_gpus_another_way_or_have_lost_one():
    k8s.add_node_without_kubelet("claims", gpus=0)
    k8s.add_claimable_gpu("claims")
    k8s.add_node_without_kubelet("renamed", gpus=4, resource="nvidia.com/a100")
    k8s.add_node_without_kubelet("lame", gpus=8, unhealthy=1)
    k8s.kubectl("cordon", "lame")
    result = fleets.run("k8s", "--selector", "kubelet=none")
    assert states(result) == {"claims": "unknown", "renamed": "unknown", "lame": "fault"}


def test_the_idle_gpus_are_asked_for_unless_a_pod_waits_for_one():
    def asked():
        (pod,) = fleets.run("k8s", "--selector", "kubelet=none", "--dry-run").report["items"]
        return pod["spec"]["containers"][0]["resources"]["limits"][k8s.GPU]

    k8s.add_node_without_kubelet("large", gpus=8)
    k8s.create_pod("other", k8s.container("a", gpus=2), k8s.container("b"), node="large", nodeName="large")
    assert asked() == "5"
    k8s.create_pod("waiting", k8s.container(), node="absent")
    assert asked() == "1"


def test_no_pod_of_a_lower_priority_is_preempted(nodes):
    k8s.kubectl("create", "priorityclass", "low", "--value=-5")
    try:
        k8s.run_pod("other", k8s.container(), node="n2", priorityClassName="low")
        assert states(fleets.run("k8s")) == ALL_OK | {"n2": "busy"}
    finally:
        k8s.kubectl("delete", "priorityclass", "low")
    assert k8s.get("pod/other")["status"]["containerStatuses"][0]["ready"]
    leftovers.assert_none("k8s", nodes.values())
