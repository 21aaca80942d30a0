"""Each limit in docs/limits.md, under a cap of 1 GB: past it comes a refusal that names it, and up to it an answer."""

import gzip
import json
import lzma
import resource
import subprocess

import pytest

from machine import BINARY

MIB = 1 << 20
FROM = "FROM python:3.11\n"
SNAPSHOT = '{"format": "gpuwhy-snapshot", "version": 1, "facts": {"live": true, %s}}'


def capped(folder, command, name, content, *more):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return subprocess.run(
        [BINARY, command, name, *more],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
        check=False,
    )


def repeated(piece, size=4 * MIB - 1000):
    return piece * (size // len(piece))


PAST = {
    "plan size": ("lint", "Dockerfile", lambda: FROM + "#" * 5 * MIB, "4 MiB"),
    "plan in gzip": ("lint", "Dockerfile", lambda: gzip.compress(b"#" * 64 * MIB) * 64, "4 MiB"),
    "empty xz streams": ("explain", "log.xz", lambda: repeated(lzma.compress(b"", preset=0), 17 * MIB), "damaged"),
    "stages": ("lint", "Dockerfile", lambda: repeated(FROM), "256 stages"),
    "variables": ("lint", "Dockerfile", lambda: FROM + "".join(f"ENV A{n}=1\n" for n in range(2000)), "1,024 var"),
    "packages": ("lint", "requirements.txt", lambda: repeated("torch\n"), "256 GPU packages"),
    "includes": ("lint", "requirements.txt", lambda: "-r requirements.txt", "deeper than 16"),
    "yaml depth": ("lint", "a.yaml", lambda: "a: " + "[" * 65 + "]" * 65, "64 levels"),
    "yaml brackets": ("lint", "a.yaml", lambda: repeated("["), "250,000 brackets"),
    "yaml values": ("lint", "a.yaml", lambda: repeated("- a\n"), "values"),
    "yaml documents": ("lint", "a.yaml", lambda: repeated("---\na: 1\n"), "10,000 documents"),
    "toml depth": ("lint", "pyproject.toml", lambda: "a = " + repeated("["), "pyproject.toml:1"),
    "toml keys": ("lint", "pyproject.toml", lambda: repeated("a.") + "a = 1", "pyproject.toml:1"),
    "services": ("lint", "a.yaml", lambda: "services:\n" + "".join(f" s{n}: {{}}\n" for n in range(10**5)), "10,000"),
    "snapshot size": ("explain", "s.json", lambda: SNAPSHOT % repeated(" ", 17 * MIB), "16 MiB"),
    "snapshot depth": ("explain", "s.json", lambda: SNAPSHOT % ('"a": ' + repeated("[")), "32 levels"),
    "snapshot list": ("explain", "s.json", lambda: SNAPSHOT % f'"gpus": [{"{}," * 400_000}{{}}]', "1,024"),
    "snapshot values": ("explain", "s.json", lambda: SNAPSHOT % f'"a": [{repeated("{},", 15 * MIB)}0]', "500,000"),
}
WITHIN = {
    "one line": ("explain", "log", lambda: repeated("a b ", 64 * MIB)),
    "nested json": ("explain", "log", lambda: repeated('{"a":[', 3 * MIB)),
    "continuations": ("lint", "Dockerfile", lambda: FROM + "RUN " + repeated("a \\\n")),
    "commands": ("lint", "Dockerfile", lambda: FROM + "RUN " + repeated("a;")),
    "instructions": ("lint", "Dockerfile", lambda: FROM + repeated("RUN pip install torch\n")),
    "expansions": ("lint", "Dockerfile", lambda: FROM + "ENV A=x\n" + repeated("ENV A=$A$A\n")),
    "braces": ("lint", "Dockerfile", lambda: FROM + "RUN " + repeated("${A:-")),
    "empty lines": ("lint", "requirements.txt", lambda: repeated("\n")),
    "script": ("lint", "a.sbatch", lambda: "#SBATCH -G 1\n" + repeated("a b c\n")),
}


@pytest.mark.parametrize(("command", "name", "make", "message"), PAST.values(), ids=PAST)
def test_past_a_limit(tmp_path, command, name, make, message):
    result = capped(tmp_path, command, name, make())
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(("command", "name", "make"), WITHIN.values(), ids=WITHIN)
def test_up_to_a_limit(tmp_path, command, name, make):
    result = capped(tmp_path, command, name, make())
    assert (result.returncode in (0, 3), result.stderr) == (True, "")


def test_text_that_unpacks_to_too_much(tmp_path):
    result = capped(tmp_path, "explain", "log.gz", gzip.compress(b"step\n" * MIB) * 1000, "--max-size=20M")
    assert (result.returncode, "--max-size" in result.stderr) == (2, True)


def test_a_gzip_header_that_does_not_end(tmp_path):
    result = capped(tmp_path, "explain", "log.gz", b"\x1f\x8b\x08\x08" + b"y" * 32 * MIB)
    assert (result.returncode, "damaged" in result.stderr) == (2, True)


def test_the_report_on_thousands_of_ranks_opens_again(tmp_path):
    log = "".join(f"[rank{rank}]: CUDA driver is a stub library\n" for rank in range(5000))
    report = capped(tmp_path, "explain", "log", log, "--format=json").stdout
    again = json.loads(capped(tmp_path, "explain", "report.json", report, "--format=json").stdout)
    assert [one["rank"] for one in again["facts"]["signs"][0]["sightings"]] == list(range(1024))
