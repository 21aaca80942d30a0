"""What `run` says of crashes, hangs and errors."""

import json
from dataclasses import replace

import pytest

from environment import Environment
from machine import USER, Machine, working_machine
from scenario import K80, RTX_4090, V100, Fault, Mode

GKE = "/usr/local/nvidia/lib64"
TRAIN = "import torch\n\ndef main():\n    torch.cuda.is_available()\n    torch.cuda.set_device(0)\n\nmain()\n"
SEGFAULT = "import ctypes\nctypes.string_at(8)\n"
HELPER_ABORTS = "import os\nos.system('kill -ABRT $$')\n"


def run(machine, *command, options=()):
    """Gives the result, with the report in place of standard output."""
    script = 'gpuwhy run --format json --report /tmp/r "$@" >&2; status=$?; cat /tmp/r; rm /tmp/r; exit $status'
    result = machine.run("sh", "-c", script, "sh", *options, "--", *command)
    assert (result.processes_left, result.files_left) == ([], [])
    return result


def training(machine, code=TRAIN):
    Environment(machine).torch()
    machine.write("/root/train.py", code)
    return machine


def causes(result):
    return [one["cause"] for one in result.report["findings"] if one["confidence"] != "possible"]


def crash(result):
    return result.report["facts"]["crashes"][0]


def functions(frames):
    return [frame["function"] for frame in frames]


def lines_in(frames, file):
    return [(frame["function"], frame["line"]) for frame in frames if frame["module"].endswith(file)]


class TestStories:
    def test_1_a_libcuda_in_the_image_found_through_a_wrapper(self):
        machine = training(working_machine(place="pod", folder=GKE))
        machine.env["LD_LIBRARY_PATH"] = GKE
        machine.install_libcuda("/opt/old", "525.60.13", [Fault("cuInit", "crash")])
        result = run(machine, "sh", "-c", "LD_LIBRARY_PATH=/opt/old:$LD_LIBRARY_PATH python train.py; exit $?")
        first = result.report["findings"][0]
        assert (result.exit_status, first["cause"], first["confidence"]) == (139, "libcuda-shadowed", "proved")
        assert first["fixes"][0]["command"] == f"export LD_LIBRARY_PATH={GKE}"
        assert "cuInit" in functions(crash(result)["frames"])
        assert lines_in(crash(result)["python_frames"], "train.py") == [("main", 4), ("<module>", 7)]
        assert "/opt/old/libcuda.so.525.60.13" in result.report["facts"]["program"]["mapped"]

    def test_2_a_crash_that_the_probe_does_not_meet(self):
        code = f"import ctypes\nctypes.CDLL('libcuda.so.1')\n{TRAIN}"
        machine = training(working_machine([V100], faults=[Fault("cuInit", "crash", if_set="LD_ONLY_THEN")]))
        machine.write("/root/train.py", f"import os; os.environ['LD_ONLY_THEN'] = '1'\n{code}")
        result = run(machine, "python", "train.py")
        assert result.report["findings"][0]["cause"] == "driver-bad-state"
        assert "not reproduced" in " ".join(result.report["notes"])
        assert "cuInit" in functions(crash(result)["frames"])
        assert lines_in(crash(result)["python_frames"], "train.py") == [("main", 7), ("<module>", 10)]

    @pytest.mark.parametrize("says", ["", 'print("Couldn\'t open CUDA library libcudnn.so.6.5", flush=True)'])
    def test_3_a_jump_to_zero_after_a_library_failed_to_load(self, says):
        modes = [replace(K80, mode=Mode.EXCLUSIVE, processes=1), K80, replace(K80, mode=Mode.PROHIBITED)]
        machine = working_machine(modes, "352.39")
        code = f"import ctypes\nc = ctypes.CDLL(None)\nc.dlopen(b'libcudnn.so.6.5', 2)\n{says}\n"
        machine.write("/root/train.py", code + "ctypes.CFUNCTYPE(None)(0)()")
        result = run(machine, "python3", "train.py")
        assert causes(result)[:2] == ["cuda-library-missing", "compute-mode-exclusive-busy"]
        assert "libcudnn.so.6.5" in json.dumps(result.report["findings"][0]["evidence"])
        assert crash(result)["frames"][0]["address"] == "0x0"
        assert "libffi" in crash(result)["frames"][1]["module"]
        assert lines_in(crash(result)["python_frames"], "train.py") == [("<module>", 5)]

    def test_4_a_crash_at_first_use_points_to_the_host(self):
        machine = training(working_machine([RTX_4090], faults=[Fault("cuCtxCreate", "crash")], place="docker"))
        result = run(machine, "python", "train.py")
        assert result.report["findings"][0]["cause"] == "driver-bad-state"
        assert "host" in result.report["next_step"]["text"]
        assert lines_in(crash(result)["python_frames"], "train.py")[0] == ("main", 5)

    def test_the_text_shows_few_frames(self):
        machine = training(working_machine(faults=[Fault("cuInit", "crash")]))
        result = machine.run("gpuwhy", "run", "--", "python", "train.py")
        assert result.stdout == ""
        for part in ("died of SIGSEGV at address 0x0.", "cuInit in libcuda.so", "/root/train.py:4 in main", "Mapped"):
            assert part in result.stderr
        assert "_PyEval" not in result.stderr


