"""What `run --report` and `snapshot -o` do to the files that they are given."""

import json
import os
import stat
import subprocess

import pytest

from machine import BINARY, working_machine

# Its report needs no look at the machine.
CRASH = "sh -c 'kill -SEGV $$'"


@pytest.fixture
def shell(tmp_path):
    def run(script):
        env = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
        command = ["bash", "-c", f"ulimit -c 0; {script}"]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize("report", ["job.log", "/dev/stderr", "/dev/stdout", "link"])
@pytest.mark.parametrize("redirection", [">>job.log 2>&1", ">>job.log 2>>job.log"])
def test_the_jobs_own_log_is_added_to(shell, tmp_path, report, redirection):
    shell(f"echo before >job.log; ln -s job.log link; gpuwhy run --report {report} -- seq 500 {redirection}")
    lines = (tmp_path / "job.log").read_text().splitlines()
    assert lines[:501] == ["before", *map(str, range(1, 501))]
    assert lines[-1] == "No fault found."


@pytest.mark.parametrize("command", ["run --report {} -- touch ran", "run --report {} typo", "snapshot -o {}"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("train.sh", "#!/bin/sh\npython train.py\n"),
        ("notes.txt", "precious\n"),
        ("result.json", '{"schema": 1, "status": "done"}\n'),
        ("why.md", "## gpuwhy: ok\n\nNo fault found.\n\n- ask the administrator\n"),
        ("job.log", "a exited with status 0.\n\nNo fault found.\nstep 1\nb exited with status 0.\n\nNo fault found.\n"),
        ("job.log", "step 1\nseq exited with status 0.\n\nNo fault found.\n"),
        ("job.log", "seq exited with status 0.\n\nNo fault found.\nstep 1\n"),
    ],
)
def test_a_file_of_the_users_is_not_replaced(shell, tmp_path, command, name, text):
    (tmp_path / name).write_text(text)
    result = shell("gpuwhy " + command.format(name))
    assert (result.returncode, "no gpuwhy report" in result.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: text}


def test_nor_is_one_that_the_job_writes(shell, tmp_path):
    result = shell("gpuwhy run --report out.txt -- sh -c 'echo loss 0.3 >out.txt; kill -SEGV $$'")
    assert (result.returncode, (tmp_path / "out.txt").read_text()) == (139, "loss 0.3\n")
    assert "died of SIGSEGV" in result.stderr


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_the_last_report_stays_until_there_is_a_new_one(shell, tmp_path, form):
    run = f"gpuwhy run --format {form} --report why --"
    shell(f"{run} {CRASH}; chmod 640 why")
    assert shell(f"{run} ./no-such-program").returncode == 127
    assert "SIGSEGV" in (tmp_path / "why").read_text()
    assert shell(f"{run} true").returncode == 0
    assert "SIGSEGV" not in (tmp_path / "why").read_text()
    assert (os.listdir(tmp_path), stat.S_IMODE((tmp_path / "why").stat().st_mode)) == (["why"], 0o640)


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_every_kind_of_report_is_known_again(form):
    run = f"gpuwhy run --format {form} --report why"
    jobs = [
        "-- sh -c 'echo RuntimeError: No CUDA GPUs are available; exit 1'",
        "-- sh -c 'echo CUDA error: device-side assert triggered; exit 1'",
        "--hang-after 0.3 --kill-on-hang -- sleep 60",
        "-- sh -c 'kill -TERM $$'",
        "-- false",
        "-- true",
    ]
    result = working_machine().run(
        "sh", "-c", "; ".join(f"{run} {job}; echo $? >&3" for job in jobs).join(("{ ", "; } 3>&1 >/dev/null"))
    )
    assert result.stdout.split() == ["1", "1", "124", "143", "1", "0"], result.stderr


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_ranks_that_share_a_file_keep_every_fault(shell, tmp_path, form):
    (tmp_path / "rank").write_text("touch $1.up; until [ -e go ]; do sleep 0.05; done; kill -$2 $$")
    run = f"gpuwhy run --format {form} --report out/why --"
    shell(
        f"mkdir out; {run} sh rank a SEGV & a=$!; {run} sh rank b ABRT & b=$!; "
        f"{run} sh -c 'touch c.up; until [ -e done ]; do sleep 0.05; done' & "
        "until [ -e a.up -a -e b.up -a -e c.up ]; do sleep 0.05; done; touch go; wait $a $b; touch done; wait"
    )
    texts = [path.read_text() for path in (tmp_path / "out").iterdir()]
    assert len(texts) == (2 if form == "json" else 1)
    assert [word in "".join(texts) for word in ("SIGSEGV", "SIGABRT", "No fault found")] == [True, True, False]
    assert form != "json" or all(map(json.loads, texts))


def test_a_rank_that_starts_after_another_has_failed(shell, tmp_path):
    shell(f"RANK=1 gpuwhy run --report why -- {CRASH}; RANK=0 gpuwhy run --report why -- true")
    assert "SIGSEGV" in (tmp_path / "why").read_text()


class TestSnapshot:
    SAVE = "gpuwhy snapshot --driver-only -o"

    def test_a_links_target_is_replaced_with_its_mode(self):
        script = f"echo old >a.json; chmod 600 a.json; ln -s a.json b.json; {self.SAVE} b.json; {self.SAVE} b.json"
        result = working_machine().run("sh", "-ec", f"{script}; stat -c '%a %F' a.json b.json; gpuwhy explain a.json")
        assert (result.exit_status, result.stdout.splitlines()[:2]) == (0, ["600 regular file", "777 symbolic link"])
        assert result.stderr.count('"old"') == 1

    @pytest.mark.parametrize("name", ["a.json", "b.json"])
    def test_or_not_at_all(self, name):
        script = f"{self.SAVE} a.json; cp a.json c; ln -s a.json b.json; (ulimit -f 1; {self.SAVE} {name}); echo $?"
        result = working_machine().run("sh", "-c", f"{script}; cmp a.json c; ls -A")
        assert (result.stdout.split(), "too large" in result.stderr) == (["2", "a.json", "b.json", "c"], True)

    def test_a_file_that_is_mounted_on_its_own(self):
        script = f"touch a b; mount --bind a b; {self.SAVE} b; {self.SAVE} b; ls -A; gpuwhy explain a >/dev/null"
        result = working_machine().run("sh", "-ec", script)
        assert (result.exit_status, result.stdout.split()) == (0, ["a", "b"])
