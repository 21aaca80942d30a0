"""Real pip and uv judge which build `gpuwhy lint` expects, and the lines that it corrects."""

import json

import pytest

from installers import PRIVATE, PYPI, TORCH, Installers
from linting import BLACKWELL, corrected, findings, run_lint

START = "FROM python:3.11-slim\nCOPY . .\n"
CPU, CU121, CU126, CU128 = (f"{TORCH}/{tag}" for tag in ("cpu", "cu121", "cu126", "cu128"))
PYPIS_BUILDS = {"2.1.2": "cu121", "2.5.1": "cu124", "2.7.1": "cu126", "2.14.1": "cu130", "2.16.0": "cu132"}
PIP, UV = "RUN pip install", "RUN uv pip install"


@pytest.fixture(scope="module")
def installers(tmp_path_factory):
    return Installers(tmp_path_factory.mktemp("indexes"))


def project(lines, listed=None):
    return {"Dockerfile": START + lines, **({"r.txt": listed} if listed else {})}


def with_build(torch):
    return torch if "+" in torch else f"{torch}+{PYPIS_BUILDS[torch]}"


CHOICES = {
    "pip takes the best of all": project(f"{PIP} 'torch<3' --extra-index-url {CU121}"),
    "pip shortens options": project(f"{PIP} torch --index {CU121} --time 5"),
    "pip's other name": project(f"{PIP} -qU --pypi-url={CU121} torch"),
    "pip with PyPI as the extra": project(f"{PIP} torch -i {CU121} --extra-index-url {PYPI}"),
    "pip's variable": project(f"ARG PIP_FIND_LINKS={CU128}/torch/\n{PIP} torch==2.7.1"),
    "pip's line beats its variable": project(f"ENV PIP_INDEX_URL={CPU}\n{PIP} torch -i{CU121}"),
    "pip ignores uv's variables": project(f"ENV UV_INDEX={CPU}\n{PIP} torch==2.7.1"),
    "pip's file drops earlier indexes": project(
        f"{PIP} -r r.txt --extra-index-url {CU128}", f"-i {PYPI}\ntorch==2.7.1"
    ),
    "uv takes the first index": project(f"{UV} 'torch<3' --extra-index-url {CU121}"),
    "uv asks its default last": project(f"{UV} torch --index-url {CU121} --extra-index-url {PYPI}"),
    "uv's --index goes first": project(f"{UV} torch --extra-index-url {CU121} --index ours={CU128}"),
    "uv's best match": project(f"{UV} torch --index {CU121} --index-strategy unsafe-best-match"),
    "uv's first match": project(f"ENV UV_INDEX_STRATEGY=unsafe-first-match\n{UV} torch --index {CU121}"),
    "uv's first match goes on": project(f"{UV} 'torch>2.6' --index {CU121} --index-strategy=unsafe-first-match"),
    "uv's variable": project(f"ENV UV_INDEX={CU128}\n{UV} torch"),
    "uv's line beats its variable": project(f"ENV UV_INDEX={CU128}\n{UV} torch --index {CU121}"),
    "uv's links": project(f"ENV UV_FIND_LINKS={CU128}/torch/\n{UV} torch==2.7.1"),
    "uv ignores pip's variables": project(f"ENV PIP_EXTRA_INDEX_URL={CPU}\n{UV} torch==2.7.1"),
    "uv's line beats its file": project(f"{UV} -r r.txt --index-url {CU121}", f"--index-url {CU128}\ntorch"),
    "uv's file": project(f"{UV} -r r.txt", f"--extra-index-url {CU128}\ntorch"),
    "uv syncs": project("RUN uv pip sync r.txt", "torch==2.5.1"),
    "a later companion brings its own": project(f"{PIP} torch==2.7.1 -i {CU128}\n{PIP} torchvision -i {CU121}"),
    "also with uv": project(f"{UV} torch==2.7.1 -i {CU128}\n{UV} torchvision -i {CU121}"),
    "a companion decides": project(f"{UV} torchvision==0.22.1 --default-index {CU128}"),
}


@pytest.mark.parametrize("files", CHOICES.values(), ids=CHOICES)
def test_lint_expects_the_build_that_is_installed(tmp_path, installers, files):
    (plan,) = json.loads(run_lint(tmp_path, files, path="Dockerfile").stdout)["facts"]["plans"]
    (torch,) = (package for package in plan["packages"] if package["name"] == "torch")
    assert f"{torch['version']}+{torch['build']}" == with_build(installers.install(tmp_path / "work", files)["torch"])


