"""`gpuwhy lint`: each finding, its look-alike, and files as people save them."""

import functools
import json
import re
import subprocess

import pytest

from linting import BLACKWELL, T4, found, run_lint
from machine import BINARY, REPOSITORY

PLANS = REPOSITORY / "tests/fixtures/plans"
CUDA = "FROM nvidia/cuda:12.1.1-runtime-ubuntu22.04\n"
PYTHON = "FROM python:3.11-slim\n"
NGC = "FROM nvcr.io/nvidia/pytorch:24.05-py3\n"
CPU_INDEX, CU121_INDEX = (f"https://download.pytorch.org/whl/{tag}" for tag in ("cpu", "cu121"))
STUBS = "/usr/local/cuda/lib64/stubs"
TORCH_IMAGE = "pytorch/pytorch:2.3.0-cuda12.1-cudnn8-runtime"
ONE_GPU = "resources: {limits: {nvidia.com/gpu: 1}}"
GKE = "nodeSelector: {cloud.google.com/gke-accelerator: nvidia-tesla-t4}"
VOLTA = ("--gpu", "V100", "--driver", "570")


def pod(*settings, spec=""):
    lines = "".join(f"      {line}\n" for line in settings)
    return (
        f"apiVersion: v1\nkind: Pod\nspec:\n  {spec}\n  containers:\n    - name: a\n      image: {TORCH_IMAGE}\n{lines}"
    )


def service(*settings, name="train"):
    return f"services:\n  {name}:\n    image: {TORCH_IMAGE}\n" + "".join(f"    {line}\n" for line in settings)


def reserving(capabilities):
    return f"deploy: {{resources: {{reservations: {{devices: [{{count: 1, capabilities: [{capabilities}]}}]}}}}}}"


@pytest.fixture
def lint(tmp_path):
    return functools.partial(run_lint, tmp_path)


