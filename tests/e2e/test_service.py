"""GPUs that the driver calls lost or in need of service, though a kernel runs on the machine."""

from dataclasses import replace

import pytest

from answers import assert_ok, evidence, only
from kernel_files import pci_address
from machine import USER, Machine, working_machine
from plan import Link, Node
from scenario import H100, T4, Fault

RESET, REBOOT = "0x1 (GPU Reset Required)", "0x2 (Node Reboot Required)"
GSP_TIMEOUT = "119, pid=1, name=a, Timeout after 6s of waiting for RPC response from GPU1 GSP!"


def logging(machine, *xids):
    records = (f"4,{n},{n},-;NVRM: Xid (PCI:{pci_address(1)[:-2]}): {xid}\n" for n, xid in enumerate(xids))
    machine.write("/dev/kmsg", "".join(records), 0o600)
    return machine


def recovery(old, new):
    return f"154, GPU recovery action changed from {old} to {new}"


def three_of_four_started(place="host") -> Machine:
    machine = Machine([H100] * 4, place)
    machine.load_module()
    machine.gpus = machine.gpus[:3]
    machine.install_libcuda()
    machine.install_nvml()
    return machine


BROKEN = {
    "reset": (lambda: working_machine([H100, replace(H100, recovery_action=1)]), "driver-bad-state"),
    "reboot": (lambda: working_machine([H100, replace(H100, recovery_action=2)]), "driver-bad-state"),
    "failed remap": (lambda: working_machine([H100, replace(H100, remap_failed=True)]), "gpu-memory-fault"),
    "bad page": (lambda: working_machine([T4, replace(T4, retirement_pending=True)]), "gpu-memory-fault"),
    "fabric": (
        lambda: working_machine([H100, replace(H100, fabric_state=3, fabric_status=27)]),
        "fabric-manager-not-ready",
    ),
    "NVML's 15": (
        lambda: working_machine([H100] * 2, faults=[Fault("nvmlDeviceGetHandleByIndex", "error", 15, gpu=1)]),
        "gpu-fell-off-bus",
    ),
    "NVML's 16": (
        lambda: working_machine([H100] * 2, faults=[Fault("nvmlDeviceGetRemappedRows", "error", 16, gpu=1)]),
        "driver-bad-state",
    ),
    "Xid 154": (lambda: logging(working_machine([H100] * 2), recovery("0x0 (None)", REBOOT)), "driver-bad-state"),
    "Xid 119": (lambda: logging(working_machine([H100] * 2), GSP_TIMEOUT), "driver-bad-state"),
}


@pytest.mark.parametrize("kind", BROKEN)
def test_a_fault_of_the_whole_machine_and_a_warning_to_the_user_of_another_gpu(kind):
    stage, cause = BROKEN[kind]
    machine = stage()
    assert only(machine.check(), cause)["gpus"] == [1]
    machine.env["CUDA_VISIBLE_DEVICES"] = "0"
    assert only(machine.check(), cause, "warning")["gpus"] == [1]


def test_a_fault_to_its_own_user():
    machine = BROKEN["reset"][0]()
    machine.env["CUDA_VISIBLE_DEVICES"] = "1"
    only(machine.check(), "driver-bad-state")


@pytest.mark.parametrize("job", [{}, {"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "0,1"}])
def test_a_lost_gpu_is_still_its_users_though_cuda_does_not_list_it(job):
    machine = BROKEN["NVML's 15"][0]()
    machine.gpus = machine.gpus[:1]
    machine.install_libcuda()
    machine.env |= job | {"CUDA_VISIBLE_DEVICES": "0,1"}
    only(machine.check(), "gpu-fell-off-bus")


def test_what_a_healthy_gpu_answers():
    healthy = replace(H100, recovery_action=0, retirement_pending=False, fabric_state=3)
    assert_ok(working_machine([healthy, replace(healthy, fabric_status=3)]).check())


@pytest.mark.parametrize(
    "xids",
    [["145, RLW_RXPIPE Nonfatal XC0 i0 Link 03"], [recovery("0x0 (None)", RESET), recovery(RESET, "0x0 (None)")]],
    ids=["recovered from", "reset since"],
)
def test_xids_that_ask_for_nothing(xids):
    assert_ok(logging(working_machine([H100] * 2), *xids).check())


def test_a_fatal_link_error_after_a_harmless_one():
    machine = logging(
        working_machine([H100] * 2), "147, TREX Nonfatal XC0 i0 Link 03", "147, TREX Fatal XC0 i0 Link 03"
    )
    only(machine.check(), "gpu-link-degraded", "warning")


def test_an_old_xid_is_a_warning_once_the_driver_asks_for_no_recovery():
    machine = logging(working_machine([replace(H100, recovery_action=0)] * 2), GSP_TIMEOUT)
    only(machine.check(), "driver-bad-state", "warning")


class TestGpuThatDidNotStart:
    @pytest.mark.parametrize(("uid", "confidence"), [(0, "certain"), (USER, "likely")])
    def test_is_named_by_its_address(self, uid, confidence):
        machine = three_of_four_started()
        machine.write("/dev/kmsg", f"4,1,1,-;NVRM: GPU {pci_address(3)}: RmInitAdapter failed! (0x23:0x65:1)\n", 0o600)
        machine.uid = uid
        result = machine.check()
        assert only(result, "gpu-init-failed")["confidence"] == confidence
        assert pci_address(3) in evidence(result)

    def test_a_container_is_given_only_some(self):
        assert_ok(three_of_four_started("docker").check())

    def test_one_that_is_closed_to_the_user(self):
        machine = three_of_four_started()
        machine.add("/dev/nvidia3", Node(195, 3, 0o600))
        machine.uid = USER
        assert_ok(machine.check())

    @pytest.mark.parametrize(("name", "target"), [("driver", "../../drivers/vfio-pci"), ("physfn", "../0000:06:00.0")])
    def test_one_that_is_kept_for_a_virtual_machine(self, name, target):
        machine = three_of_four_started()
        machine.add(f"/sys/bus/pci/devices/{pci_address(3)}/{name}", Link(target))
        assert_ok(machine.check())

    def test_one_that_the_driver_did_not_take(self):
        machine = three_of_four_started()
        machine.remove(f"/sys/bus/pci/devices/{pci_address(3)}/driver")
        only(machine.check(), "gpu-init-failed", "warning")
        machine.write("/dev/kmsg", "4,1,1,-;NVRM: fallen off the bus and is not responding to commands.\n", 0o600)
        assert pci_address(3) in only(machine.check(), "gpu-fell-off-bus")["evidence"][0]["text"]

    def test_one_that_reads_all_ones(self):
        machine = three_of_four_started()
        machine.write(f"/sys/bus/pci/devices/{pci_address(3)}/config", b"\xff" * 64)
        only(machine.check(), "gpu-fell-off-bus")


def test_the_switch_that_stops_only_ptx_is_a_warning_until_a_program_trips_over_it():
    machine = working_machine(faults=[Fault("cuModuleLoadData", "error", 223, if_set="CUDA_DISABLE_PTX_JIT")])
    machine.env["CUDA_DISABLE_PTX_JIT"] = "1"
    only(machine.check(), "environment-variable-interferes", "warning")
    script = "echo 'CUDA error: PTX JIT compilation was disabled' >&2; exit 1"
    result = machine.run("gpuwhy", "run", "--format", "json", "--report", "/dev/stdout", "--", "sh", "-c", script)
    assert only(result, "environment-variable-interferes")["fixes"][0]["command"] == "unset CUDA_DISABLE_PTX_JIT"
