"""`run` reads all that the job prints and nothing else, and knows a quiet job from a hung one."""

import json
import os
import subprocess

import pytest

from machine import BINARY, Machine, working_machine

GPUWHY = str(BINARY)
ERROR = "RuntimeError: Cannot re-initialize CUDA in forked subprocess"
NO_GPU = "RuntimeError: No CUDA GPUs are available"
FILLER = "seq -f 'step %g of a long and uneventful run' 40000"
KIND = "import os, stat; os.write(3, b'file' if stat.S_ISREG(os.fstat(1).st_mode) else b'pipe')"


def shell(script, folder, program="bash"):
    environment = {"PATH": f"{BINARY.parent}:/usr/bin:/bin"}
    return subprocess.run(
        [program, "-c", script], cwd=folder, env=environment, capture_output=True, text=True, timeout=120, check=False
    )


class TestAllOfIt:
    @pytest.mark.parametrize(
        ("middle", "redirection"),
        [
            (f"echo {ERROR}", "> /tmp/log"),
            (f"echo {ERROR}", ">> /tmp/log"),
            (f"echo {ERROR}", "| tail -1 > /tmp/log"),
            (f"yes 50% | head -c 300000 | tr '\\n' '\\r'; printf '{ERROR}\\r'", "> /dev/null"),
            (f"head -c 3000000 /dev/zero; echo {ERROR}; head -c 3000000 /dev/zero", "> /tmp/log"),
        ],
    )
    def test_an_error_in_the_middle_is_found(self, middle, redirection):
        machine = working_machine()
        machine.write("/root/job.sh", f"{FILLER}; echo; {middle}; {FILLER}; exit 1")
        result = machine.run("sh", "-c", f"gpuwhy run --format json -- sh job.sh {redirection}")
        assert json.loads(result.stderr)["findings"][0]["cause"] == "fork-after-cuda-init"

    def test_so_is_one_that_differs_from_many_lines_only_by_its_number(self, tmp_path):
        fine = "yes 'cuInit returned 0' | head -100000"
        result = shell(f'gpuwhy run -- sh -c "{fine}; echo cuInit returned 100; {fine}; exit 1" > log', tmp_path)
        assert "cuInit returned 100" in result.stderr

    def test_it_is_quoted_even_if_the_machine_has_another_fault(self):
        result = Machine().run("gpuwhy", "run", "--", "sh", "-c", f"echo {ERROR}; exit 1")
        assert ERROR in result.stderr

    def test_a_fall_back_in_the_middle_gets_its_line(self, tmp_path):
        result = shell(f'gpuwhy run -- sh -c "{FILLER}; echo; echo {NO_GPU}; {FILLER}" > log', tmp_path)
        assert "without the GPU" in result.stderr

    def test_one_stream_does_not_cut_a_line_of_the_other(self, tmp_path):
        job = "printf 'RuntimeError: No CUDA G'; sleep 0.1; echo saved >&2; sleep 0.1; echo PUs are available"
        assert "without the GPU" in shell(f'gpuwhy run -- sh -c "{job}"', tmp_path).stderr


class TestOnlyItsOwn:
    NEIGHBOUR = f"(until [ -e up ]; do sleep 0.01; done; echo {NO_GPU}; touch said)"
    JOB = "gpuwhy run -- sh -c 'touch up; until [ -e said ]; do sleep 0.01; done; echo mine'"

    @pytest.mark.parametrize(
        "script",
        [f"{NEIGHBOUR} >> log & {JOB} >> log", f"({NEIGHBOUR} & {JOB}) > log", f"({JOB} & {NEIGHBOUR}; wait) > log"],
    )
    def test_a_neighbours_line_is_not_the_jobs(self, script, tmp_path):
        assert shell(script, tmp_path).stderr == ""
        assert (tmp_path / "log").read_text() == f"{NO_GPU}\nmine\n"

    def test_nor_is_one_that_is_appended_to_the_jobs_own_file(self, tmp_path):
        neighbour = f"(until [ -e up ]; do sleep 0.01; done; echo {NO_GPU} >> log; touch said)"
        assert shell(f"{neighbour} & {self.JOB.replace('; echo mine', '')} > log", tmp_path).stderr == ""

    def test_its_own_line_in_a_shared_log_is(self, tmp_path):
        assert "without the GPU" in shell(f"gpuwhy run -- echo {NO_GPU} >> log", tmp_path).stderr

    @pytest.mark.parametrize("program", ["bash", "dash"])
    def test_a_file_of_its_own_stays_a_file(self, program, tmp_path):
        assert shell(f'gpuwhy run -- python3 -c "{KIND}" 3>&1 > log; true', tmp_path, program).stdout == "file"

    def test_a_shared_log_is_complete_and_in_order_when_it_ends(self, tmp_path):
        job = "sh -c 'seq 50000; seq 3 >&2; printf end'"
        shell(
            f"for run in 'gpuwhy run --' ''; do $run {job} >> \"log$run\" 2>&1; echo next >> \"log$run\"; done",
            tmp_path,
        )
        assert (tmp_path / "loggpuwhy run --").read_bytes() == (tmp_path / "log").read_bytes()

    def test_output_that_is_lost_is_told_of(self, tmp_path):
        result = shell("ulimit -f 1; gpuwhy run -- seq 5000 >> log", tmp_path)
        assert (result.returncode, "could not be written: File too large" in result.stderr) == (1, True)