class TestCrashes:
    @pytest.mark.parametrize("python", [("python3",), ("python3", "-X", "faulthandler")])
    def test_one_that_is_not_the_gpus_even_where_there_is_none(self, python):
        result = run(Machine(), *python, "-c", SEGFAULT)
        assert (result.exit_status, causes(result), crash(result)["fault_address"]) == (139, ["program-crash"], "0x8")
        assert functions(crash(result)["python_frames"]) == ["string_at", "<module>"]
        assert "raise" not in functions(crash(result)["frames"])

    def test_in_a_thread_with_a_name_beyond_ascii(self):
        code = "import ctypes, threading\ndef größe(): ctypes.string_at(8)\nthreading.Thread(target=größe).start()"
        assert "größe" in functions(crash(run(Machine(), "python3", "-X", "utf8", "-c", code))["python_frames"])

    def test_the_first_of_several_ranks(self):
        rank = 'RANK=$r python3 -c "import time; time.sleep(0 if $r == 1 else 1.5)\n$0"'
        script = f"for r in 0 1 2; do {rank} & done; wait; exit 1"
        result = run(Machine(), "sh", "-c", script, SEGFAULT)
        assert (result.exit_status, crash(result)["process"].endswith("rank 1)")) == (1, True)
        assert result.report["facts"]["program"]["later_crashes"] == 2

    def test_variables_that_the_program_set_itself_count(self):
        machine = training(working_machine(faults=[Fault("cuInit", "crash", if_set="CUDA_ODD")]))
        machine.write("/root/train.py", f"import os; os.environ['CUDA_ODD'] = '1'\n{TRAIN}")
        assert run(machine, "python", "train.py").report["findings"][0]["fixes"][0]["command"] == "unset CUDA_ODD"

    def test_where_ptrace_is_forbidden(self):
        machine = training(working_machine(faults=[Fault("cuInit", "crash")]))
        machine.allows_ptrace = False
        result = run(machine, "python", "train.py")
        assert (result.exit_status, result.report["findings"][0]["cause"]) == (139, "driver-bad-state")
        assert lines_in(crash(result)["python_frames"], "train.py")[0] == ("main", 4)
        assert "native stacks" in result.report["unchecked"][0]["what"]

    def test_a_helpers_crash_does_not_hide_the_programs(self):
        machine = training(working_machine(faults=[Fault("cuInit", "crash")]), HELPER_ABORTS + TRAIN)
        assert "cuInit" in functions(crash(run(machine, "python", "train.py"))["frames"])

    def test_nor_is_it_blamed_for_another_error(self):
        result = run(Machine(), "python3", "-c", f"{HELPER_ABORTS}open('/no/data')")
        assert (result.exit_status, causes(result)) == (1, [])

    def test_one_in_cuda_is_reported_though_a_pipe_hides_the_status(self):
        machine = training(working_machine(faults=[Fault("cuInit", "crash")]))
        result = run(machine, "sh", "-c", "python train.py | cat")
        assert (result.exit_status, result.report["findings"][0]["cause"]) == (0, "driver-bad-state")

    def test_without_a_tracer_a_program_without_cuda_does_not_blame_the_machine(self):
        result = run(Machine(), "sh", "-c", "kill -ABRT $$", options=["--no-trace"])
        assert (result.exit_status, result.report["status"], causes(result)) == (134, "unknown", [])

    def test_a_full_dev_shm(self):
        code = "import mmap\nf = open('/dev/shm/x', 'w+b'); f.truncate(1 << 24)\n"
        code += "mmap.mmap(f.fileno(), 0)[:] = bytes(1 << 24)"
        script = 'mount -t tmpfs -o size=1m shm /dev/shm; gpuwhy run --format json -- python3 -c "$0" 2>&1'
        result = Machine().run("sh", "-c", script, code)
        assert (result.exit_status, causes(result)) == (135, ["shared-memory-too-small"])

    @pytest.mark.parametrize(("count", "expected"), [(1, ["host-out-of-memory"]), (0, [])])
    def test_a_kill_for_memory_is_told_from_another(self, count, expected):
        machine = Machine()
        machine.write("/proc/vmstat", "pgfault 1\noom_kill 0\n")
        result = run(machine, "sh", "-c", f"printf 'pgfault 1\\noom_kill {count}\\n' > /proc/vmstat; kill -9 $$")
        assert (result.exit_status, causes(result)) == (137, expected)


