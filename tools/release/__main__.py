"""python -m release BUILD GLIBC DIST: checks the binary in the folder BUILD, and fills the folder DIST anew."""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from release.deb import make_deb
from release.interface import read_interface
from release.notices import components, notices
from release.portability import check_binary, check_probe
from release.programs import ReleaseError
from release.share import write_share
from release.wheels import make_sdist, make_wheel

SOURCE = Path(__file__).resolve().parents[2]


def make_release(build: Path, glibc: str, scratch: Path, dist: Path) -> None:
    binary, probe = build / "gpuwhy", build / "src/gpuwhy_probe"
    check_binary(binary, probe)
    check_probe(probe, glibc)

    interface = read_interface(binary)
    linked = components(build)
    day = datetime.fromtimestamp(int(os.environ.get("SOURCE_DATE_EPOCH") or time.time()), UTC).date()
    share = dist / "share"
    write_share(share, interface, day, notices(linked, interface.version, glibc))

    shutil.copy(binary, dist)
    make_sdist(SOURCE, dist)
    make_wheel(SOURCE, binary, share, glibc, scratch / "wheel", dist)
    make_deb(binary, share, interface.version, linked, scratch / "deb", dist)

    sums = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in _files(dist)]
    (dist / "SHA256SUMS").write_text("".join(sums))


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file())


def main() -> None:
    build, glibc, dist = Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])
    os.umask(0o022)
    shutil.rmtree(dist, ignore_errors=True)
    # A release that fails half way leaves nothing to publish.
    with tempfile.TemporaryDirectory(dir=build) as scratch:
        try:
            make_release(build, glibc, Path(scratch), Path(scratch, "dist"))
        except ReleaseError as error:
            sys.exit(f"No release: {error}")
        shutil.move(Path(scratch, "dist"), dist)
    for path in _files(dist):
        print(f"{path.stat().st_size:>10,}  {dist.name}/{path.name}")


if __name__ == "__main__":
    main()
