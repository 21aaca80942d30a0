"""While all is well, a program must not notice `run`."""

import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from machine import BINARY, USER, Machine
from terminal import Terminal

RUN = [str(BINARY), "run"]
PYTHON = "/usr/bin/python3"
# Not input(): Python leaves a handler pending if its signal comes just before the read blocks.
AWAIT_LINE = "import select\nwhile not select.select([0], [], [], 0.02)[0]: pass"
BY_HANDLER = f"import os, signal\nsignal.signal(15, lambda *_: os.write(1, b'term\\n'))\nprint('up')\n{AWAIT_LINE}"
BY_SIGWAIT = """import select, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [15])
print('up')
while not select.select([0], [], [], 0)[0]:
    if signal.sigtimedwait([15], 0.02): print('term')"""
both_ways = pytest.mark.parametrize("mode", [(), ("--no-trace",)], ids=["traced", "untraced"])


def run(*command, options=(), **keywords):
    return subprocess.run([*RUN, *options, "--", *command], capture_output=True, timeout=60, check=False, **keywords)


def start(code, options=(), **keywords):
    """Returns once the program has printed its first line, which it gives."""
    job = subprocess.Popen([*RUN, *options, "--", PYTHON, "-uc", code], stdout=subprocess.PIPE, text=True, **keywords)
    return job, job.stdout.readline().strip()


def with_children(pid):
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def to_every_process(pid, number):
    """As Slurm and systemd do."""
    for process in with_children(pid):
        os.kill(process, number)


def by_command_line(pid, number):
    """As `pkill -f` does."""
    for process in with_children(pid):
        if PYTHON in Path(f"/proc/{process}/cmdline").read_text():
            os.kill(process, number)


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "Z"


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def terminal(tmp_path):
    opened = Terminal(str(tmp_path), f"{BINARY.parent}:/usr/bin")
    yield opened
    opened.close()


