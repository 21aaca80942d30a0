from dataclasses import replace

import pytest

import images
import k8s
import leftovers
import user
from answers import assert_ok, leading
from k8s import container, run_pod
from scenario import A10_VGPU, T4, Fault
from services import wait_for

pytestmark = pytest.mark.k8s

SHADOWING_PATH = f"{images.OWN_LIBCUDA_FOLDER}:{images.DRIVER_FOLDER}"
SHADOWED = container(image=images.OWN_LIBCUDA, env=[{"name": "LD_LIBRARY_PATH", "value": SHADOWING_PATH}])
UNLICENSED = replace(A10_VGPU, licence="refused")
TOO_OLD = "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)."


def pod(*arguments):
    return user.run("gpuwhy", "pod", *arguments, "--format", "json")


def assert_unchanged(before):
    try:
        wait_for("the pod to be as it was", lambda: leftovers.container_state() == before, leftovers.SETTLE_SECONDS)
    except TimeoutError:
        assert leftovers.container_state() == before


def unchecked(result):
    return str(result.report["unchecked"]).lower()


def test_a_healthy_pod_is_left_as_it_was():
    run_pod("train", container())
    before = leftovers.container_state()
    assert_ok(pod("train"))
    assert_ok(pod("train", "--full"))
    assert_ok(user.run("kubectl", "gpuwhy", "train", "--format", "json"))
    assert_unchanged(before)


def test_a_libcuda_in_the_image():
    run_pod("train", SHADOWED)
    before = leftovers.container_state()
    finding = leading(pod("train"), "libcuda-shadowed")
    assert finding["confidence"] == "proved"
    assert images.DRIVER_FOLDER in str(finding["fixes"])
    assert_unchanged(before)


def test_a_virtual_gpu_without_a_licence(nodes):
    nodes["n1"].install(UNLICENSED)
    run_pod("notebook", container())
    leading(pod("notebook"), "vgpu-unlicensed")


def test_a_variable_set_only_by_the_entry_point():
    entry_point = ["sh", "-c", f"export LD_LIBRARY_PATH={SHADOWING_PATH}; exec sleep infinity"]
    run_pod("train", container(image=images.OWN_LIBCUDA, command=entry_point))
    assert leading(pod("train"), "libcuda-shadowed")["confidence"] == "proved"


def test_a_variable_removed_by_the_entry_point():
    entry_point = ["sh", "-c", "unset CUDA_VISIBLE_DEVICES; exec sleep infinity"]
    run_pod("train", container(command=entry_point, env=[{"name": "CUDA_VISIBLE_DEVICES", "value": "7"}]))
    assert_ok(pod("train"))


def test_a_pending_pod_on_a_node_that_offers_no_gpu():
    k8s.add_node_without_kubelet("bare", gpus=0)
    k8s.create_pod("train", container(), node="bare")
    k8s.kubectl("wait", "pod/train", "--for=condition=PodScheduled=false")
    leading(pod("train"), "device-plugin-not-ready")


def test_a_pod_that_waits_for_a_taken_gpu_does_not_blame_the_plugin():
    run_pod("other", container())
    k8s.create_pod("train", container())
    k8s.kubectl("wait", "pod/train", "--for=condition=PodScheduled=false")
    report = pod("train").report
    assert report["status"] != "ok"
    assert "device-plugin-not-ready" not in [finding["cause"] for finding in report["findings"]]


def test_a_pod_without_a_gpu_request():
    run_pod("train", container(gpus=0))
    assert k8s.GPU in str(leading(pod("train"), "container-has-no-gpu")["fixes"])


def test_a_crash_looping_pod_is_explained_from_its_log():
    k8s.create_pod("train", container(command=["sh", "-c", f"echo '{TOO_OLD}' >&2; exit 1"]))
    waiting = "--for=jsonpath={.status.containerStatuses[0].state.waiting.reason}=CrashLoopBackOff"
    k8s.kubectl("wait", "pod/train", waiting, "--timeout=50s")
    result = pod("train")
    leading(result, "driver-too-old")
    assert result.report["unchecked"]


