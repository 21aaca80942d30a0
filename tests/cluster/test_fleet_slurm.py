import pytest

import fleets
import leftovers
from fleets import ALL_OK, states
from services import run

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