class TestOnPipes:
    @both_ways
    def test_bytes_pass_unchanged(self, mode):
        data = random.Random(1).randbytes(3_000_000)
        result = run("sh", "-c", "cat; printf 'a\\r\\nb' >&2", input=data, options=mode)
        assert (result.stdout == data, result.stderr, result.returncode) == (True, b"a\r\nb", 0)

    def test_arguments_environment_and_descriptors_are_the_same(self):
        command = ["sh", "-c", 'printf "%s|" "$@"; env; ls /proc/self/fd; grep ^Sig[BI] /proc/self/status']
        command += ["sh", "[a,b]", "", "--", "--format", "run"]
        assert run(*command).stdout == subprocess.check_output(command)

    def test_one_stream_keeps_its_order(self):
        script = "for i in $(seq 500); do echo o$i; echo e$i >&2; done"
        ours = subprocess.check_output([*RUN, "--", "sh", "-c", script], stderr=subprocess.STDOUT)
        assert ours == subprocess.check_output(["sh", "-c", script], stderr=subprocess.STDOUT)

    def test_a_file_stays_a_file(self, tmp_path):
        with open(tmp_path / "out", "wb") as out:
            code = "import os; os.write(1, b'ab'); os.pwrite(1, b'c', 0)"
            subprocess.run([*RUN, "--", PYTHON, "-c", code], stdout=out, check=True)
        assert (tmp_path / "out").read_text() == "cb"

    def test_closed_descriptors_stay_closed(self):
        script = '"$@" sh -c "test ! -e /proc/self/fd/0 -a ! -e /proc/self/fd/1" <&- >&-'
        assert subprocess.run(["sh", "-c", script, "sh", *RUN, "--"], capture_output=True).returncode == 0

    def test_a_reader_that_leaves_ends_the_writer(self):
        script = '"$@" yes | head -1; echo ${PIPESTATUS[0]}'
        assert subprocess.check_output(["bash", "-c", script, "bash", *RUN, "--"], timeout=60) == b"y\n141\n"

    @both_ways
    @pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", -15)])
    def test_the_exit_status_in_silence(self, script, status, mode):
        result = run("sh", "-c", script, options=mode)
        assert (result.returncode, result.stdout, result.stderr) == (status, b"", b"")

    @pytest.mark.parametrize(("command", "status"), [("no-such-program", 127), ("/etc/passwd", 126)])
    def test_a_program_that_cannot_start(self, command, status):
        result = run(command)
        assert (result.returncode, command.encode() in result.stderr) == (status, True)

    def test_output_ends_when_the_program_closes_it(self):
        job, _ = start("import os; print('up'); os.close(1); os.read(0, 1); os._exit(0)", stdin=subprocess.PIPE)
        assert (job.stdout.read(), job.poll()) == ("", None)
        job.stdin.close()
        assert job.wait() == 0

    @both_ways
    @pytest.mark.parametrize("taker", [BY_HANDLER, BY_SIGWAIT], ids=["handler", "sigwait"])
    @pytest.mark.parametrize("send", [os.kill, os.killpg, to_every_process, by_command_line])
    def test_a_signal_arrives_once(self, send, taker, mode):
        job, _ = start(taker, mode, stdin=subprocess.PIPE, start_new_session=True)
        send(job.pid, signal.SIGTERM)
        assert job.stdout.readline() == "term\n"
        time.sleep(0.4)
        assert (job.communicate("\n")[0], job.returncode) == ("", 0)

    @pytest.mark.parametrize("send", [os.killpg, to_every_process])
    def test_also_to_a_program_that_has_made_its_own_group(self, send):
        job, _ = start(f"import os; os.setpgid(0, 0)\n{BY_SIGWAIT}", stdin=subprocess.PIPE, start_new_session=True)
        send(job.pid, signal.SIGTERM)
        assert job.stdout.readline() == "term\n"
        time.sleep(0.4)
        assert job.communicate("\n")[0] == ""

    def test_one_to_the_group_does_not_swallow_the_next(self):
        job, _ = start(BY_HANDLER, stdin=subprocess.PIPE, start_new_session=True)
        for send in (os.killpg, os.kill, os.kill):
            send(job.pid, signal.SIGTERM)
            assert job.stdout.readline() == "term\n"
            time.sleep(0.05)
        assert job.communicate("\n")[0] == ""

    @both_ways
    def test_the_job_outlives_its_supervisor(self, mode):
        job, _ = start("print('up'); input(); print('on')", mode, stdin=subprocess.PIPE)
        job.kill()
        job.wait()
        assert job.communicate("\n")[0] == "on\n"

    def test_the_program_alone_can_be_stopped_and_continued(self):
        job, pid = start("import os; print(os.getpid()); input()", stdin=subprocess.PIPE)
        os.kill(int(pid), signal.SIGSTOP)
        eventually(lambda: state(pid) in "tT")
        job.stdin.close()
        time.sleep(0.2)
        assert job.poll() is None
        os.kill(int(pid), signal.SIGCONT)
        assert job.wait(20) == 1

    def test_a_daemon_is_neither_waited_for_nor_cut_off(self, tmp_path):
        os.mkfifo(tmp_path / "go")
        script = "(read line < go; echo late) &"
        job = subprocess.Popen([*RUN, "--", "sh", "-c", script], cwd=tmp_path, stdout=subprocess.PIPE)
        assert job.wait(20) == 0
        (tmp_path / "go").write_text("\n")
        assert job.stdout.read() == b"late\n"

    def test_a_fault_that_the_program_handles_is_no_crash(self):
        code = "import os, signal; signal.signal(11, lambda *_: 0); os.kill(os.getpid(), 11); exit(3)"
        result = run(PYTHON, "-c", code)
        assert (result.returncode, result.stderr) == (3, b"")

    def test_a_crash_that_the_job_survives_is_not_reported(self):
        result = run("sh", "-c", "sh -c 'kill -SEGV $$' 2>/dev/null; true")
        assert (result.returncode, b"gpuwhy" in result.stderr) == (0, False)


