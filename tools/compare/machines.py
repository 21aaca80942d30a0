"""The machines of the comparison, each with real torch, and the words that count as naming its fault."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from kernel_files import pci_address
from machine import DRIVER, KERNEL, USER, Machine, Place, working_machine
from plan import Node, Shared
from real_environment import activate, site
from scenario import A10_VGPU, H100, RTX_3090, RTX_4090, RTX_5090, T4, V100, Fault, Gpu, Mode

# Offline, env-doctor has only its bundled table. So the usual torch and driver are ones that the table knows.
TORCH, NEW_TORCH, CPU_TORCH = "pip-torch-old", "pip-torch-new", "conda-torch-cpu"
NEW_DRIVER, OLD_DRIVER = "580.95.05", "470.82.01"
GKE = "/usr/local/nvidia/lib64"
COMPAT = "/usr/local/cuda/compat"
FIRST_GPU = f"/sys/bus/pci/devices/{pci_address(0)}"
NO_DEVICE = Fault("cuInit", "error", code=100)
NO_MODULE = (NO_DEVICE, Fault("nvmlInit", "error", code=9))
NO_DRIVER_WORDS = "No NVIDIA Driver detected|Found no NVIDIA driver"
NO_CODE_WORDS = "ARCHITECTURE MISMATCH|not compatible with the current PyTorch|not include kernels for this GPU"

Stage = Callable[[], Machine]


@dataclass(frozen=True)
class Case:
    name: str
    stage: Stage
    layer: str
    cause: str  # gpuwhy's id for it; empty on a healthy machine
    words: str  # a pattern: a peer whose output holds it, in any case, has named the cause
    hangs: bool


CASES: list[Case] = []


def fault(layer: str, cause: str, words: str, hangs: bool = False) -> Callable[[Stage], None]:
    return lambda stage: CASES.append(Case(stage.__name__.replace("_", "-"), stage, layer, cause, words, hangs))


healthy = fault("healthy", "", "")


def working(
    gpus: Sequence[Gpu] = (T4,),
    faults: Sequence[Fault] = (),
    place: Place = "host",
    driver: str = DRIVER,
    torch: str = TORCH,
) -> Machine:
    return activate(working_machine(gpus, driver, faults, place), torch)


def with_libraries(machine: Machine, faults: Sequence[Fault]) -> Machine:
    machine.install_libcuda(faults=faults)
    machine.install_nvml(faults=faults)
    return activate(machine, TORCH)


def module_on_disk(kernel: str = KERNEL, content: str = "") -> Machine:
    machine = with_libraries(Machine([RTX_3090]), NO_MODULE)
    machine.write(f"/lib/modules/{kernel}/updates/dkms/nvidia.ko", content)
    machine.write(f"/lib/modules/{kernel}/modules.dep", "updates/dkms/nvidia.ko:\n")
    return machine


def gke_pod(gpus: Sequence[Gpu]) -> Machine:
    machine = activate(working_machine(gpus, place="pod", folder=GKE), TORCH)
    machine.env["LD_LIBRARY_PATH"] = GKE
    return machine


def with_compat(gpu: Gpu, faults: Sequence[Fault] = ()) -> Machine:
    machine = working([gpu], place="docker", driver=OLD_DRIVER)
    machine.install_libcuda(COMPAT, DRIVER, faults, "compat")
    machine.env["LD_LIBRARY_PATH"] = COMPAT
    return machine


@fault("hardware", "gpu-absent", f"no (NVIDIA|CUDA) GPU|{NO_DRIVER_WORDS}")
def no_gpu() -> Machine:
    return activate(Machine(), TORCH)


@fault("hardware", "gpu-fell-off-bus", "off the bus|GPU is lost|Xid")
def fell_off_the_bus() -> Machine:
    machine = working(faults=[NO_DEVICE, Fault("nvmlDeviceGetHandleByIndex", "error", code=15)])
    machine.write(f"{FIRST_GPU}/config", b"\xff" * 64)
    return machine


@fault("hardware", "gpu-memory-fault", r"\bECC\b")
def memory_errors() -> Machine:
    return working([replace(H100, ecc_errors=2)], [Fault("cuCtxCreate", "error", code=214)])


@fault("hardware", "gpu-init-failed", "RmInitAdapter|failed to (start|initiali[sz]e) the GPU")
def adapter_fails_without_root() -> Machine:
    machine = working()
    machine.gpus = []
    machine.write("/dev/kmsg", "4,1,1000,-;NVRM: GPU 0000:06:00.0: RmInitAdapter failed! (0x24:0x65:1427)\n", 0o600)
    machine.uid = USER
    return with_libraries(machine, [])


@fault("kernel", "driver-not-installed", NO_DRIVER_WORDS)
def container_on_a_host_with_no_driver() -> Machine:
    return activate(Machine([T4], "docker"), TORCH)


@fault("kernel", "driver-not-installed", NO_DRIVER_WORDS)
def no_driver() -> Machine:
    return activate(Machine([T4]), TORCH)


# Installing the driver again builds the module, so that advice counts.
@fault("kernel", "driver-module-not-built", "dkms|kernel module|Install NVIDIA drivers")
def module_for_an_older_kernel() -> Machine:
    return module_on_disk("5.4.0-42-generic")


@fault("kernel", "secure-boot-blocks-module", "secure ?boot|signature|lockdown")
def secure_boot_key_not_enrolled() -> Machine:
    machine = module_on_disk(content="~Module signature appended~\n")
    machine.write("/sys/kernel/security/lockdown", "none [integrity] confidentiality\n")
    machine.uid = USER
    return machine


@fault("kernel", "gpu-held-by-other-driver", "nouveau")
def nouveau() -> Machine:
    machine = module_on_disk()
    machine.bind_gpus("nouveau")
    return machine


@fault("kernel", "driver-version-mismatch", "version mismatch|unsupported display driver / cuda driver combination")
def upgrade_without_reboot() -> Machine:
    machine = Machine([T4])
    machine.load_module(OLD_DRIVER)
    return with_libraries(machine, [Fault("cuInit", "error", code=803), Fault("nvmlInit", "error", code=18)])


@fault("kernel", "uvm-unavailable", "uvm|unified memory")
def no_uvm_node() -> Machine:
    machine = working(faults=[Fault("cuInit", "error", code=999)])
    machine.remove("/dev/nvidia-uvm")
    return machine


@fault("kernel", "uvm-unavailable", "uvm|unified memory|suspend")
def after_suspend_without_root() -> Machine:
    machine = working([RTX_3090], [Fault("cuInit", "error", code=999)])
    machine.write("/dev/kmsg", "6,1,1000,-;PM: suspend entry (deep)\n6,2,2000,-;PM: suspend exit\n", 0o600)
    machine.uid = USER
    return machine


@fault("kernel", "fabric-manager-not-ready", "fabric")
def fabric_manager_stopped() -> Machine:
    return working([replace(H100, fabric_state=2)] * 8, [Fault("cuInit", "error", code=802)])


@fault("kernel", "driver-bad-state", "cuInit|reboot")
def driver_crashes() -> Machine:
    return working(faults=[Fault("cuInit", "crash")])


@fault("kernel", "driver-bad-state", "cuInit|reboot", hangs=True)
def driver_hangs() -> Machine:
    return working(faults=[Fault("cuInit", "hang")])


@fault("access", "container-has-no-gpu", "--gpus|container")
def container_without_gpus() -> Machine:
    machine = Machine([T4], "docker")
    machine.load_module()
    for node in ("nvidiactl", "nvidia0", "nvidia-uvm", "nvidia-uvm-tools"):
        machine.remove(f"/dev/{node}")
    return activate(machine, TORCH)


@fault("access", "device-permission-denied", "permission")
def user_not_in_video_group() -> Machine:
    machine = working(faults=[NO_DEVICE, Fault("nvmlInit", "error", code=4)])
    machine.add("/dev/nvidiactl", Node(195, 255, 0o660, group=44))
    machine.uid = USER
    return machine


@fault("access", "visible-devices-hides-gpu", "CUDA_VISIBLE_DEVICES")
def visible_devices_empty() -> Machine:
    machine = working()
    machine.env["CUDA_VISIBLE_DEVICES"] = ""
    return machine


@fault("driver", "stub-libcuda-loaded", "stub library|is a stub")
def stub_on_the_path() -> Machine:
    machine = gke_pod([T4])
    machine.env["LD_LIBRARY_PATH"] = f"{machine.install_stub()}:{GKE}"
    return machine


@fault("driver", "compat-libcuda-unsupported", "forward compatibility")
def compat_library_on_a_geforce() -> Machine:
    return with_compat(RTX_3090, [Fault("cuInit", "error", code=804)])


@fault("driver", "driver-too-old", "too old|Driver supports up to")
def driver_too_old() -> Machine:
    return working(driver=OLD_DRIVER)


@fault("driver", "preloaded-library-interferes", "preload|libagent")
def system_wide_preload_crashes() -> Machine:
    machine = working()
    machine.write("/etc/ld.so.preload", machine.install_preload("/opt/libagent.so", "crashing") + "\n")
    return machine


@fault("device", "compute-mode-prohibited", "prohibited|compute mode")
def compute_mode_prohibited() -> Machine:
    return working([replace(T4, mode=Mode.PROHIBITED)])


@fault("device", "mig-not-configured", r"\bMIG\b")
def mig_without_instances() -> Machine:
    return working([replace(H100, mig_instances=0)])


@fault("device", "vgpu-unlicensed", "licen[cs]e")
def vgpu_without_licence() -> Machine:
    return working([replace(A10_VGPU, licence="refused")], place="pod")


@fault("libraries", "cuda-library-missing", r"libcudnn\S* cannot open")
def cudnn_missing() -> Machine:
    machine = working()
    # The other torch's cuDNN is of another major version, so no file in it has the name that is needed.
    machine.add(str(site(TORCH) / "nvidia/cudnn"), Shared(str(site(NEW_TORCH) / "nvidia/cudnn")))
    return machine


@fault("libraries", "cuda-library-conflict", "undefined symbol: nccl")
def nccl_overwritten_by_an_older_wheel() -> Machine:
    machine = working(driver=NEW_DRIVER, torch=NEW_TORCH)
    machine.add(str(site(NEW_TORCH) / "nvidia/nccl"), Shared(str(site(TORCH) / "nvidia/nccl")))
    return machine


# Neither peer spells it out, but a reader who knows torch needs no more than these lines.
@fault("framework", "cpu-only-build", "CUDA used to build PyTorch: (None|Could not collect)|Bundled CUDA: None")
def cpu_build() -> Machine:
    return working(torch=CPU_TORCH)


@fault("framework", "gpu-too-new-for-build", NO_CODE_WORDS)
def gpu_too_new() -> Machine:
    return working([RTX_5090], driver=NEW_DRIVER)


@fault("framework", "gpu-too-old-for-build", NO_CODE_WORDS)
def gpu_too_old() -> Machine:
    return working([V100], driver=NEW_DRIVER, torch=NEW_TORCH)


@healthy
def workstation() -> Machine:
    machine = working([RTX_4090], driver=NEW_DRIVER)
    machine.uid = USER
    return machine


@healthy
def pod_with_eight_gpus() -> Machine:
    return gke_pod([H100] * 8)


@healthy
def slurm_job_with_one_gpu_of_four() -> Machine:
    machine = working([T4] * 4)
    machine.env |= {"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "2", "CUDA_VISIBLE_DEVICES": "2"}
    return machine


@healthy
def container_with_a_stub_off_the_path() -> Machine:
    machine = working([H100], place="docker")
    machine.install_stub()
    return machine


@healthy
def driver_of_an_older_minor_version() -> Machine:
    return working(driver="525.60.13")


@healthy
def compat_library_on_a_t4() -> Machine:
    return with_compat(T4)
