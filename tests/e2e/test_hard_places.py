"""Old, locked-down and broken machines. tests/lab has the real glibc 2.17."""

import json

import pytest

from answers import assert_ok, leading
from binaries import Elf
from machine import BINARY, REPOSITORY, USER, Machine, working_machine
from plan import Folder, Shared
from scenario import CONTEXT_LOG

POST = REPOSITORY / "tests/fixtures/posts/shared-cluster.txt"
CHECK = "gpuwhy check --format json"


@pytest.fixture(params=["empty", "empty without /proc", "musl"])
def bare_root(request):
    """Runs gpuwhy where there is nothing else but a GPU's device nodes."""
    machine = working_machine(place="docker")
    machine.add("/bare/gpuwhy", Shared(str(BINARY)))
    mounts = ["/dev", "/sys"] + ([] if "without" in request.param else ["/proc", "/.proc"])
    for folder in mounts:
        machine.add(f"/bare{folder}", Folder())
    if request.param == "musl":
        machine.write("/bare/lib/ld-musl-x86_64.so.1", "", 0o755)
    script = "".join(f"mount --rbind {folder} /bare{folder}; " for folder in mounts) + 'exec chroot /bare /gpuwhy "$@"'
    return lambda *arguments, **keywords: machine.run("sh", "-c", script, "sh", *arguments, "--format=json", **keywords)


def test_explain_needs_no_libc(bare_root):
    leading(bare_root("explain", "-", stdin=POST.read_bytes()), "cuda-library-missing")


def test_check_says_that_the_driver_needs_glibc(bare_root):
    result = bare_root("check")
    assert (result.exit_status, "glibc" in json.dumps(result.report["findings"][0]["evidence"])) == (1, True)


def test_no_home_and_no_variable_at_all():
    machine = working_machine()
    machine.uid = USER
    for command in ("check", "snapshot", "advise torch"):
        result = machine.run("env", "-i", "/opt/bin/gpuwhy", *command.split(), "--format", "markdown")
        assert (result.exit_status, result.stderr, bool(result.stdout)) == (0, "", True)


def test_a_read_only_root_with_a_noexec_tmp():
    locks = f"mount --bind {CONTEXT_LOG} {CONTEXT_LOG}; mount -t tmpfs -o noexec tmp /tmp; mount -o remount,bind,ro /"
    result = working_machine().run("sh", "-ec", f"{locks}; {CHECK}")
    assert (result.exit_status, result.report["facts"]["cuda_probe"]["devices"][0]["result"]) == (0, "passed")


def test_a_user_who_is_in_no_passwd_file():
    machine = working_machine()
    machine.uid = 54321
    assert_ok(machine.check())


@pytest.mark.parametrize("name", ["libstdc++.so.6", "libgcc_s.so.1"])
def test_a_broken_runtime_library_on_the_path_does_not_harm_us(name):
    machine = Machine()
    machine.write(f"/opt/conda/lib/{name}", Elf(name).content[:300])
    machine.env["LD_LIBRARY_PATH"] = "/opt/conda/lib"
    leading(machine.check(), "gpu-absent")


def test_a_crashing_preload_is_named():
    machine = working_machine()
    machine.env["LD_PRELOAD"] = machine.install_preload("/opt/libbad.so", "crashing")
    assert leading(machine.check(), "preloaded-library-interferes")["confidence"] == "proved"


def test_one_that_the_system_preloads_is_not_to_be_unset():
    machine = working_machine()
    machine.write("/etc/ld.so.preload", machine.install_preload("/opt/libbad.so", "crashing"))
    fixes = str(leading(machine.check(), "preloaded-library-interferes")["fixes"])
    assert ("/etc/ld.so.preload" in fixes, "unset" in fixes) == (True, False)


@pytest.mark.parametrize("command", ["check", "causes --format markdown", "snapshot", "test --seconds 0.1"])
@pytest.mark.parametrize(("trap", "status"), [("", "141"), ("trap '' PIPE;", "2")])
def test_a_closed_pipe_ends_it_and_leaves_nothing(command, trap, status):
    result = working_machine().run("bash", "-c", f"{trap} exec 3> >(:); wait $!; gpuwhy {command} >&3; echo $?")
    assert (result.stdout, result.processes_left, result.files_left) == (f"{status}\n", [], [])


@pytest.mark.parametrize("command", ["check", "explain /dev/null", "lint /tmp", "advise torch", "--help", "snapshot"])
def test_a_full_disk_is_named(command):
    result = working_machine().run("sh", "-c", f"gpuwhy {command} >/dev/full")
    assert (result.exit_status, "No space left" in result.stderr) == (2, True)


def test_a_full_disk_does_not_cost_the_earlier_snapshot():
    script = "mount -t tmpfs -o size=8k tmp /tmp; echo old >/tmp/s; gpuwhy snapshot -o /tmp/s; echo $?; cat /tmp/*"
    result = working_machine().run("sh", "-c", script)
    assert (result.stdout, "No space left" in result.stderr) == ("2\nold\n", True)


def test_nor_the_status_of_the_program_that_ran():
    result = Machine().run("gpuwhy", "run", "--report", "/dev/full", "--", "sh", "-c", "kill -SEGV $$")
    assert (result.exit_status, "No space left" in result.stderr, "SIGSEGV" in result.stderr) == (139, True, True)


def test_twenty_copies_at_once():
    result = working_machine().run("sh", "-c", f"for i in $(seq 20); do ({CHECK} >/dev/null; echo $?) & done; wait")
    assert (result.stdout, result.stderr, result.processes_left, result.files_left) == ("0\n" * 20, "", [], [])
