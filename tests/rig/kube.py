"""Pods and nodes as Kubernetes prints them, and a stand-in for kubectl that answers from files."""

import json
from collections.abc import Mapping
from typing import Any

from machine import Machine, working_machine

Object = dict[str, Any]

GPU = "nvidia.com/gpu"
FOLDER = "/opt/cluster"
# `get KIND` prints the file of that name, and is forbidden without one. `logs` runs the container's script.
KUBECTL = f"""#!/bin/sh
cd {FOLDER}
lines=1000000 bytes=1000000000 verb= kind=
for word; do
  case $word in
    --) break ;;
    --container=*) container=${{word#*=}} ;;
    --tail=*) lines=${{word#*=}} ;;
    --limit-bytes=*) bytes=${{word#*=}} ;;
    -*) ;;
    *) if [ -z "$verb" ]; then verb=$word; else kind=${{kind:-${{word%%/*}}}}; fi ;;
  esac
done
case $verb in
  get) cat "$kind" 2>/dev/null && exit ;;
  exec) while [ "$1" != -- ]; do shift; done; shift; exec "$@" ;;
  logs) sh "$container.log" 2>/dev/null | tail -n "$lines" | head -c "$bytes"; exit ;;
  create | delete) cat >/dev/null; exit ;;
esac
echo "Error from server (Forbidden)" >&2
exit 1
"""


def container(name: str = "main", limits: Mapping[str, int] | None = None, **fields: object) -> Object:
    amounts = {resource: str(amount) for resource, amount in ({GPU: 1} if limits is None else limits).items()}
    return {"name": name, "image": "ours", "resources": {"limits": amounts}} | fields


def pod(status: Object, *containers: Object, **spec: object) -> Object:
    metadata = {"name": "train", "namespace": "team", "uid": "u"}
    return {"metadata": metadata, "spec": {"containers": containers or [container()]} | spec, "status": status}


def node(
    offers: Mapping[str, int],
    labels: Mapping[str, str] | None = None,
    name: str = "n",
    capacity: Mapping[str, int] | None = None,
    **spec: object,
) -> Object:
    status = {
        "allocatable": {resource: str(amount) for resource, amount in offers.items()},
        "capacity": {resource: str(amount) for resource, amount in (capacity or offers).items()},
    }
    return {"metadata": {"name": name, "labels": labels or {}}, "spec": spec, "status": status}


def cluster(machine: Machine | None = None, **answers: list[Object] | Object | str | None) -> Machine:
    """What each `kubectl get` prints: a list of items, one object, or text."""
    machine = machine or working_machine(place="pod")
    machine.write("/opt/bin/kubectl", KUBECTL, 0o755)
    machine.write(f"{FOLDER}/events", '{"items": []}')
    for kind, answer in answers.items():
        if answer is not None:
            document = {"items": answer} if isinstance(answer, list) else answer
            machine.write(f"{FOLDER}/{kind}", answer if isinstance(answer, str) else json.dumps(document))
    return machine
