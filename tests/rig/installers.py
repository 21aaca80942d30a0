"""Real pip and uv, run on small indexes in a folder that stand in for PyPI, PyTorch's and a private one."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from machine import REPOSITORY

UV = REPOSITORY / "build/tools/test/bin/uv"
PYPI = "https://pypi.org/simple"
TORCH = "https://download.pytorch.org/whl"
PRIVATE = "https://wheels.example.org/simple"
VISION = {
    "2.1.2": "0.16.2",
    "2.5.1": "0.20.1",
    "2.7.1": "0.22.1",
    "2.11.0": "0.26.0",
    "2.14.1": "0.29.1",
    "2.16.0": "0.29.2",
}


def torches(releases: list[str], tag: str = "") -> list[tuple[str, str, str]]:
    return [
        package
        for release in releases
        for package in (("torch", release + tag, ""), ("torchvision", VISION[release] + tag, f"torch=={release}"))
    ]


# A stranger has taken the private package's name on each public index. PyTorch's has an old copy of requests.
STRANGER = ("inhouse", "9.9", "")
COMMON = [("numpy", "1.26.4", ""), ("numpy", "2.1.0", ""), ("requests", "2.32.0", "")]
BUILDS = {
    "cpu": list(VISION),
    "cu121": ["2.1.2", "2.5.1"],
    "cu126": ["2.7.1", "2.14.1"],
    "cu128": ["2.7.1", "2.11.0"],
    "cu130": ["2.14.1"],
    "cu132": ["2.16.0"],
}
INDEXES = {
    PYPI: [*torches(list(VISION)), *COMMON, STRANGER],
    PRIVATE: [*torches(list(VISION)), *COMMON, ("inhouse", "1.0", ""), ("only-ours", "1.0", "")],
    **{
        f"{TORCH}/{tag}": [*torches(releases, f"+{tag}"), ("requests", "2.28.1", ""), COMMON[0], STRANGER]
        for tag, releases in BUILDS.items()
    },
}


def write_wheel(folder: Path, name: str, version: str, needs: str) -> None:
    stem = f"{name.replace('-', '_')}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        wheel.writestr(f"{stem}.dist-info/METADATA", metadata + (f"Requires-Dist: {needs}\n" if needs else ""))
        wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{stem}.dist-info/RECORD", "")
    with (folder / "index.html").open("a") as page:
        page.write(f'<a href="{stem}-py3-none-any.whl">{stem}-py3-none-any.whl</a>\n')


class Installers:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for address, packages in INDEXES.items():
            for name, version, needs in packages:
                write_wheel(folder / address.removeprefix("https://") / name, name, version, needs)
        (folder / "pip.conf").write_text(self.local(f"[global]\nindex-url = {PYPI}\n"))

    def local(self, text: str) -> str:
        return text.replace("https://", f"file://{self.folder}/")

    def install(self, work: Path, files: dict[str, str]) -> dict[str, str]:
        """Has a shell run the ENV and RUN lines of the Dockerfile. Gives the version of each package installed."""
        work.mkdir()
        for name, text in files.items():
            (work / name).write_text(self.local(text))
        lines = [line for line in files["Dockerfile"].split("\n") if not line.startswith(("FROM ", "COPY "))]
        script = re.sub(r"(?m)^RUN ", "", re.sub(r"(?m)^(ENV|ARG) ", "export ", "\n".join(lines)))
        # uv has no setting that ranks as low as its own default does.
        names_main = re.search(r"(?<!extra)-index-url|default.index|UV_INDEX_URL| -i ", str(files), re.IGNORECASE)
        prelude = f"""set -e
            pip() {{ {sys.executable} -m pip "$@" --target site --no-compile --disable-pip-version-check; }}
            uv() {{ {UV} "$@" --target site --python {sys.executable} --offline --no-cache --no-config; }}
            {"" if names_main else f"export UV_DEFAULT_INDEX={PYPI}"}
        """
        result = subprocess.run(
            ["/bin/sh", "-c", self.local(prelude + script)],
            cwd=work,
            env={"PIP_CONFIG_FILE": str(self.folder / "pip.conf"), "HOME": str(work), "PATH": "/usr/bin:/bin"},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert result.returncode == 0, script + result.stderr
        return dict(path.stem.split("-") for path in (work / "site").glob("*.dist-info"))

    def would_install(self, site: Path, present: dict[str, str], requirement: str) -> set[str]:
        """The packages that pip would take from PyPI, where these versions are installed already."""
        for name, version in present.items():
            (folder := site / f"{name}-{version}.dist-info").mkdir(parents=True)
            (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        options = ["--dry-run", "--quiet", "--report", "-", "--disable-pip-version-check", "--break-system-packages"]
        report = subprocess.check_output(
            [sys.executable, "-m", "pip", "install", requirement, *options],
            env={"PIP_CONFIG_FILE": str(self.folder / "pip.conf"), "HOME": str(site), "PYTHONPATH": str(site)},
            timeout=120,
        )
        return {package["metadata"]["name"] for package in json.loads(report)["install"]}