# The cause, the file, the options, a text with the fault, and one that only looks like it.
FAULTS = [
    (
        "stub-libcuda-loaded",
        "Dockerfile",
        (),
        f"{CUDA}ENV LD_LIBRARY_PATH={STUBS}:$LD_LIBRARY_PATH",
        f"{CUDA}ENV LD_LIBRARY_PATH={STUBS}:$LD_LIBRARY_PATH\n{CUDA}COPY --from=0 /app /app\nENV LIBRARY_PATH={STUBS}",
    ),
    (
        "stub-libcuda-loaded",
        "Dockerfile",
        (),
        f"{CUDA[:-1]} AS base\nFROM base AS app\nENV LD_LIBRARY_PATH={STUBS}:$LD_LIBRARY_PATH",
        f"{CUDA[:-1]} AS base\nFROM base AS test\nENV LD_LIBRARY_PATH={STUBS}:$LD_LIBRARY_PATH",
    ),
    (
        "compat-libcuda-unsupported",
        "Dockerfile",
        ("--driver", "550"),
        f"{CUDA}ENV LD_LIBRARY_PATH=/usr/local/cuda/compat:$LD_LIBRARY_PATH",
        f"{CUDA}RUN LD_LIBRARY_PATH=/usr/local/cuda/compat python -c pass",
    ),
    (
        "libcuda-shadowed",
        "Dockerfile",
        (),
        f"{CUDA}RUN apt-get install -y curl nvidia-driver-535",
        f"{CUDA}RUN apt-get install -y cuda-toolkit-12-1 cuda-driver-dev-12-1 # not nvidia-driver-535",
    ),
    (
        "driver-library-not-found",
        "pod.yaml",
        (),
        pod(ONE_GPU, "env: [{name: LD_LIBRARY_PATH, value: /opt/lib}]", spec=GKE),
        pod(ONE_GPU, "env: [{name: LD_LIBRARY_PATH, value: '/opt/lib:/usr/local/nvidia/lib64'}]", spec=GKE),
    ),
    (
        "cpu-only-build",
        "Dockerfile",
        (),
        f"{CUDA}RUN pip install torch==2.4.1 --index-url {CPU_INDEX}",
        f"{PYTHON}RUN pip install torch==2.4.1 --index-url {CPU_INDEX}",
    ),
    (
        "cpu-only-build",
        "Dockerfile",
        T4,
        f'{PYTHON}RUN --mount=type=cache,target=/c i={CPU_INDEX} && pip install torch==2.4.1 -i "$i"',
        f"{PYTHON}RUN --mount=type=cache,target=/c case $A in a) i={CU121_INDEX};; b) i={CPU_INDEX};; esac \\\n"
        '&& pip install torch==2.4.1 -i "$i"',
    ),
    (
        "cpu-only-build",
        "environment.yml",
        T4,
        "dependencies:\n  - pytorch=2.1.2\n  - cpuonly",
        "dependencies:\n  - pytorch=2.1.2\n  - pytorch-cuda=12.1",
    ),
    ("gpu-too-new-for-build", "requirements.txt", BLACKWELL, "torch==2.4.1", "torch==2.8.0"),
    (
        "gpu-too-new-for-build",
        "pyproject.toml",
        BLACKWELL,
        '[project]\ndependencies = ["torch==2.4.1"]',
        '[project]\ndependencies = ["torch>=2.4.1"]',
    ),
    (
        "gpu-too-new-for-build",
        "train.sbatch",
        (),
        "#SBATCH --gres=gpu:h100:1\npip install torch==1.12.1",
        "#SBATCH --gres=gpu:v100:1\npip install torch==1.12.1",
    ),
    ("gpu-too-old-for-build", "requirements.txt", ("--gpu", "GTX 1080"), "torch==2.8.0", "torch==2.4.1"),
    ("driver-too-old", "requirements.txt", T4, "torch==2.11.0", "torch==2.6.0"),
    (
        "driver-too-old",
        "Dockerfile",
        ("--gpu", "RTX 4090", "--driver", "550"),
        "FROM nvidia/cuda:13.0.0-runtime-ubuntu22.04",
        "FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04",
    ),
    (
        "companion-package-mismatch",
        "requirements.txt",
        (),
        "torch==2.4.1\ntorchvision==0.18.0",
        "torch==2.4.1\ntorchvision==0.19.1",
    ),
    (
        "cuda-library-missing",
        "Dockerfile",
        (),
        "FROM nvidia/cuda:11.8.0-runtime-ubuntu22.04\nRUN pip install tensorflow==2.13.1",
        "FROM nvidia/cuda:11.8.0-cudnn8-runtime-ubuntu22.04\nRUN pip install tensorflow==2.13.1",
    ),
    ("container-has-no-gpu", "pod.yaml", (), pod(), pod(ONE_GPU)),
    ("container-has-no-gpu", "compose.yaml", (), service(), service(reserving("gpu"))),
    ("container-has-no-gpu", "compose.yaml", (), service(), service(name="train-cpu")),
    (
        "job-has-no-gpu",
        "train.sbatch",
        (),
        "#SBATCH -t 10\nmodule load cuda\n#SBATCH --gres=gpu:1",
        "#SBATCH -t 10\n#SBATCH --gres=gpu:1\nmodule load cuda",
    ),
    (
        "container-capability-missing",
        "compose.yaml",
        (),
        service(reserving("gpu, utility")),
        service(reserving("gpu, compute, utility")),
    ),
    (
        "container-capability-missing",
        "Dockerfile",
        (),
        f"{CUDA}ENV NVIDIA_DRIVER_CAPABILITIES=graphics",
        f"{CUDA}ENV NVIDIA_DRIVER_CAPABILITIES=all",
    ),
]
WARNINGS = [
    (
        "gpu-too-old-for-build",
        "requirements.txt",
        VOLTA,
        "jax[cuda12]==0.6.2",
        "jax[cuda12]==0.6.2\nnvidia-cudnn-cu12<9.11",
    ),
    (
        "gpu-too-old-for-build",
        "requirements.txt",
        VOLTA,
        "tensorflow[and-cuda]==2.20.0",
        "tensorflow[and-cuda]==2.19.0",
    ),
    (
        "framework-replaced",
        "Dockerfile",
        (),
        f"{NGC}RUN pip install torch==2.4.1",
        f"{NGC}RUN pip install torch torchvision",
    ),
    (
        "framework-replaced",
        "Dockerfile",
        (),
        f"{PYTHON}RUN pip install torch==2.4.1\nRUN pip install torchvision",
        f"{PYTHON}RUN pip install torch==2.4.1\nRUN pip install torchvision==0.19.1",
    ),
    (
        "shared-memory-too-small",
        "compose.yaml",
        (),
        service("gpus: all", "command: torchrun a.py"),
        service("gpus: all", "command: torchrun a.py", "ipc: host"),
    ),
    (
        "shared-memory-too-small",
        "pod.yaml",
        (),
        pod(ONE_GPU, "command: [torchrun]"),
        pod(ONE_GPU, "command: [torchrun]", "volumeMounts: [{name: shm, mountPath: /dev/shm}]"),
    ),
]
ON_ONE_LINE = [case for case in FAULTS if case[1] != "environment.yml"]
CASES = [("fault", *case) for case in FAULTS] + [("warning", *case) for case in WARNINGS]


