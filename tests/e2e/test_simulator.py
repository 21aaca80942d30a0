"""The rig itself, without gpuwhy: a test that expects nothing to happen proves something only if the rig would tell."""

import re
import signal
import subprocess
from dataclasses import replace

import pytest

from machine import REPOSITORY, SIMULATOR, USER, Machine, working_machine
from scenario import H100, T4, Fault, Mode, gpu_uuid

# Prints cuInit's result, then asks for a context on each visible GPU.
CUDA_PROGRAM = """
import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
print(cuda.cuInit(0))
count, context = ctypes.c_int(), ctypes.c_void_p()
cuda.cuDeviceGetCount(ctypes.byref(count))
for ordinal in range(count.value):
    cuda.cuCtxCreate_v2(ctypes.byref(context), 0, ordinal)
"""
USE_CUDA = ("python3", "-Sc", CUDA_PROGRAM)


def readelf(option: str, library: str) -> str:
    return subprocess.check_output(["readelf", "--wide", option, SIMULATOR / library], text=True)


def init_result(machine: Machine) -> int:
    return int(machine.run(*USE_CUDA).stdout)


@pytest.mark.parametrize(("prefix", "library"), [("cu", "libcuda.so.1"), ("nvml", "libnvidia-ml.so.1")])
def test_exports_exactly_the_calls_that_the_probe_makes(prefix: str, library: str) -> None:
    probe = "".join(source.read_text() for source in (REPOSITORY / "src/probe").rglob("*.[ch]*"))
    exported = re.findall(rf"\b{prefix}[A-Z]\w+", readelf("--dyn-syms", f"driver/{library}"))
    assert set(exported) == set(re.findall(rf'"({prefix}[A-Z]\w+)"', probe))


def test_variants_differ_as_nvidias_libraries_do() -> None:
    for variant in ("driver", "compat", "stub"):
        library = f"{variant}/libcuda.so.1"
        assert "soname: [libcuda.so.1]" in readelf("--dynamic", library)
        assert ("NEEDED" in readelf("--dynamic", library)) == (variant != "stub")
        assert ("UND ioctl" in readelf("--dyn-syms", library)) == (variant != "stub")
        assert (".note.cuda.fwd_compatibility" in readelf("--sections", library)) == (variant == "compat")
        assert ".symtab" not in readelf("--sections", library)


@pytest.mark.parametrize(
    ("env", "visible"),
    [
        ({}, [2, 0, 1]),
        ({"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, [0, 1, 2]),
        ({"CUDA_VISIBLE_DEVICES": ""}, []),
        ({"CUDA_VISIBLE_DEVICES": "all"}, []),
        ({"CUDA_VISIBLE_DEVICES": "1,1"}, []),
        ({"CUDA_VISIBLE_DEVICES": "2,0,-1,1"}, [1, 2]),
        ({"CUDA_VISIBLE_DEVICES": f"{gpu_uuid(1)[:12]},0"}, [1]),
        ({"CUDA_VISIBLE_DEVICES": "GPU-"}, []),
    ],
)
def test_visible_devices(env: dict[str, str], visible: list[int]) -> None:
    machine = working_machine([T4, T4, H100])
    machine.env |= env
    result = machine.run(*USE_CUDA)
    assert (int(result.stdout), result.contexts) == (0 if visible else 100, visible)


def test_refused_contexts_are_logged_as_attempts() -> None:
    free = replace(T4, mode=Mode.EXCLUSIVE)
    result = working_machine([replace(free, processes=1), free, replace(T4, mode=Mode.PROHIBITED)]).run(*USE_CUDA)
    assert (result.context_attempts, result.contexts) == ([0, 1, 2], [1])


def test_each_copy_has_its_own_scenario() -> None:
    machine = working_machine()
    machine.install_libcuda("/usr/local/cuda/compat", "575.57.08", [Fault("cuInit", "error", code=804)], "compat")
    stubs = machine.install_stub()
    assert init_result(machine) == 0
    machine.env["LD_LIBRARY_PATH"] = "/usr/local/cuda/compat"
    assert init_result(machine) == 804
    machine.env["LD_LIBRARY_PATH"] = stubs
    assert init_result(machine) == 34


def test_the_loaders_cache_is_the_staged_machines() -> None:
    machine = working_machine(folder="/opt/driver")
    assert "cannot open shared object file" in machine.run(*USE_CUDA).stderr
    machine.write("/etc/ld.so.conf.d/driver.conf", "/opt/driver\n")
    assert init_result(machine) == 0


def test_conditional_faults() -> None:
    faults = [
        Fault("cuInit", "error", code=999, if_unset="CURE"),
        Fault("cuInit", "error", code=2, if_address_space_below_mib=8192),
        Fault("cuInit", "error", code=101, gpu=1),
    ]
    machine = working_machine([T4, T4], faults=faults)
    assert init_result(machine) == 999
    machine.env["CURE"] = "1"
    assert init_result(machine) == 101
    machine.env["CUDA_VISIBLE_DEVICES"] = "0"
    assert init_result(machine) == 0
    machine.limits["as"] = 4 << 30
    assert init_result(machine) == 2


def test_only_the_crashing_preload_crashes() -> None:
    machine = working_machine()
    machine.env["LD_PRELOAD"] = machine.install_preload("/opt/libprofiler.so", "harmless")
    assert init_result(machine) == 0
    machine.env["LD_PRELOAD"] += ":" + machine.install_preload("/opt/libhook.so", "crashing")
    assert machine.run(*USE_CUDA).exit_status == -signal.SIGSEGV


def test_leftovers_are_noticed() -> None:
    result = Machine().run("sh", "-c", "touch core /tmp/probe; sleep 60 &")
    assert (result.files_left, result.processes_left) == (["/root/core", "/tmp/probe"], ["sleep"])


def test_ptrace_can_be_forbidden() -> None:
    trace_me = ("python3", "-Sc", "import ctypes, os; os._exit(-ctypes.CDLL(None).ptrace(0, 0, 0, 0))")
    machine = Machine()
    machine.allows_ptrace = False
    assert machine.run(*trace_me).exit_status == 1


def test_a_user_is_kept_from_roots_files() -> None:
    machine = Machine()
    assert machine.run("cat", "/dev/kmsg").exit_status == 0
    machine.uid = USER
    assert "Permission denied" in machine.run("cat", "/dev/kmsg").stderr


def test_a_host_shows_nothing_of_the_real_machine() -> None:
    result = Machine().run("sh", "-c", "cat /proc/1/cgroup; ls -d /.dockerenv /usr/local/* /dev/nvidia*")
    assert result.stdout == "0::/init.scope\n"
