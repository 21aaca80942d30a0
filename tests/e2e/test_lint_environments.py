"""Which environment an install goes to, and installs behind other programs."""

import json

import pytest

from linting import BLACKWELL, found, run_lint

IMAGE = "FROM pytorch/pytorch:2.3.0-cuda12.1-cudnn8-runtime\n"
PYTHON = "FROM python:3.11\n"
FITS, OLD = "install torch==2.8.0", "install torch==2.4.1"
TOO_NEW = [("gpu-too-new-for-build", "fault")]

APART = {
    "on the PATH": f"RUN python -m venv /v\nENV PATH=/v/bin:$PATH\nRUN pip {FITS}",
    "exported": f"RUN virtualenv -p python3 /v && export PATH=/v/bin:$PATH && pip {FITS}",
    "activated": f"RUN python -m venv env && . ./env/bin/activate && pip {FITS}",
    "by its Python": f"WORKDIR /a\nRUN python -m venv v && /a/v/bin/python -m pip {FITS}",
    "uv's own": f"RUN uv venv && uv pip {FITS}",
    "uv's variable": f"RUN uv venv /v\nENV VIRTUAL_ENV=/v\nRUN uv pip {FITS}",
    "conda's": f"RUN conda create -y -n a python && conda run -n a pip {FITS}",
    "conda's in each shell": f'RUN conda create -n a\nSHELL ["conda", "run", "-n", "a", "sh", "-c"]\nRUN pip {FITS}',
    "in the start-up file": f"RUN conda create -n a && echo 'conda activate a' >> ~/.bashrc\nRUN pip {FITS}",
    "a tool beside it": f"RUN python -m venv /v && /v/bin/pip {FITS}\nRUN pip install awscli",
    "with what a package needs": "RUN python -m venv /v\nENV PATH=/v/bin:$PATH\nRUN pip install lightning",
}
TOGETHER = {
    "it sees the image's": "RUN python -m venv --system-site-packages /v\nENV PATH=/v/bin:$PATH\nRUN pip install six",
    "only a tool's": "RUN python -m venv /v && . /v/bin/activate && pip install awscli",
    "the activation has ended": f"RUN python -m venv /v && . /v/bin/activate && pip {FITS}\nRUN pip install torch",
    "uv is told otherwise": "RUN uv venv && uv pip install --system torch",
    "an install that is only printed": f"RUN echo pip {FITS}",
}


@pytest.mark.parametrize("lines", APART.values(), ids=APART)
def test_a_new_environment_has_nothing_of_the_image(tmp_path, lines):
    result = run_lint(tmp_path, {"Dockerfile": IMAGE + lines}, *BLACKWELL)
    assert found(result) == []
    assert "the image's own packages" in result.stdout


@pytest.mark.parametrize("lines", TOGETHER.values(), ids=TOGETHER)
def test_the_images_torch_is_judged_where_it_is_the_one_in_use(tmp_path, lines):
    assert found(run_lint(tmp_path, {"Dockerfile": IMAGE + lines}, *BLACKWELL)) == TOO_NEW


def test_two_environments_do_not_clash(tmp_path):
    lines = [
        "RUN python -m venv /a && . /a/bin/activate && pip install torchaudio==2.7.1",
        "RUN python -m venv /b && . /b/bin/activate && pip install torch==2.5.1",
    ]
    result = run_lint(tmp_path, {"Dockerfile": PYTHON + "\n".join(lines)})
    assert found(result) == []
    assert "the environment /a" in result.stdout


@pytest.mark.parametrize(
    "command",
    [
        f"timeout 900 pip {OLD}",
        f"sudo -u app pip3 {OLD}",
        f"gosu app python -m pip {OLD}",
        f"nice -n 5 uv pip {OLD}",
        f"su app -c 'pip {OLD}'",
        f"timeout 9 bash -c 'pip {OLD}'",
    ],
)
def test_an_install_behind_a_wrapper_is_read(tmp_path, command):
    assert found(run_lint(tmp_path, {"Dockerfile": f"{PYTHON}RUN {command}"}, *BLACKWELL)) == TOO_NEW


def test_an_install_behind_an_unknown_program_is_not_checked(tmp_path):
    result = run_lint(tmp_path, {"Dockerfile": f"{PYTHON}RUN with-proxy pip {OLD}"}, *BLACKWELL)
    (plan,) = json.loads(result.stdout)["facts"]["plans"]
    assert (found(result), plan["unchecked"][0]["what"]) == ([], "the build of torch (Dockerfile:2)")


@pytest.mark.parametrize(("wanted", "severity"), [("-U torch", "warning"), ("-r a.txt", "warning"), ("six", "fault")])
def test_a_command_may_replace_the_images_torch(tmp_path, wanted, severity):
    service = f"services:\n  a:\n    image: {IMAGE[5:]}    gpus: all\n    command: sh -c 'pip install {wanted} && a'"
    assert found(run_lint(tmp_path, {"compose.yaml": service}, *BLACKWELL)) == [("gpu-too-new-for-build", severity)]