LINES = {
    "other packages": project(f"{PIP} torch==2.7.1 requests only-ours --extra-index-url {PRIVATE}  # ours"),
    "a private main index": project(f"{PIP} -i {PRIVATE} 'torch==2.7.1' torchvision inhouse"),
    "one by a variable": project(f"ENV PIP_INDEX_URL={PRIVATE}\n{PIP} torch==2.7.1 \\\n  inhouse"),
    "one in the list": project(f"{PIP} -r r.txt", f"torch==2.7.1 ; os_name == 'posix'  # a\ninhouse\n-i {PRIVATE}"),
    "a list": project(f"{PIP} -r r.txt", "requests\ntorch==2.7.1\ntorchvision==0.22.1"),
    "PyTorch's own index": project(f"{PIP} torch==2.5.1+cu121 torchvision --index-url={CU121} && true"),
    "the CPU's index": project(f"{PIP} torch==2.7.1 requests --extra-index-url {CPU}"),
    "uv and a package that PyTorch copies": project(f"{UV} torch==2.7.1 torchvision 'requests>=2.32'"),
    "uv and a private index": project(f"{UV} \"torch==2.7.1; os_name == 'posix'\" inhouse --index {PRIVATE}"),
    "only the companion is named": project(f"{UV} torchvision==0.22.1"),
}


@pytest.mark.parametrize("files", LINES.values(), ids=LINES)
def test_a_corrected_line_installs_a_build_that_fits_and_all_else_as_before(tmp_path, installers, files):
    (finding,) = findings(run_lint(tmp_path, files, *BLACKWELL, path="Dockerfile"))
    mended = corrected(files, finding)
    assert findings(run_lint(tmp_path, mended, *BLACKWELL, path="Dockerfile")) == []
    before, after = installers.install(tmp_path / "before", files), installers.install(tmp_path / "after", mended)
    build = with_build(after["torch"]).partition("+")[2]
    assert build in ("cu128", "cu130", "cu132")
    assert after.keys() == before.keys()
    for name, version in after.items():
        assert version.endswith(build) if name.startswith("torch") else version == before[name]


def test_a_corrected_companion_and_the_command_in_the_advice_both_install(tmp_path, installers):
    files = project(f"{PIP} torch==2.1.2 torchvision==0.15.2 inhouse numpy --index-url {PRIVATE}")
    (finding,) = findings(run_lint(tmp_path, files, path="Dockerfile"))
    wanted = {"torch": "2.1.2", "torchvision": "0.16.2", "numpy": "1.26.4"}
    assert installers.install(tmp_path / "line", corrected(files, finding)) == {**wanted, "inhouse": "1.0"}
    command = finding["fixes"][0]["command"]
    assert installers.install(tmp_path / "advice", project(f"RUN {command}")) == wanted
    assert f" {command}\n" in run_lint(tmp_path, files, form="text", path="Dockerfile").stdout


NIGHTLY = "2.5.1.dev20241012+cu121"
BEGINNINGS = {
    "ngc": ("FROM nvcr.io/nvidia/pytorch:23.10-py3\n", {"torch": "2.1.2a0+32f93b1", "torchvision": "0.16.2a0"}),
    "nightly": (f"{START}{PIP} torch=={NIGHTLY} -i {TORCH}/nightly/cu121\n", {"torch": NIGHTLY}),
}


@pytest.mark.parametrize(
    ("beginning", "requirement", "is_replaced"),
    [
        ("ngc", "torch==2.1.2", True),
        ("ngc", "torchvision==0.16.2", True),
        ("ngc", "torch>=2.0", False),
        ("ngc", "torch==2.1.2a0", False),
        ("nightly", "torch==2.5.1", True),
        ("nightly", "torch>=2.5.1", True),
        ("nightly", "torch==2.5.*", False),
    ],
)
def test_a_prerelease_is_replaced_when_pip_replaces_it(tmp_path, installers, beginning, requirement, is_replaced):
    lines, present = BEGINNINGS[beginning]
    assert ("torch" in installers.would_install(tmp_path / "site", present, requirement)) == is_replaced
    result = run_lint(tmp_path, {"Dockerfile": f"{lines}{PIP} '{requirement}'\n"}, path="Dockerfile")
    assert [finding["cause"] for finding in findings(result)] == ["framework-replaced"] * is_replaced
