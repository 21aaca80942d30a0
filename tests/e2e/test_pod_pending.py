"""Why a pod has no node."""

import time

import pytest

from answers import commands
from kube import GPU, cluster, container, node, pod

SHORT = f"0/2 nodes are available: 1 Insufficient {GPU}."
NO_CLAIM = "0/2 nodes are available: 1 cannot allocate all claims."
LABELLED = {"nvidia.com/gpu.present": "true"}
CPU = node({}, {"pool": "cpu"}, "cpu")
TAINT = {"key": "sku", "value": "true", "effect": "NoSchedule"}
CLAIMING = {"resourceClaims": [{"name": "gpu"}], "containers": [container(resources={"claims": [{"name": "gpu"}]})]}


def ask(nodes, message=SHORT, events=None, slices=None, **spec):
    status = {"conditions": [{"type": "PodScheduled", "status": "False", "message": message}]}
    machine = cluster(pod=pod(status, **spec), nodes=nodes, events=events, resourceslices=slices)
    return machine.run("gpuwhy", "pod", "train", "--format=json")


def causes(result):
    return sorted(one["cause"] for one in result.report["findings"] if one["confidence"] != "possible")


def first_fix(result):
    return result.report["findings"][0]["fixes"][0]["text"]


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ([node({GPU: 4})], ["gpus-all-allocated"]),
        ([node({GPU: 4}), node({GPU: 4}, taints=[TAINT])], ["gpus-all-allocated"]),
        ([node({GPU: 4}, taints=[TAINT | {"effect": "PreferNoSchedule"}])], ["gpus-all-allocated"]),
        ([node({GPU: 0})], ["device-plugin-not-ready"]),
        ([node({"nvidia.com/rdma_shared": 63}, LABELLED)], ["device-plugin-not-ready"]),
        ([CPU], ["device-plugin-not-ready"]),
        ([node({"nvidia.com/mig-1g.5gb": 7})], ["gpu-resource-misnamed"]),
        ([node({}, {"nvidia.com/dra-kubelet-plugin": "true"})], ["gpu-resource-misnamed"]),
        ([CPU, node({GPU: 4}, unschedulable=True)], ["gpu-node-unavailable"]),
        ([node({GPU: 0}, taints=[TAINT | {"key": "node.kubernetes.io/not-ready"}])], ["gpu-node-unavailable"]),
        ([node({f"{GPU}.shared": 8}, taints=[TAINT])], ["gpu-node-tainted", "gpu-resource-misnamed"]),
        (None, []),
    ],
)
def test_the_nodes_tell_why(nodes, expected):
    result = ask(nodes)
    assert (causes(result), result.exit_status) == (expected, 1 if expected else 3)
    assert not any("POD" in command or "NODE" in command for command in commands(result))


def test_the_fix_has_the_name_that_the_node_offers():
    assert f"{{{GPU}.shared: 1}}" in first_fix(ask([node({GPU: 0, f"{GPU}.shared": 8})]))


@pytest.mark.parametrize(
    ("toleration", "tolerates"),
    [
        ({"key": "sku", "value": "true"}, True),
        ({"key": "sku", "operator": "Exists", "effect": "NoSchedule"}, True),
        ({"operator": "Exists"}, True),
        ({"key": "sku"}, False),
        ({"key": "sku", "value": "other"}, False),
        ({"key": "sku", "operator": "Exists", "effect": "NoExecute"}, False),
    ],
)
def test_tolerations(toleration, tolerates):
    result = ask([CPU, node({GPU: 4}, taints=[TAINT])], tolerations=[toleration])
    assert causes(result) == ["gpus-all-allocated" if tolerates else "gpu-node-tainted"]
    assert tolerates or 'tolerations: [{key: "sku", value: "true", effect: NoSchedule}]' in first_fix(result)


def affinity(*terms):
    listed = [{"matchExpressions": [{"key": key, "operator": test, "values": values}]} for key, test, values in terms]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": listed}}
    return {"affinity": {"nodeAffinity": required}}


