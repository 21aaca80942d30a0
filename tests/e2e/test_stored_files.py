"""What a release once wrote must open whole in every later one.

Each folder of tests/fixtures/snapshots holds that release's snapshots and JSON reports of staged machines, unedited.
"""

import json
import subprocess

import pytest

from machine import BINARY, REPOSITORY

FOLDER = REPOSITORY / "tests/fixtures/snapshots"
STORED = sorted(str(path.relative_to(FOLDER)) for path in FOLDER.glob("*/*.json"))


def gpuwhy(*arguments):
    result = subprocess.run([BINARY, *arguments, "--format=json"], cwd=FOLDER, capture_output=True, check=False)
    assert result.stderr == b""
    return result.returncode, json.loads(result.stdout)


def without_added_keys(new, old):
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_added_keys(value, old[key]) for key, value in new.items() if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(without_added_keys, new, old))
    return new


@pytest.mark.parametrize("name", STORED)
def test_explain_gives_back_every_fact(name):
    stored = json.loads((FOLDER / name).read_text())["facts"]
    _, report = gpuwhy("explain", name)
    assert without_added_keys(report["facts"], stored) == stored


def test_diff_opens_them_all():
    status, report = gpuwhy("diff", *STORED)
    assert status == 1
    assert sorted(name for group in report["groups"] for name in group["machines"]) == STORED
