import pytest

from answers import commands
from machine import working_machine
from real_environment import activate, compute_on_the_cpu


def test_they_are_named_with_the_builds_to_take():
    result = activate(working_machine(), "pip-cpu").check()
    assert [(one["cause"], one["confidence"]) for one in result.report["findings"]] == [("cpu-only-build", "certain")]
    assert [(one["name"], one["has_cuda"]) for one in result.report["facts"]["frameworks"]] == [
        ("jax", False),
        ("onnxruntime", False),
    ]
    assert "jax[cuda12]" in commands(result)[0]


@pytest.mark.parametrize("framework", ["jax", "onnxruntime"])
def test_the_probes_operations_give_the_answers_that_it_expects(framework):
    result = compute_on_the_cpu("pip-cpu", framework)
    assert (result.returncode, "step convolve" in result.stdout) == (0, True), result.stderr
