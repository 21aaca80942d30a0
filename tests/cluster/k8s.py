"""A Kubernetes control plane with the nodes as its workers, and what the tests do there as its administrator."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import images
import user
from kubelet import start_workers
from node import Node
from services import WORK, Services, run, wait_for, write, write_json

FOLDER = WORK / "control"
KUBECONFIG = FOLDER / "kubeconfig"
GPU = "nvidia.com/gpu"
# Each is a user, that user's token and a context. Only the first has rights until a test grants some.
USERS = ("admin", "viewer", "developer")


def start(nodes: list[Node], services: Services) -> None:
    key = write(FOLDER / "accounts.key", run("openssl", "genrsa", "2048"))
    tokens = "".join(f"{name},{name},{name}{',system:masters' if name == 'admin' else ''}\n" for name in USERS)
    services.start("etcd", "etcd", f"--data-dir={FOLDER}/etcd")
    services.start(
        "kube-apiserver",
        "kube-apiserver",
        "--etcd-servers=http://127.0.0.1:2379",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=127.1.0.0/24",
        "--kubelet-preferred-address-types=InternalIP",
        f"--cert-dir={FOLDER}",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--service-account-issuer=https://localhost",
        f"--token-auth-file={write(FOLDER / 'tokens', tokens)}",
        "--authorization-mode=RBAC",
        # Both rely on the controller manager, which does not run.
        "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
    )
    _write_kubeconfig(KUBECONFIG)
    _write_kubeconfig(user.HOME / ".kube/config")
    shutil.chown(user.HOME / ".kube", user.UID)
    wait_for("the API server", lambda: kubectl("get", "--raw=/readyz"))
    services.start(
        "kube-scheduler", "kube-scheduler", f"--kubeconfig={KUBECONFIG}", "--secure-port=0", "--leader-elect=false"
    )
    start_workers(nodes, KUBECONFIG, services)
    for node in nodes:
        kubectl("wait", f"node/{node.name}", "--for=create", "--timeout=50s")
        kubectl("wait", f"node/{node.name}", r"--for=jsonpath={.status.allocatable.nvidia\.com/gpu}=1", "--timeout=50s")
    kubectl("wait", "nodes", "--all", "--for=condition=Ready", "--timeout=50s")


def kubectl(*arguments: str, stdin: str = "") -> str:
    return run("kubectl", f"--kubeconfig={KUBECONFIG}", f"--cache-dir={FOLDER}/cache", *arguments, stdin=stdin)


def create(manifest: object) -> None:
    kubectl("create", "--filename=-", stdin=json.dumps(manifest))


def get(*arguments: str) -> Any:
    return json.loads(kubectl("get", "--output=json", *arguments))


def container(name: str = "main", image: str = images.USUAL, gpus: int = 1, **fields: object) -> dict[str, object]:
    return {"name": name, "image": image, "resources": {"limits": {GPU: gpus} if gpus else {}}} | fields


def create_pod(name: str, *containers: object, node: str = "n1", namespace: str = "default", **fields: object) -> None:
    spec = {"containers": containers, "nodeSelector": {"kubernetes.io/hostname": node}} | fields
    spec["terminationGracePeriodSeconds"] = 1
    create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace}, "spec": spec})


def run_pod(name: str, *containers: object, node: str = "n1", namespace: str = "default", **fields: object) -> None:
    create_pod(name, *containers, node=node, namespace=namespace, **fields)
    kubectl("wait", f"pod/{name}", f"--namespace={namespace}", "--for=condition=Ready", "--timeout=50s")


def add_node_without_kubelet(
    name: str, gpus: int, ready: str = "True", resource: str = GPU, unhealthy: int = 0
) -> None:
    resources = {"cpu": "2", "memory": "8Gi", "pods": "10"} | ({resource: str(gpus)} if gpus else {})
    healthy = resources | ({resource: str(gpus - unhealthy)} if gpus else {})
    status = {"capacity": resources, "allocatable": healthy, "conditions": [{"type": "Ready", "status": ready}]}
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubelet": "none"}
    # As the controller manager would taint it.
    spec = {"taints": [] if ready == "True" else [{"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}]}
    metadata = {"name": name, "labels": labels}
    create({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec, "status": status})


def add_resource(kind: str, name: str, spec: object) -> None:
    """An object of dynamic resource allocation."""
    create({"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})


def add_claimable_gpu(node: str) -> None:
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": "gpu.nvidia.com", "nodeName": node, "pool": pool, "devices": [{"name": "gpu-0"}]}
    add_resource("ResourceSlice", node, spec)


def grant(name: str, *rules: tuple[str, str]) -> None:
    """Gives a user verbs on resources, in the default namespace alone."""
    listed = [{"apiGroups": [""], "verbs": verbs.split(), "resources": resources.split()} for verbs, resources in rules]
    create({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": name}, "rules": listed})
    kubectl("create", "rolebinding", name, f"--role={name}", f"--user={name}")


def reset() -> None:
    kubectl("delete", "pods", "--all", "--all-namespaces", "--force", "--grace-period=0")
    kubectl("delete", "nodes", "--selector=kubelet=none")
    kubectl("delete", "resourceslices,deviceclasses,resourceclaims", "--all", "--wait=false")
    wait_for("the containers to end", lambda: not container_processes())


def container_processes() -> list[Path]:
    """The /proc folders of all processes in pods, which have a second process id."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if re.search(r"^NSpid:\t\d+\t", (folder / "status").read_text(), re.MULTILINE):
                found.append(folder)
    return found


def _write_kubeconfig(path: Path) -> None:
    cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": f"{FOLDER}/apiserver.crt"}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": name, "user": {"token": name}} for name in USERS],
        "contexts": [{"name": name, "context": {"cluster": "test", "user": name}} for name in USERS],
        "current-context": "admin",
    }
    write_json(path, config)