@pytest.mark.parametrize(("severity", "cause", "name", "options", "bad", "alike"), CASES, ids=[c[1] for c in CASES])
def test_a_finding_and_its_look_alike(lint, severity, cause, name, options, bad, alike):
    result = lint({name: bad}, *options)
    assert (found(result), result.returncode) == ([(cause, severity)], int(severity == "fault"))
    result = lint({name: alike}, *options)
    assert (found(result), result.returncode) == ([], 0)


@pytest.mark.parametrize(("cause", "name", "options", "bad", "_"), ON_ONE_LINE, ids=[c[0] for c in ON_ONE_LINE])
def test_the_corrected_line_mends_the_fault(lint, cause, name, options, bad, _):
    finding = json.loads(lint({name: bad}, *options).stdout)["findings"][0]
    lines = bad.split("\n")
    assert finding["file"] == name
    lines[finding["line"] - 1] = finding["correction"]
    assert found(lint({name: "\n".join(lines)}, *options)) == []


PIP = f"{CUDA}RUN pip install"
CU128_INDEX = "https://download.pytorch.org/whl/cu128"
ALSO_FAULTS = {
    "in sh -c": ("Dockerfile", f'{CUDA}RUN bash -c "apt-get install -y nvidia-driver-535"', "libcuda-shadowed"),
    "after || true": ("Dockerfile", f"{CUDA}RUN apt update || true && apt install nvidia-open", "libcuda-shadowed"),
    "by an installer": ("Dockerfile", f"{CUDA}RUN sh cuda_12.8.0_linux.run --silent --driver", "libcuda-shadowed"),
    "in CMD": ("Dockerfile", f"{CUDA}CMD LD_LIBRARY_PATH={STUBS} python3 app.py", "stub-libcuda-loaded"),
    "by a link": (
        "Dockerfile",
        f"{CUDA}RUN cd /l && ln -s {STUBS}/libcuda.so libcuda.so.1\nENV LD_LIBRARY_PATH=/l:/usr/local/nvidia/lib64",
        "stub-libcuda-loaded",
    ),
    "by pip config": (
        "Dockerfile",
        f"{CUDA}RUN pip config set global.index-url {CPU_INDEX} && pip install torch==2.8.0",
        "cpu-only-build",
    ),
    "joined options": (
        "Dockerfile",
        f"{CUDA}COPY <<EOF /r.txt\ntorch==2.4.1\nEOF\nRUN pip install -qr /r.txt",
        "gpu-too-new-for-build",
    ),
    "runc": (
        "compose.yaml",
        service("runtime: runc").replace("2.3.0-cuda12.1-cudnn8", "2.8.0-cuda12.8-cudnn9"),
        "container-has-no-gpu",
    ),
}
NO_FAULTS = {
    "a prefix": ("Dockerfile", f"{PYTHON}RUN PIP_EXTRA_INDEX_URL={CU128_INDEX} pip install torch==2.7.1"),
    "an export": ("Dockerfile", f"{PYTHON}RUN export PIP_INDEX_URL={CU128_INDEX} && pip install torch==2.7.1"),
    "OpenCL": ("Dockerfile", f"{PYTHON}RUN apt install nvidia-opencl-dev; apt install -d nvidia-driver-535"),
    "two environments": (
        "Dockerfile",
        f"{PYTHON}RUN /a/bin/pip install torchvision==0.24.0 && /b/bin/pip install torch==2.8.0",
    ),
    "an edited list": (
        "Dockerfile",
        f"{PYTHON}COPY <<EOF /requirements.txt\ntorch==2.4.1\nEOF\n"
        "RUN sed -i /torch/d /requirements.txt && pip install -r /requirements.txt",
    ),
    "a source for another system": (
        "pyproject.toml",
        '[project]\ndependencies = ["torch==2.8.0"]\n[tool.uv]\n'
        "sources.torch = {index = 'c', marker = 'sys_platform == \"darwin\"'}\n"
        f"index = [{{name = 'c', url = '{CPU_INDEX}'}}]",
    ),
    "the documentation's": ("docs/requirements.txt", "torch==2.4.1+cpu"),
    "a template of Traefik's": ("compose.yaml", "services:\n  a:\n    image: b\n    command: --format {{.State}}"),
    "a template of Jinja's": ("Dockerfile.jinja", "FROM a:{{ tag }}"),
}
NO_FAULTS_UNASKED = {
    "a partition without": ("a.sbatch", "#SBATCH -p nogpu\ntar xf a"),
    "whole nodes": ("a.sbatch", "#SBATCH -p gpu-a100\npython a.py"),
    "only compiling": ("a.sbatch", "#SBATCH -t 5\nmodule load cuda/12.1\nmake"),
    "an operator's": ("a.yaml", pod().replace("kind: Pod", "kind: ClusterTrainingRuntime")),
    "told not to": ("a.yaml", pod("args: [--no-cuda]")),
    "an exported path": (
        "a.yaml",
        pod(ONE_GPU, "args: [LD_LIBRARY_PATH=$X a]", "env: [{name: LD_LIBRARY_PATH, value: /a}]", spec=GKE),
    ),
}


