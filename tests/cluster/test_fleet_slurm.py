import pytest

import fleets
import leftovers
import slurm
import user
from fleets import ALL_OK, states
from services import run, wait_for

pytestmark = pytest.mark.slurm


def test_a_partition_or_a_list_of_nodes():
    assert states(fleets.run("slurm", "--partition", "half")) == {"n3": "ok", "n4": "ok"}
    assert states(fleets.run("slurm", "--nodes", "n[1-2]")) == {"n1": "ok", "n2": "ok"}


def test_a_node_that_is_down_or_drained_is_listed_with_its_reason(nodes):
    run("scontrol", "update", "NodeName=n1", "State=DOWN", "Reason=power supply")
    run("scontrol", "update", "NodeName=n4", "State=DRAIN", "Reason=Xid 79")
    result = fleets.run("slurm")
    assert states(result) in [ALL_OK | {"n1": "unreachable", "n4": state} for state in ("unreachable", "busy")]
    assert result.exit_status == 3
    assert "Xid 79" in next(node["detail"] for node in result.report["nodes"] if node["name"] == "n4")
    leftovers.assert_none("slurm", nodes.values())


def test_options_reach_srun():
    result = fleets.run("slurm", "--nodes", "n1", "--", "--comment=two words")
    assert states(result) == {"n1": "ok"}
    refused = fleets.run("slurm", "--nodes", "n1", "--", "--constraint=absent")
    assert refused.exit_status in (2, 3)
    assert "feature" in refused.stdout + refused.stderr


def test_a_powered_down_node_is_started_only_if_it_is_named():
    result = fleets.run("slurm", "--partition", "cloud")
    assert (result.exit_status, "powered down" in result.report["nodes"][0]["detail"]) == (3, True)
    dry_run = fleets.run("slurm", "--partition", "cloud", "--nodes", "cloud1", "--dry-run")
    assert "--nodelist=cloud1" in dry_run.stdout
    assert "State=IDLE+CLOUD+POWERED_DOWN" in run("scontrol", "show", "node", "cloud1")
    assert not slurm.WOKEN.exists()
    fleets.run("slurm", "--partition", "cloud", "--nodes", "cloud1", "--deadline", "8")
    wait_for("Slurm to start the node", slurm.WOKEN.exists, 20)


@pytest.mark.parametrize("launcher", ["salloc", "srun"])
def test_from_inside_a_job(launcher):
    result = user.run(launcher, "--nodelist=n1", "--ntasks=1", "gpuwhy", "fleet", "slurm", "--format=json")
    assert states(result) == ALL_OK


@pytest.mark.parametrize("needs", ["--gres=gpu:1", "--cpus-per-task=1", "--cpus-per-task=2"])
def test_no_job_of_a_lower_priority_is_preempted(needs):
    slurm.occupy("n2", "--partition=spare", needs)
    assert states(fleets.run("slurm", "--nodes", "n2", "--", "--cpus-per-task=2")) == {"n2": "busy"}
    assert slurm.jobs() == ["other RUNNING n2"]


def test_the_idle_gpu_of_a_node_that_is_partly_in_use_is_tried():
    slurm.occupy("n2", "--partition=spare", "--cpus-per-task=1")
    assert states(fleets.run("slurm", "--nodes", "n2")) == {"n2": "ok"}