def test_a_pod_without_a_shell():
    run_pod("train", container(image=images.NO_SHELL))
    result = pod("train")
    assert (result.report["status"], result.exit_status) == ("unknown", 3)
    assert "shell" in unchecked(result)


def test_a_read_only_root_and_an_ordinary_user_without_python():
    limits = {"readOnlyRootFilesystem": True, "runAsUser": 1000, "capabilities": {"drop": ["ALL"]}}
    run_pod("train", SHADOWED | {"securityContext": limits})
    before = leftovers.container_state()
    result = pod("train")
    assert (result.report["status"], "no folder" in unchecked(result)) == ("unknown", True)
    assert_unchanged(before)


def test_a_user_who_may_not_exec_or_read_nodes():
    k8s.grant("viewer", ("get list", "pods pods/log events"))
    run_pod("train", container(gpus=0))
    result = pod("train", "--context", "viewer")
    assert result.report["findings"][0]["cause"] == "container-has-no-gpu"
    assert "exec" in unchecked(result)
    assert "node" in unchecked(result)


def test_a_user_who_may_exec_but_not_read_nodes(nodes):
    k8s.grant("developer", ("get list", "pods pods/log events"), ("get create", "pods/exec"))
    nodes["n1"].install(UNLICENSED)
    run_pod("notebook", container())
    result = pod("notebook", "--context", "developer")
    leading(result, "vgpu-unlicensed")
    assert "node" in unchecked(result)


def test_the_container_with_the_gpu_is_chosen_unless_another_is_named():
    k8s.kubectl("create", "namespace", "team")
    run_pod("train", container("proxy", gpus=0), container(), namespace="team")
    assert_ok(pod("train", "-n", "team"))
    assert pod("train", "-n", "team", "-c", "proxy").report["findings"][0]["cause"] == "container-has-no-gpu"


def test_a_pod_that_does_not_exist():
    result = pod("absent")
    assert result.exit_status == 2
    assert "absent" in result.stderr


def test_ctrl_c_leaves_the_pod_as_it_was(nodes):
    nodes["n1"].install(T4, Fault("cuInit", "hang"))
    run_pod("train", container())
    before = leftovers.container_state()
    command = user.Command("gpuwhy", "pod", "train", "--timeout", "100")
    wait_for("the probe", lambda: any(map(user.has_driver, user.processes())), 30)
    command.press_ctrl_c()
    command.finish()
    assert_unchanged(before)


def test_a_native_sidecar_that_was_killed_is_not_the_failure():
    sidecar = container("logs", gpus=0, restartPolicy="Always")
    main = container(command=["sh", "-c", f"echo '{TOO_OLD}'; exit 1"])
    k8s.create_pod("train", main, initContainers=[sidecar], restartPolicy="Never")
    killed = "--for=jsonpath={.status.initContainerStatuses[0].state.terminated.exitCode}=137"
    k8s.kubectl("wait", "pod/train", killed, "--timeout=50s")
    leading(pod("train"), "driver-too-old")


def test_the_error_after_megabytes_of_progress_bars():
    bars = "head -c 3000000 /dev/zero | tr '\\0' '\\r'; echo"
    main = container(command=["sh", "-c", f"{bars}; echo '{TOO_OLD}'; exit 1"])
    k8s.create_pod("train", main, restartPolicy="Never")
    k8s.kubectl("wait", "pod/train", "--for=jsonpath={.status.phase}=Failed", "--timeout=50s")
    leading(pod("train"), "driver-too-old")


@pytest.mark.parametrize(("limit", "left_out"), [("1Gi", "importing"), ("64Mi", "the inside")])
def test_a_pod_with_little_memory_to_spare_is_not_pushed_over_its_limit(limit, left_out):
    run_pod("train", container(resources={"limits": {k8s.GPU: 1, "memory": limit}}))
    (item,) = (one for one in pod("train", "--full").report["unchecked"] if "memory" in one["why"])
    assert item["what"].startswith(left_out)
    assert k8s.get("pod/train")["status"]["containerStatuses"][0]["restartCount"] == 0