class TestErrors:
    def test_a_cuda_error_is_diagnosed_in_the_programs_environment(self):
        machine = training(working_machine())
        machine.install_stub("/opt/stubs")
        result = run(machine, "sh", "-c", "LD_LIBRARY_PATH=/opt/stubs python train.py || exit 5")
        assert (result.exit_status, causes(result)) == (5, ["stub-libcuda-loaded"])

    def test_the_programs_own_fault_on_a_healthy_machine(self):
        message = "RuntimeError: Cannot re-initialize CUDA in forked subprocess"
        result = run(working_machine(), "sh", "-c", f"yes | head -c 5000000; echo {message} >&2; exit 1")
        assert causes(result) == ["fork-after-cuda-init"]

    @pytest.mark.parametrize(
        ("code", "expected"),
        [
            ("print(ERROR)\nopen('/no/data')", []),
            ("print(ERROR)\nraise SystemExit(1)", ["fork-after-cuda-init"]),
            ("try: raise RuntimeError(ERROR)\nexcept RuntimeError: open('/no/log')", ["fork-after-cuda-init"]),
        ],
    )
    def test_an_error_that_the_program_lived_through_is_not_blamed(self, code, expected):
        message = "ERROR = 'RuntimeError: Cannot re-initialize CUDA in forked subprocess'\n"
        assert causes(run(working_machine(), "python3", "-uc", message + code)) == expected

    def test_a_program_that_needs_ptrace_is_told_of_no_trace(self):
        script = "echo 'LeakSanitizer does not work under ptrace' >&2; exit 1"
        assert "--no-trace" in Machine().run("gpuwhy", "run", "--", "sh", "-c", script).stderr

    def test_another_error_gets_no_word(self):
        result = working_machine().run("gpuwhy", "run", "--", "python3", "-c", "raise ValueError('batch_size')")
        assert result.stderr.endswith("ValueError: batch_size\n")

    @pytest.mark.parametrize(
        ("line", "told"),
        [("No GPU/TPU found, falling back to CPU.", 1), ("CUDA available: True", 0), ("gpu memory 80%", 0)],
    )
    def test_a_fall_back_to_the_cpu_gets_one_line(self, line, told):
        result = Machine().run("gpuwhy", "run", "--", "echo", line)
        assert (result.exit_status, result.stderr.count("\n"), result.stderr.count("without the GPU")) == (
            0,
            told,
            told,
        )