@pytest.mark.parametrize(("name", "text", "cause"), ALSO_FAULTS.values(), ids=ALSO_FAULTS)
def test_other_ways_to_write_a_fault(lint, name, text, cause):
    assert (cause, "fault") in found(lint({name: text}, *BLACKWELL))


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [(*case, BLACKWELL) for case in NO_FAULTS.values()] + [(*case, ()) for case in NO_FAULTS_UNASKED.values()],
    ids=[*NO_FAULTS, *NO_FAULTS_UNASKED],
)
def test_other_look_alikes(lint, name, text, options):
    result = lint({name: text}, *options)
    assert result.returncode == 0, result.stderr or found(result)


def test_a_named_gpu_is_wanted_by_a_script_alone_but_not_by_each_of_many(lint):
    assert found(lint({"a.sbatch": "#SBATCH -t 5\npython a.py"}, *T4)) == [("job-has-no-gpu", "fault")]
    assert found(lint({"b.sbatch": "#SBATCH -G 1\npython b.py"}, *T4)) == []


@pytest.mark.parametrize(
    ("name", "text", "corrected"),
    [
        (
            "Dockerfile",
            f"{PIP} jax torch==2.4.1 'torchvision' six",
            r"RUN pip install jax torch==\S+ torchvision==\S+ six",
        ),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["torch==2.4.1", "torchvision==0.19.1"]',
            r'.*"torch==2.1\d.\d", "torchvision==0.2\S+"\]',
        ),
        ("Dockerfile", f'{CUDA}RUN ["pip", "install", "torch==2.4.1"]', None),
        ("requirements.txt", f"--extra-index-url {CPU_INDEX}\ntorch==2.8.0", None),
        (
            "pod.yaml",
            pod("resources: {limits: {cpu: 1}}").replace("2.3.0-cuda12.1-cudnn8", "2.8.0-cuda12.8-cudnn9"),
            None,
        ),
    ],
)
def test_a_correction_keeps_the_rest_of_its_line_or_is_left_out(lint, name, text, corrected):
    finding = json.loads(lint({name: text}, *BLACKWELL).stdout)["findings"][0]
    assert re.fullmatch(corrected, finding["correction"]) if corrected else finding["correction"] is None


def test_a_folder_with_nothing_to_read_says_so(lint):
    assert "found no Dockerfile" in lint({"notes.md": "hello"}, form="text").stdout


def test_a_newer_image_and_an_older_wheel_are_no_mismatch(lint):
    image = "FROM nvidia/cuda:12.2.0-devel-ubuntu22.04\n"
    result = lint({"Dockerfile": f"{image}RUN pip install --extra-index-url {CU121_INDEX} \\\n torch==2.1.2"}, *T4)
    assert (found(result), json.loads(result.stdout)["status"]) == ([], "ok")


