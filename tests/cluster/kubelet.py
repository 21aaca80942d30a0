"""Makes a node a Kubernetes worker: containerd, a kubelet and a device plugin of its own."""

import shutil
import sys
from pathlib import Path

import images
from node import Node
from services import HERE, WORK, Services, run, wait_for, write, write_json

FOLDER = WORK / "worker"
ADDRESS = "192.0.2.1"  # on the sandbox's loopback interface

# A kubelet writes these unless it finds them so, and they belong to the whole real machine.
SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}

CONTAINERD = f"""
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{images.NO_SHELL}"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {{ bin_dir = "{FOLDER}/cni", conf_dir = "{FOLDER}/cni" }}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
base_runtime_spec = "{FOLDER}/spec.json"
"""

# containerd's default for a container, less what Kubernetes sets anyway. Only a whole one can carry a hook.
CAPABILITIES = ["CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_KILL", "CAP_MKNOD", "CAP_SETGID", "CAP_SETUID"]
SPEC = {
    "ociVersion": "1.0.2",
    "root": {"path": "rootfs"},
    "process": {"cwd": "/", "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), CAPABILITIES)},
    "mounts": [
        {"destination": "/proc", "type": "proc", "source": "proc", "options": ["nosuid", "noexec", "nodev"]},
        {"destination": "/dev", "type": "tmpfs", "source": "tmpfs", "options": ["nosuid", "mode=755", "size=65536k"]},
        {"destination": "/dev/pts", "type": "devpts", "source": "devpts", "options": ["newinstance", "ptmxmode=0666"]},
        {"destination": "/sys", "type": "sysfs", "source": "sysfs", "options": ["nosuid", "noexec", "nodev", "ro"]},
    ],
    "linux": {
        "resources": {"devices": [{"allow": False, "access": "rwm"}]},
        "namespaces": [{"type": kind} for kind in ("pid", "ipc", "uts", "mount", "network")],
    },
}

KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "address": ADDRESS,
    "healthzPort": 0,
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "evictionHard": {"memory.available": "1Mi"},
    "failCgroupV1": False,
    "failSwapOn": False,
    "imageGCHighThresholdPercent": 100,
    "localStorageCapacityIsolation": False,
    "makeIPTablesUtilChains": False,
    "nodeStatusUpdateFrequency": "3s",
    "oomScoreAdj": 0,
}


def start_workers(nodes: list[Node], kubeconfig: Path, services: Services) -> None:
    _configure_containerd()
    archives = images.build(FOLDER / "images")
    for node in nodes:
        _start(node, archives, kubeconfig, services)
    for node in nodes:
        sockets = node.root / "var/lib/kubelet/device-plugins"
        wait_for(f"the kubelet of {node.name}", (sockets / "kubelet.sock").exists)
        plugin = ["env", f"PYTHONPATH={HERE.parent}/rig", sys.executable, str(HERE / "device_plugin.py")]
        services.start(f"device-plugin-{node.name}", *plugin, sockets)


def _configure_containerd() -> None:
    write(FOLDER / "containerd.toml", CONTAINERD)
    write(FOLDER / "cni/none", (HERE / "pod-network.sh").read_bytes(), 0o755)
    shutil.copy("/usr/lib/cni/loopback", FOLDER / "cni")
    write_json(FOLDER / "cni/none.conflist", {"cniVersion": "0.4.0", "name": "none", "plugins": [{"type": "none"}]})
    hook = write(FOLDER / "hook", (HERE / "container-hook.sh").read_bytes(), 0o755)
    write_json(FOLDER / "spec.json", SPEC | {"hooks": {"createContainer": [{"path": str(hook)}]}})


def _start(node: Node, archives: list[Path], kubeconfig: Path, services: Services) -> None:
    for name, value in SYSCTLS.items():
        run(*node.inside("mount", "--bind", write(node.root / "sysctl" / name, f"{value}\n"), f"/proc/sys/{name}"))
    services.start(f"containerd-{node.name}", *node.inside("containerd", "--config", FOLDER / "containerd.toml"))
    wait_for(f"containerd on {node.name}", (node.root / "run/containerd/containerd.sock").exists)
    for archive in archives:
        run(*node.inside("ctr", "--namespace=k8s.io", "images", "import", archive))
    config = write_json(node.root / "kubelet.json", KUBELET | {"port": 10260 + node.number})
    options = [f"--config={config}", f"--kubeconfig={kubeconfig}", f"--node-ip={ADDRESS}"]
    services.start(f"kubelet-{node.name}", *node.inside("kubelet", *options))
