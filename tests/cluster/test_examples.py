"""The files in docs/examples, changed only where they name the user's own image or path."""

import socket
from dataclasses import replace

import pytest

import images
import k8s
import slurm
import user
from machine import REPOSITORY
from scenario import A10_VGPU, T4, Mode
from services import WORK, wait_for, write

EXAMPLES = REPOSITORY / "docs/examples"
UNLICENSED = replace(A10_VGPU, licence="refused")


@pytest.mark.k8s
class TestInitContainer:
    def start(self, phase):
        manifest = (EXAMPLES / "init-container.yaml").read_text().replace("my-image", images.WITH_GPUWHY)
        k8s.kubectl("create", "--filename=-", stdin=manifest)
        k8s.kubectl("wait", "pod/train", f"--for=jsonpath={{.status.phase}}={phase}", "--timeout=50s")

    def test_the_program_starts_on_a_working_gpu(self):
        self.start("Running")

    def test_a_fault_stops_the_pod_and_is_named(self, nodes):
        for node in nodes.values():
            node.install(UNLICENSED)
        self.start("Failed")
        assert "vgpu-unlicensed" in k8s.kubectl("logs", "train", "--container=gpuwhy")
        report = user.run("gpuwhy", "pod", "train", "--format", "json").report
        assert [finding["cause"] for finding in report["findings"][:1]] == ["vgpu-unlicensed"]


@pytest.mark.slurm
class TestProlog:
    @pytest.fixture(autouse=True)
    def prolog(self, nodes):
        example = (EXAMPLES / "slurm-prolog.sh").read_text()
        write(slurm.PROLOG, example.replace("/usr/local/bin/gpuwhy", f"{WORK}/bin/gpuwhy"), 0o755)

    def job(self, *options):
        return user.run("srun", "--nodelist=n1", *options, "echo", "ran").stdout

    def test_a_job_runs_on_a_working_gpu(self):
        assert self.job("--gres=gpu:1") == "ran\n"

    def test_a_gpu_that_is_only_busy_does_not_drain_the_node(self, nodes):
        nodes["n1"].install(replace(T4, mode=Mode.EXCLUSIVE, processes=1))
        assert self.job("--gres=gpu:1") == "ran\n"

    def test_a_fault_drains_the_node_for_a_gpu_job_alone(self, nodes):
        nodes["n1"].install(UNLICENSED)
        assert self.job() == "ran\n"
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
            syslog.bind(str(nodes["n1"].root / "dev/log"))
            syslog.settimeout(10)
            assert self.job("--gres=gpu:1") == ""
            wait_for("n1 to drain", lambda: slurm.states()["n1"].startswith("drain"), 20)
            while b"gpuwhy_finding" not in (message := syslog.recv(4096)):
                pass
        assert b"vgpu-unlicensed" in message