class TestOnATerminal:
    def test_it_is_a_terminal_of_the_same_size_with_the_same_bytes(self, terminal):
        code = "import os; print('<', *map(os.isatty, (0, 1, 2)), os.get_terminal_size(2), '\\033[1m\\r\\n>')"
        terminal.type(f'gpuwhy run -- python3 -c "{code}"\n')
        seen = terminal.expect("< True.*\r\n>\r\n")
        assert seen.endswith("< True True True os.terminal_size(columns=80, lines=24) \x1b[1m\r\r\n>\r\n")

    def test_resizing(self, terminal, tmp_path):
        handler = "signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b'%d wide' % os.get_terminal_size()[0]))"
        (tmp_path / "p.py").write_text(f"import os, signal\n{handler}\nprint('up')\n{AWAIT_LINE}")
        terminal.type("gpuwhy run -- python3 p.py\n")
        terminal.expect("up")
        terminal.resize(30, 111)
        terminal.expect("111 wide")

    def test_a_resize_is_one_signal(self, terminal, tmp_path):
        count = "got = []; signal.signal(signal.SIGWINCH, lambda *_: got.append(1))"
        (tmp_path / "p.py").write_text(f"import signal\n{count}\nprint('up')\n{AWAIT_LINE}\nprint('got', len(got))")
        terminal.type("gpuwhy run -- python3 p.py\n")
        terminal.expect("up")
        terminal.resize(30, 111)
        time.sleep(0.4)
        terminal.type("\n")
        assert terminal.expect(r"got \d").endswith("1")

    @pytest.mark.parametrize(
        "command", ["-- bash --norc", "--no-trace -- bash --norc", "-- sh -c 'bash --norc -i; true'", "-- dash -i"]
    )
    def test_a_shell_has_job_control(self, terminal, command):
        terminal.type(f"PS1=IN''NER gpuwhy run {command}\n")
        assert "job control" not in terminal.expect("INNER")
        terminal.type("sh -c 'echo u\"\"p; read word; echo $word | tr a-z A-Z'\n")
        terminal.expect("up")
        terminal.type("\x1a")
        terminal.expect("Stopped(?s:.*)INNER")
        terminal.type("fg\n")
        terminal.expect("read word")
        terminal.type("word\n")
        terminal.expect("WORD(?s:.*)INNER")
        terminal.type("exit\n")
        assert "Stopped" not in terminal.expect("PROMPT>")

    def test_a_program_knows_that_it_is_in_the_foreground(self, terminal):
        terminal.type("gpuwhy run -- python3 -c 'import os; print(\"is\", os.tcgetpgrp(1) == os.getpgrp())'\n")
        terminal.expect("is True")

    def test_one_that_makes_its_own_group_keeps_the_terminal(self, terminal):
        terminal.type("gpuwhy run -- timeout 99 sh -c 'read word; echo $word | tr a-z A-Z; exec sleep 99'\nword\n")
        terminal.expect("WORD")
        terminal.type("\x03")
        terminal.expect("PROMPT>")

    def test_what_is_typed_ahead_is_left_for_the_shell(self, terminal):
        terminal.type("gpuwhy run -- sleep 0.5\necho $((6 * 7))\n")
        terminal.expect("42")

    @both_ways
    def test_ctrl_c_ends_a_loop(self, terminal, mode):
        # exec, because dash loses a SIGINT that comes while it forks.
        terminal.type(f"for i in 1 2; do gpuwhy run {' '.join(mode)} -- sh -c 'echo u\"\"p; exec sleep 99'; done\n")
        terminal.expect("up")
        terminal.type("\x03")
        assert "up" not in terminal.expect("PROMPT>")
        terminal.type("echo status=$?\n")
        terminal.expect("status=130")

    @both_ways
    def test_ctrl_z_and_fg(self, terminal, mode):
        terminal.type(f"gpuwhy run {' '.join(mode)} -- sh -c 'echo u\"\"p; read word; echo $word | tr a-z A-Z'\n")
        terminal.expect("up")
        terminal.type("\x1a")
        terminal.expect("Stopped")
        terminal.type("fg\n")
        terminal.expect("fg.*\n.*gpuwhy")
        terminal.type("word\n")
        terminal.expect("WORD")
        terminal.type("echo status=$?\n")
        terminal.expect("status=0")

    def test_pdb_works_and_waiting_at_its_prompt_is_no_hang(self, terminal):
        terminal.type("gpuwhy run --hang-after 1.5 -- python3 -c 'x = 6; breakpoint()'\n")
        terminal.expect(r"\(Pdb\) ")
        time.sleep(3)
        terminal.type("x * 7\n")
        assert "printed nothing" not in terminal.expect("42")

    def test_curses_gets_single_keys(self, terminal, tmp_path):
        code = "import curses\nkey = curses.wrapper(lambda s: (s.addstr('up'), s.getkey())[1])\nprint('got', key)"
        (tmp_path / "p.py").write_text(code)
        terminal.type("gpuwhy run -- python3 p.py\n")
        terminal.expect("up")
        terminal.type("q")
        terminal.expect("got q")

    def test_time_stopped_is_no_hang(self, terminal):
        terminal.type('gpuwhy run --hang-after 2 -- python3 -c \'import time; print("u" "p"); time.sleep(1)\'\n')
        terminal.expect("up")
        terminal.type("\x1a")
        terminal.expect("Stopped")
        time.sleep(3)
        terminal.type("fg; echo status=$?\n")
        assert "printed nothing" not in terminal.expect("status=0")


def test_as_a_containers_entry_point_it_reaps_and_passes_signals():
    script = (
        'trap "exit 7" TERM; (sleep 0.05 &); sleep 0.4; cat /proc/[0-9]*/stat | grep -c ") Z"; kill 1; sleep 100 & wait'
    )
    unshare = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    result = subprocess.run([*unshare, *RUN, "--", "sh", "-c", script], capture_output=True, timeout=60, check=False)
    assert (result.returncode, result.stdout) == (7, b"0\n")