@pytest.mark.parametrize(
    ("spec", "selects"),
    [
        ({"nodeSelector": {"pool": "a100"}}, True),
        ({"nodeSelector": {"pool": "h100"}}, False),
        ({"nodeSelector": {"pool": "cpu"}}, False),
        (affinity(("pool", "In", ["h100"]), ("memory", "Gt", ["39"])), True),
        (affinity(("memory", "Lt", ["40"]), ("zone", "Exists", [])), False),
        (affinity(("zone", "NotIn", ["a"])), True),
        (affinity(("pool", "DoesNotExist", [])), False),
    ],
)
def test_selectors_and_affinity(spec, selects):
    result = ask([CPU, node({GPU: 4}, LABELLED | {"pool": "a100", "memory": "40"})], **spec)
    assert causes(result) == ["gpus-all-allocated" if selects else "gpu-node-not-selected"]


def test_a_broken_plugin_on_the_selected_node_is_not_blamed_on_the_selector():
    result = ask([node({GPU: 4}), node({GPU: 0}, {"pool": "new"}, "broken")], nodeSelector={"pool": "new"})
    assert causes(result) == ["device-plugin-not-ready"]
    assert "kubectl get pods -A --field-selector spec.nodeName=broken" in commands(result)


def test_more_than_any_node_has_is_no_matter_of_waiting():
    nodes = [node({GPU: 2}), node({GPU: 4})]
    sidecar = container("side", {GPU: 2}, restartPolicy="Always")
    assert first_fix(ask(nodes, containers=[container(limits={GPU: 3})], initContainers=[sidecar])).endswith(
        f"{GPU}: 4"
    )
    before = container("init", {GPU: 2})
    assert first_fix(ask(nodes, containers=[container(limits={GPU: 3})], initContainers=[before])).startswith("Wait,")


def test_a_node_that_would_do_but_for_an_unhealthy_gpu():
    result = ask([node({GPU: 7}, capacity={GPU: 8})], containers=[container(limits={GPU: 8})])
    assert causes(result) == ["gpu-marked-unhealthy"]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (f"0/2 nodes are available: 1 Insufficient memory, 1 Insufficient {GPU}.", "pod-waits-for-other-resource"),
        (f"0/2 nodes are available: 1 Insufficient memory, 2 Insufficient {GPU}.", "gpus-all-allocated"),
        ("0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims.", "pod-waits-for-other-resource"),
    ],
)
def test_a_node_without_gpus_is_not_counted_as_full(message, cause):
    assert causes(ask([CPU, node({GPU: 4})], message)) == [cause]


def event(reason, message, minutes_ago):
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - minutes_ago * 60))
    return {"type": "Normal", "reason": reason, "message": message, "lastTimestamp": when}


STARTS = ("TriggeredScaleUp", "pod triggered scale-up: [{pool 0->1 (max: 4)}]", 5)


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([STARTS], "gpu-node-starting"),
        ([("Nominated", "Pod should schedule on: nodeclaim/gpu-x", 1)], "gpu-node-starting"),
        ([STARTS, ("NotTriggerScaleUp", "pod didn't trigger scale-up", 10)], "gpu-node-starting"),
        ([("FailedScaleUp", "Node scale up failed: quota exceeded", 3), STARTS], "gpu-node-unavailable"),
        ([STARTS, ("FailedScheduling", SHORT, -30)], "device-plugin-not-ready"),
        ([(*STARTS[:2], 50), ("FailedScheduling", SHORT, 48)], "device-plugin-not-ready"),
    ],
)
def test_the_autoscalers_last_word_counts(events, cause):
    assert causes(ask([CPU], events=[event(*one) for one in events])) == [cause]


def test_the_autoscalers_word_is_quoted_without_secrets():
    result = ask([CPU], events=[event("FailedScaleUp", "quota exceeded: https://cloud.example/a?sig=hunter2", 1)])
    assert ("quota exceeded" in result.stdout, "hunter2" in result.stdout) == (True, False)


