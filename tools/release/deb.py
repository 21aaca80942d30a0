"""Makes the Debian package."""

import gzip
import hashlib
import shutil
from pathlib import Path

from release.notices import Component
from release.programs import output_of

CONTROL = """\
Package: gpuwhy
Version: {version}
Architecture: {architecture}
Maintainer: gpuwhy <gpuwhy@gpuwhy.invalid>
Installed-Size: {kibibytes}
Built-Using: {sources}
Section: utils
Priority: optional
Description: tells why a program cannot use an NVIDIA GPU
 gpuwhy diagnoses a machine, container or pod, or a log from one. It names the
 cause, shows the evidence and gives the fix. It is one static file and needs no
 root, debugger, Python or CUDA toolkit.
"""


def make_deb(binary: Path, share: Path, version: str, linked: list[Component], tree: Path, dist: Path) -> None:
    usr = tree / "usr"
    shutil.copytree(share, usr / "share")
    (usr / "share/zsh/site-functions").rename(usr / "share/zsh/vendor-completions")
    for page in list(usr.glob("share/man/man1/*.1")):
        page.with_suffix(".1.gz").write_bytes(gzip.compress(page.read_bytes(), mtime=0))
        page.unlink()
    (usr / "bin").mkdir()
    shutil.copy(binary, usr / "bin")
    files = {path.relative_to(tree): path.read_bytes() for path in sorted(usr.rglob("*")) if path.is_file()}
    (usr / "bin/kubectl-gpuwhy").symlink_to("gpuwhy")

    control = CONTROL.format(
        version=version,
        architecture=output_of("dpkg", "--print-architecture").strip(),
        kibibytes=sum(len(content) // 1024 + 1 for content in files.values()),
        sources=", ".join(f"{component.source} (= {component.version})" for component in linked),
    )
    sums = "".join(f"{hashlib.md5(content).hexdigest()}  {path}\n" for path, content in files.items())
    (tree / "DEBIAN").mkdir()
    (tree / "DEBIAN/control").write_text(control)
    (tree / "DEBIAN/md5sums").write_text(sums)
    # An older dpkg reads no zstd.
    output_of("dpkg-deb", "--root-owner-group", "-Zxz", "--build", tree, dist)
