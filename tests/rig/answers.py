"""Assertions on the JSON report, shared by the tests."""

from typing import Any

from machine import Machine
from plan import Result


def assert_ok(result: Result) -> None:
    assert (result.report["status"], result.report["findings"], result.exit_status) == ("ok", [], 0)


def assert_failing(result: Result) -> None:
    assert (result.report["status"], result.exit_status) in [("fault", 1), ("unknown", 3)]


def leading(result: Result, cause: str, severity: str = "fault") -> Any:
    """The first finding, which must have this cause and set the report's status."""
    report = result.report
    assert [(finding["cause"], finding["severity"]) for finding in report["findings"][:1]] == [(cause, severity)]
    assert (report["status"], result.exit_status) == (severity, 1 if severity == "fault" else 0)
    return report["findings"][0]


def only(result: Result, cause: str, severity: str = "fault") -> Any:
    """The same, and its consequences must not be listed as more problems."""
    finding = leading(result, cause, severity)
    assert [other["cause"] for other in result.report["findings"][1:] if other["confidence"] != "possible"] == []
    return finding


def evidence(result: Result) -> str:
    return "\n".join(item["text"] for finding in result.report["findings"] for item in finding["evidence"])


def commands(result: Result) -> list[str]:
    return [fix["command"] for finding in result.report["findings"] for fix in finding["fixes"] if fix["command"]]


def proved(machine: Machine, cause: str, *arguments: str) -> str:
    """Gives the first fix's command, after checking that it cures the machine when pasted into a shell."""
    finding = only(machine.check(*arguments), cause)
    assert finding["confidence"] == "proved"
    command: str = finding["fixes"][0]["command"]
    assert_ok(machine.run("sh", "-c", f'{command}\ngpuwhy check --format json "$@"', "sh", *arguments))
    return command
