"""scripts/gpu-check is rehearsed on the simulator, because time on a real GPU is too scarce to debug it there."""

import pytest

from kernel_files import pci_address
from machine import DRIVER, REPOSITORY, Machine, working_machine
from plan import Shared
from scenario import Fault


@pytest.fixture
def machine() -> Machine:
    low_limit = Fault("cuInit", "error", code=2, if_address_space_below_mib=8192)
    no_jit = Fault("cuModuleLoadData", "error", code=223, if_set="CUDA_DISABLE_PTX_JIT")
    machine = working_machine(faults=[low_limit, no_jit])
    machine.install_stub()
    machine.add("/opt/scripts", Shared(str(REPOSITORY / "scripts")))
    machine.env |= {"GPUWHY": "/opt/bin/gpuwhy", "GPUWHY_SECONDS": "0.2", "PATH": f"/opt/scripts:{machine.env['PATH']}"}
    return machine


def test_passes_and_keeps_a_record(machine: Machine) -> None:
    result = machine.run("gpu-check", "record")
    assert result.exit_status == 0, result.stdout
    kept = {"summary.txt", "healthy.json", "stub-first.txt", "low-ulimit-v.json", "proc/driver/nvidia/version"}
    assert {f"/root/record/{name}" for name in kept} <= set(result.files_left)


def test_fails_where_nvidia_smi_disagrees(machine: Machine) -> None:
    machine.write("/usr/bin/nvidia-smi", f"#!/bin/sh\necho 'Tesla P4, 0000{pci_address(0)}, {DRIVER}'\n", 0o755)
    result = machine.run("gpu-check", "record")
    assert result.exit_status == 1
    assert "FAIL  as nvidia-smi: name Tesla P4" in result.stdout
    assert f"ok    as nvidia-smi: driver {DRIVER}" in result.stdout


def test_sets_the_copies_beside_nvbandwidth(machine: Machine) -> None:
    matrix = "memcpy CE bandwidth (GB/s)\\n      0\\n 0  %s\\n\\nSUM x 1\\n"
    script = f'#!/bin/sh\ncase "$*" in *host_to_device*) printf "{matrix}" 12.9;; *) printf "{matrix}" 900;; esac\n'
    machine.write("/usr/bin/nvbandwidth", script, 0o755)
    output = machine.run("gpu-check", "record").stdout
    assert ("ok    host to device: 99% of nvbandwidth" in output, "FAIL  device to host: 1%" in output) == (True, True)