def test_includes_are_followed_into_the_image(lint):
    files = {
        "Dockerfile": f"{PYTHON}WORKDIR /app\nCOPY deps/ .\nRUN pip install -r all.txt",
        "deps/all.txt": "-r gpu.txt",
        "deps/gpu.txt": "numpy\ntorch==2.4.1",
    }
    finding = json.loads(lint(files, *BLACKWELL).stdout)["findings"][0]
    assert (finding["file"], finding["line"]) == ("deps/gpu.txt", 2)


def test_a_manifest_names_the_gpu_for_the_image_beside_it(lint):
    manifest = pod(ONE_GPU, spec="nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}")
    files = {"pod.yaml": manifest.replace(TORCH_IMAGE, "ours"), "requirements.txt": "torch==1.12.1"}
    assert found(lint(files)) == [("gpu-too-new-for-build", "fault")]


def test_what_is_unknown_is_listed_and_not_guessed(lint):
    result = lint({"Dockerfile": "FROM our/base:7\nARG V\nRUN pip install torch==$V -r /etc/passwd"}, *BLACKWELL)
    assert found(result) == []
    assert all(part in str(json.loads(result.stdout)["unchecked"]) for part in ("our/base:7", "torch", "/etc/passwd"))


@pytest.mark.parametrize("path", sorted(PLANS.iterdir()), ids=lambda path: path.name)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"```text\n\x1b[1;32m{text}\x1b[0m```\n".encode(),
        lambda text: text.replace("FROM ", "from\t").replace("RUN ", "  run  ").replace("torch==", "Torch==").encode(),
    ],
    ids=["windows", "utf-16", "pasted", "spelling"],
)
def test_however_it_is_saved(lint, path, save):
    clean = found(lint({path.name: path.read_text()}, *BLACKWELL))
    assert clean
    assert found(lint({path.name: save(path.read_text())}, *BLACKWELL)) == clean


def doubling(levels):
    return "services: &a0 [x]\n" + "".join(f"k{n}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(levels))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("Dockerfile", f"{CUDA}ENV A", "Dockerfile:2: ENV needs"),
        ("Dockerfile", "RUN true", "Dockerfile:1: only ARG"),
        ("requirements.txt", "numpy\ntorch = 2", "requirements.txt:2: "),
        ("requirements.txt", "-r requirements.txt", "circle"),
        ("pyproject.toml", "[project]\nname =", "pyproject.toml:2: "),
        ("compose.yaml", "services:\n  a: [\n  b: 1", "not valid YAML"),
        ("pod.yaml", pod("env: {{ .Values.env }}"), "helm template"),
        ("Dockerfile", "", "is empty"),
        ("notes.md", "Dear diary", "is no Dockerfile"),
        ("compose.yaml", doubling(40), "million"),
        ("compose.yaml", "services: " + "[" * 5000, "compose.yaml:1: "),
        ("Dockerfile", CUDA * 300, "256 stages"),
        ("Dockerfile", CUDA + "#" * (5 << 20), "4 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_is_named(lint, name, text, message):
    result = lint({name: text}, path=name)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


def test_one_bad_file_does_not_hide_the_others(lint):
    result = lint({"Dockerfile": "RUN true", "requirements.txt": "torch==2.4.1"}, *BLACKWELL)
    assert (result.returncode, found(result)) == (2, [("gpu-too-new-for-build", "fault")])


def test_sarif(lint):
    result = lint({"my app/requirements.txt": "numpy\ntorch==2.4.1"}, *BLACKWELL, form="sarif")
    run = json.loads(result.stdout)["runs"][0]
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [run["results"][0]["ruleId"]]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app/requirements.txt"},
        "region": {"startLine": 2},
    }


def test_the_text_shows_both_lines_without_control_characters(lint):
    text = lint({"requirements.txt": "torch==2.4.1 # \x1b[2J"}, *BLACKWELL, form="text").stdout
    assert text.startswith("requirements.txt:1: fault: ")
    assert ("  - torch==2.4.1" in text, "  + torch==2." in text, "\x1b" in text) == (True, True, False)


def test_explain_reads_such_a_file_inside_a_post():
    post = f"My image:\n\n    {CUDA}    RUN apt-get install -y \\\n      nvidia-driver-525\n\n"
    post += "Failed to initialize NVML: Driver/library version mismatch\n"
    result = subprocess.run([BINARY, "explain", "--format=json", "-"], input=post, capture_output=True, text=True)
    first = json.loads(result.stdout)["findings"][0]
    assert (first["cause"], "stdin:5" in str(first["evidence"])) == ("libcuda-shadowed", True)