@pytest.mark.parametrize("mode", [0o4755, 0o4111])
@pytest.mark.parametrize("command", ["helper -u", "sh -c 'helper -u; true'"])
def test_a_set_uid_helper_keeps_its_rights(command, mode):
    machine = Machine()
    machine.uid = USER
    machine.write("/opt/bin/helper", Path("/usr/bin/id").read_bytes(), mode)
    result = machine.run("sh", "-c", f"gpuwhy run -- {command} | cat")
    assert (result.stdout, result.stderr, result.processes_left) == ("0\n", "", [])


def test_and_its_arguments_variables_name_and_signals():
    machine = Machine()
    machine.uid = USER
    machine.write("/opt/bin/helper", Path("/usr/bin/env").read_bytes(), 0o4111)
    machine.write("/opt/bin/finder", Path("/usr/bin/grep").read_bytes(), 0o4111)
    script = "helper '' 2>&1; helper A='b c'; finder -E '^(Name|Uid|Sig[BI])' /proc/self/status"
    alone, watched = (machine.run(*wrapper, "sh", "-c", script).stdout for wrapper in ((), ("gpuwhy", "run", "--")))
    assert (watched, "finder" in watched) == (alone, True)


class TestWhatNeedsPtrace:
    @staticmethod
    def compiled(folder, code, *flags):
        subprocess.run(["gcc", "-w", *flags, "-xc", "-", "-o", folder / "program"], input=code, text=True, check=True)
        return str(folder / "program")

    @pytest.mark.parametrize("flags", [["-fsanitize=address"], ["-fsanitize=address", "-static-libasan"]])
    def test_a_leak_checker(self, flags, tmp_path):
        result = run("sh", "-c", self.compiled(tmp_path, "int main() {}", *flags) + " && echo sound")
        assert (result.stdout, result.stderr) == (b"sound\n", b"")

    def test_a_debugger_that_starts_its_program(self, tmp_path):
        code = "#include <sys/ptrace.h>\n"
        code += "int main() { int s; if (!fork()) _exit(ptrace(PTRACE_TRACEME)); wait(&s); return !!s; }"
        assert run(self.compiled(tmp_path, code)).returncode == 0

    @pytest.mark.skipif(os.geteuid() != 0, reason="to attach to one's parent may take root")
    def test_one_that_attaches_to_a_process_of_the_job(self, tmp_path):
        code = "#include <sys/ptrace.h>\nint main(int n, char** w) { return !!ptrace(PTRACE_SEIZE, atoi(w[1]), 0, 0); }"
        assert run("sh", "-c", self.compiled(tmp_path, code) + " $$; exit $?").returncode == 0


def test_a_report_file_is_written_on_success_too(tmp_path):
    result = run("true", options=["--report", tmp_path / "r.json", "--format", "json"])
    assert (result.returncode, result.stderr) == (0, b"")
    assert json.loads((tmp_path / "r.json").read_text())["status"] == "ok"


@pytest.mark.parametrize(
    "arguments", [(), ("--kill-on-hang", "--", "true"), ("--report", "/no/such/folder", "--", "echo", "ran")]
)
def test_bad_usage_runs_nothing(arguments):
    result = subprocess.run([*RUN, *arguments], capture_output=True, check=False)
    assert (result.returncode, result.stdout, result.stderr.startswith(b"gpuwhy: ")) == (2, b"", True)


@pytest.mark.parametrize(
    "wait",
    [
        "",
        "select.select([2], [], [])",
        "p = select.poll(); p.register(2, 1); p.poll()",
        "p = select.epoll(); p.register(2, 1); p.poll()",
    ],
    ids=["read", "select", "poll", "epoll"],
)
def test_a_pager_gets_its_keys_from_standard_errors_terminal(terminal, tmp_path, wait):
    code = f"import os, select, tty; tty.setcbreak(2); print('more?')\n{wait}\nprint('got', os.read(2, 1))"
    (tmp_path / "pager.py").write_text(code)
    terminal.type("gpuwhy run -- python3 pager.py </dev/null\n")
    terminal.expect(r"more\?")
    terminal.type("q")
    terminal.expect("got b'q'")


@both_ways
def test_a_program_that_suspends_itself_gives_the_prompt_back(terminal, mode):
    terminal.type(f"gpuwhy run {' '.join(mode)} -- sh -c 'kill -TSTP $$; echo $((6 * 7))'\n")
    terminal.expect("Stopped")
    terminal.type("fg\n")
    terminal.expect("42")
