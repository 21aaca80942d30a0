"""Makes the sdist, and a wheel around the binary that is already built."""

import platform
import shutil
import sys
from pathlib import Path

from release.programs import output_of


def make_sdist(source: Path, dist: Path) -> None:
    output_of(sys.executable, "-m", "build", "--no-isolation", "--sdist", "--outdir", dist, source)


def make_wheel(source: Path, binary: Path, share: Path, glibc: str, scratch: Path, dist: Path) -> None:
    # Without CMake, the backend writes only the Python package and its metadata.
    options = ["--no-isolation", "--wheel", "-Cwheel.cmake=false", f"-Cbuild-dir={scratch}/build"]
    output_of(sys.executable, "-m", "build", *options, "--outdir", scratch, source)
    (wheel,) = scratch.glob("*.whl")
    output_of(sys.executable, "-m", "wheel", "unpack", "--dest", scratch / "unpacked", wheel)

    (tree,) = (scratch / "unpacked").iterdir()
    data = tree / f"{tree.name}.data"
    shutil.copytree(share, data / "data/share")
    (data / "scripts").mkdir()
    for program in (binary, source / "python/kubectl-gpuwhy"):
        shutil.copy(program, data / "scripts")

    output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", dist, tree)
    (wheel,) = dist.glob("*.whl")
    output_of(sys.executable, "-m", "wheel", "tags", "--remove", "--platform-tag", _platforms(glibc), wheel)


def _platforms(glibc: str) -> str:
    """The probe sets the oldest glibc. On musl the static program runs, and says why no driver can load there."""
    systems = [f"manylinux_{glibc.replace('.', '_')}", "musllinux_1_1"]
    if glibc == "2.17":
        systems.append("manylinux2014")  # its only name before pip 20.3
    return ".".join(f"{system}_{platform.machine()}" for system in systems)