class TestHangs:
    KILL = ("--hang-after", "1", "--kill-on-hang", "--timeout", "0.5")

    def test_blocked_in_the_driver_and_deaf_to_term(self):
        machine = training(working_machine(faults=[Fault("cuInit", "hang")]))
        result = run(machine, "sh", "-c", "python train.py; true", options=self.KILL)
        stall = result.report["facts"]["program"]["stalls"][-1]
        assert (result.exit_status, stall["activity"]) == (124, "blocked")
        assert "cuInit" in functions(stall["frames"])
        assert lines_in(stall["python_frames"], "train.py")[0] == ("main", 4)
        assert result.report["findings"][0]["cause"] == "driver-bad-state"

    def test_spinning(self):
        result = run(Machine(), "python3", "-c", "while True: pass", options=self.KILL)
        assert result.report["facts"]["program"]["stalls"][0]["activity"] == "spinning"
        assert (result.report["status"], causes(result)) == ("unknown", [])

    def test_it_is_left_running_and_reported_once(self):
        result = Machine().run("gpuwhy", "run", "--hang-after", "0.3", "--", "sh", "-c", "sleep 2.5; echo on; exit 4")
        assert (result.exit_status, result.stdout, result.stderr.count("printed nothing")) == (4, "on\n", 1)

    def test_output_is_a_sign_of_life(self):
        script = "for i in $(seq 25); do echo $i; sleep 0.1; done"
        assert Machine().run("gpuwhy", "run", "--hang-after", "1.5", "--", "sh", "-c", script).stderr == ""

    def test_untraced_descendants_are_ended_too(self):
        result = run(Machine(), "sh", "-c", "trap '' TERM; sleep 100 & wait", options=(*self.KILL, "--no-trace"))
        assert (result.exit_status, result.report["unchecked"][0]["what"]) == (124, "stacks")

    def test_a_running_job_by_its_id(self):
        machine = Machine()
        machine.uid = USER
        code = "import time\ndef nap(): time.sleep(4)\nnap(); print('on')"
        result = machine.run("sh", "-c", 'python3 -c "$0" & sleep 1; gpuwhy run --pid $! && wait $!', code)
        assert (result.exit_status, result.stdout) == (0, "on\n")
        assert "is blocked" in result.stderr
        assert "<string>:2 in nap" in result.stderr

    def test_no_such_job(self):
        assert Machine().run("gpuwhy", "run", "--pid", "99999").exit_status == 2


class TestFix:
    ONCE = ("gpuwhy", "run", "--fix", "--", "sh", "-c", 'echo "[$LD_LIBRARY_PATH|${CUDA_VISIBLE_DEVICES-unset}]"')

    def test_a_proved_change_is_applied(self):
        machine = working_machine()
        machine.env["LD_LIBRARY_PATH"] = f"{machine.install_stub()}:/opt/lib"
        result = machine.run(*self.ONCE)
        assert (result.stdout, "export LD_LIBRARY_PATH=/opt/lib" in result.stderr) == ("[/opt/lib|unset]\n", True)

    def test_hidden_gpus_stay_hidden(self):
        machine = working_machine()
        machine.env["CUDA_VISIBLE_DEVICES"] = ""
        result = machine.run(*self.ONCE)
        assert (result.stdout, "as it is" in result.stderr) == ("[|]\n", True)

    def test_a_healthy_machine_gets_no_word(self):
        assert working_machine().run(*self.ONCE).stderr == ""