class TestReaders:
    def test_the_first_write_after_the_reader_has_gone_fails(self, tmp_path):
        code = "import select; p = select.poll(); p.register(1, 0); p.poll(20000); print(flush=True)"
        assert "BrokenPipeError" in shell(f"gpuwhy run -- python3 -c '{code}' | true", tmp_path).stderr

    def test_a_job_can_be_ended_while_nobody_reads(self):
        job = subprocess.Popen([GPUWHY, "run", "--", "yes"], stdout=subprocess.PIPE)
        job.stdout.read(1)
        job.terminate()
        assert job.wait(30) == -15
        job.stdout.close()

    def test_what_fits_the_pipe_need_not_be_read_before_the_end(self):
        code = "import os; os.write(1, (b'x' * 2100 + b'\\n') * 30)"
        job = subprocess.Popen([GPUWHY, "run", "--", "/usr/bin/python3", "-c", code], stdout=subprocess.PIPE)
        assert (job.wait(30), len(job.stdout.read())) == (0, 63030)

    def test_jobs_that_share_a_pipe_keep_their_lines_whole(self, tmp_path):
        code = "import os, sys\nfor _ in range(3000): os.write(1, sys.argv[1].encode() * 99 + b'\\n')"
        (tmp_path / "p.py").write_text(code)
        result = shell("(for n in a b; do gpuwhy run -- python3 p.py $n & done; wait) | (sleep 0.5; sort -u)", tmp_path)
        assert result.stdout.split() == ["a" * 99, "b" * 99]


class TestProgress:
    C_PROGRAM = 'int main() { for (int i = 0; i < 30; ++i) printf("%d", i), usleep(100000); }'
    WATCH = "gpuwhy run --hang-after 1 --kill-on-hang --timeout 1 --"
    STEPS = "import time\nfor i in range(30): time.sleep(0.1); "

    @pytest.mark.parametrize(
        "job",
        [
            f"python3 -c '{STEPS}print(0)'",
            f"python3 -c '{STEPS}import sys; sys.stdout.buffer.write(bytes(1))'",
            f"sh -c \"python3 -uc '{STEPS}print(i)' | grep -v x\"",
            f"sh -c \"python3 -uc '{STEPS}print(i)' > own.log; cat own.log\"",
            "perl -e 'for (1..30) { print qq(step $_\\n); select(undef, undef, undef, 0.1) }'",
            "./program",
        ],
        ids=["python", "bytes", "filter", "redirected", "perl", "c"],
    )
    def test_output_that_is_held_back_is_not_silence(self, job, tmp_path):
        if job == "./program":
            shell(f"echo '{self.C_PROGRAM}' | gcc -include stdio.h -include unistd.h -xc - -o program", tmp_path)
        result = shell(f"{self.WATCH} {job} > log", tmp_path)
        assert (result.returncode, result.stderr, os.path.getsize(tmp_path / "log") > 0) == (0, "", True)

    @pytest.mark.parametrize(
        ("code", "reason"),
        [
            (STEPS + 'open("own.log", "a").write("a step was made")', "still writes"),
            ('import os\nn = 0\nwhile n % 99999 or not os.path.getsize("said"): n += 1', "still working"),
        ],
        ids=["writes", "computes"],
    )
    def test_a_job_that_works_in_silence_is_reported_and_not_ended(self, code, reason, tmp_path):
        result = shell(f"{self.WATCH} python3 -c '{code}' 2> said", tmp_path)
        assert (result.returncode, reason in (tmp_path / "said").read_text()) == (0, True)

    @pytest.mark.parametrize(
        "job",
        [
            "python3 -c 'import time; print(1); time.sleep(99)'",
            "python3 -c 'import sys, time\nwhile True: time.sleep(0.05); sys.stdout.flush()'",
            "python3 -c 'import asyncio\nasync def poll():\n while True: await asyncio.to_thread(id, 0); "
            "await asyncio.sleep(0.1)\nasyncio.run(poll())'",
            "python3 -c 'import os, socket, threading, time\nends = socket.socketpair()\ndef beat():\n"
            " while os.write(ends[0].fileno(), bytes(500)): ends[1].recv(500); time.sleep(0.1)\n"
            "threading.Thread(target=beat).start()'",
            "python3 -c 'while True:\n  pass'",
            "bash -c 'until [ -e never ]; do sleep 0.2; done'",
        ],
        ids=["after printing", "polls", "event loop", "heartbeat", "spins", "shell"],
    )
    def test_one_that_only_waits_is_ended(self, job, tmp_path):
        assert shell(f"{self.WATCH} {job} > log", tmp_path).returncode == 124
