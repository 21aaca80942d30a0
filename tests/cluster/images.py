"""Container images made from this system's own programs, so that nothing is pulled."""

import hashlib
import io
import json
import re
import tarfile
from pathlib import Path

from driver import Files, library
from machine import BINARY, SYSTEM_LIBRARIES
from scenario import T4, Fault
from services import run, write

USUAL = "localhost/usual:1"
MINIMAL = "localhost/minimal:1"  # only what `fleet k8s` asks of an image
NO_SHELL = "localhost/no-shell:1"
OWN_LIBCUDA = "localhost/own-libcuda:1"
WITH_GPUWHY = "localhost/with-gpuwhy:1"

DRIVER_FOLDER = "/usr/local/nvidia/lib64"
OWN_LIBCUDA_FOLDER = "/opt/app/lib"
PROGRAMS = ("sh", "sleep", "head", "cat", "chmod", "cp", "env", "id", "ls", "mkdir", "mktemp", "rm", "tr", "uname")


def build(folder: Path) -> list[Path]:
    usual = _programs(*PROGRAMS) | {"tmp/": b""}
    crashing = library("libcuda.so", [T4], [Fault("cuInit", "crash")], "410.48")
    images = {
        USUAL: usual,
        MINIMAL: _programs("sh", "sleep", "head", "chmod", "rm"),
        NO_SHELL: _programs("sleep"),
        OWN_LIBCUDA: usual | {f"{OWN_LIBCUDA_FOLDER[1:]}/{name}": content for name, content in crashing.items()},
        WITH_GPUWHY: usual | {"usr/local/bin/gpuwhy": BINARY.read_bytes()},
    }
    return [write(folder / f"{index}.tar", _image(*image)) for index, image in enumerate(images.items())]


def _programs(*names: str) -> Files:
    programs = [f"/bin/{name}" for name in names]
    libraries = re.findall(r"(/\S+) \(0x", run("ldd", *programs))
    libraries += [f"{SYSTEM_LIBRARIES}/lib{name}" for name in ("m.so.6", "dl.so.2", "pthread.so.0", "rt.so.1")]
    return {path[1:]: Path(path).read_bytes() for path in programs + libraries}


def _image(name: str, files: Files) -> bytes:
    """In the format of `docker save`."""
    layer = _archive(files)
    config = {
        "architecture": run("dpkg", "--print-architecture").strip(),
        "os": "linux",
        "config": {
            "Cmd": ["sleep", "infinity"],
            "Env": ["PATH=/usr/local/bin:/bin", f"LD_LIBRARY_PATH={DRIVER_FOLDER}"],
        },
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    return _archive(
        {"layer.tar": layer, "config.json": json.dumps(config).encode(), "manifest.json": json.dumps(manifest).encode()}
    )


def _archive(files: Files) -> bytes:
    """A name that ends in a slash is a folder in which anyone may write."""
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.mode = 0o755
            if isinstance(content, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
            elif name.endswith("/"):
                entry.type, entry.mode = tarfile.DIRTYPE, 0o1777
            else:
                entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content) if isinstance(content, bytes) else None)
    return output.getvalue()
