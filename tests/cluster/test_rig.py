"""The nodes look healthy to a plain `check`, so a failure elsewhere is one of `pod` or `fleet`."""

import pytest

import images
import k8s
import ssh
import user

CHECK = ("gpuwhy", "check", "--quick", "--format", "json")


@pytest.mark.k8s
def test_a_pod_gets_a_working_gpu():
    k8s.run_pod("plain", k8s.container(image=images.WITH_GPUWHY))
    assert user.run("kubectl", "exec", "plain", "--", *CHECK).report["status"] == "ok"


@pytest.mark.slurm
def test_a_job_gets_a_working_gpu():
    assert user.run("srun", "--gres=gpu:1", *CHECK).report["status"] == "ok"


@pytest.mark.ssh
def test_a_login_gets_a_working_gpu():
    assert user.run("ssh", "-F", ssh.CONFIG, "n1", "/run/cluster/bin/gpuwhy", *CHECK[1:]).report["status"] == "ok"