TYPE = {"node.kubernetes.io/instance-type": "small"}


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (node({GPU: 4}, unschedulable=True), "gpu-node-unavailable"),
        (node({GPU: 4}, taints=[TAINT]), "gpu-node-tainted"),
        (node({}, LABELLED | {"nvidia.com/gpu.count": "4"}), "device-plugin-not-ready"),
        (node({}, LABELLED), "device-plugin-not-ready"),
        (node({GPU: 3}, unschedulable=True), "gpus-all-allocated"),
        (node({}, LABELLED | {"nvidia.com/gpu.count": "3"}), "gpus-all-allocated"),
        (node({}, LABELLED | TYPE), "gpus-all-allocated"),
        (node({"nvidia.com/mig-1g.5gb": 28}, {"nvidia.com/gpu.count": "4"}), "gpus-all-allocated"),
    ],
)
def test_a_node_that_is_too_small_comes_after_one_that_can_be_mended(other, cause):
    assert causes(ask([node({GPU: 2}, TYPE, "small"), other], containers=[container(limits={GPU: 4})])) == [cause]


UNBOUND = "0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims."


@pytest.mark.parametrize(
    ("nodes", "message", "expected"),
    [
        ([CPU], UNBOUND, ["pod-waits-for-other-resource"]),
        ([node({GPU: 4}, taints=[TAINT])], UNBOUND, ["gpu-node-tainted", "pod-waits-for-other-resource"]),
        ([CPU], f"0/1 nodes are available: 1 Insufficient cpu, 1 Insufficient {GPU}.", ["device-plugin-not-ready"]),
    ],
)
def test_the_plugin_is_not_blamed_where_the_scheduler_names_no_gpu(nodes, message, expected):
    assert causes(ask(nodes, message)) == expected


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("node.cilium.io/agent-not-ready", "gpu-node-unavailable"),
        ("efs.csi.aws.com/agent-not-ready", "gpu-node-unavailable"),
        ("cni.istio.io/not-ready", "gpu-node-unavailable"),
        ("node.cluster.x-k8s.io/uninitialized", "gpu-node-unavailable"),
        ("example.org/not-ready-for-students", "gpu-node-tainted"),
    ],
)
def test_a_start_up_taint_is_not_one_to_tolerate(key, cause):
    assert causes(ask([node({GPU: 4}, taints=[TAINT | {"key": key}])])) == [cause]


@pytest.mark.parametrize(("age", "is_new"), [(60, True), (3600, False)])
def test_a_new_node_may_still_be_installing_its_driver(age, is_new):
    joined = node({GPU: 0})
    joined["metadata"]["creationTimestamp"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - age))
    (finding,) = ask([joined]).report["findings"]
    assert any("it is new" in evidence["text"] for evidence in finding["evidence"]) == is_new


def test_a_gate_comes_before_all_else():
    result = ask([node({GPU: 0})], "Scheduling is blocked", schedulingGates=[{"name": "example.org/queue"}])
    assert causes(result) == ["pod-held-by-gate"]


SLICES = [{"spec": {"driver": "gpu.nvidia.com", "nodeName": "n"}}]


@pytest.mark.parametrize("nodes", [None, [CPU], [node({})]])
def test_a_claim_that_cannot_be_allocated(nodes):
    result = ask(nodes, NO_CLAIM, slices=SLICES, **CLAIMING)
    assert causes(result) == ["gpu-claim-unallocated"]
    assert result.report["next_step"]["command"] == "kubectl get resourceclaims,resourceslices -n team"


def test_a_claim_is_not_blamed_for_a_taint():
    assert causes(ask([CPU, node({}, taints=[TAINT])], NO_CLAIM, slices=SLICES, **CLAIMING)) == ["gpu-node-tainted"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NO_CLAIM, "gpu-claim-unallocated"),
        (f"{SHORT}\n{STARTS[1]}", "gpu-node-starting"),
        (f"{SHORT}\n{STARTS[1]}\npod didn't trigger scale-up: 1 in backoff", "device-plugin-not-ready"),
    ],
)
def test_explain_knows_the_same_messages(text, cause):
    assert causes(cluster().run("gpuwhy", "explain", "--format=json", "-", stdin=text.encode())) == [cause]
