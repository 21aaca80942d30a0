import socket

import pytest

import fleets
import leftovers
import ssh
import user
from fleets import ALL_OK, states
from services import run, write

pytestmark = pytest.mark.ssh

FLEET = ("gpuwhy", "fleet", "ssh", "--ssh-config", ssh.CONFIG, "--format", "json")


def test_hosts_from_a_file():
    hosts = write(user.HOME / "hosts", f"# rack 1\nn1\n\n{user.NAME}@n2\n")
    assert states(user.run(*FLEET, "--hosts-file", hosts)) == {"n1": "ok", f"{user.NAME}@n2": "ok"}


def test_a_host_that_refuses_the_connection():
    result = user.run(*FLEET, "n1", "spare")
    assert (states(result), result.exit_status) == ({"n1": "ok", "spare": "unreachable"}, 3)


def test_a_host_that_refuses_the_login():
    assert states(user.run(*FLEET, "n1", "stranger@n2")) == {"n1": "ok", "stranger@n2": "unreachable"}


def test_a_host_that_accepts_and_says_nothing(nodes):
    with socket.create_server(("127.0.0.1", ssh.SPARE_PORT)):
        result = user.run(*FLEET, "spare", "n1", "--deadline", "8")
    assert states(result) in [{"n1": "ok", "spare": state} for state in ("hung", "unreachable")]
    leftovers.assert_none("ssh", nodes.values())


def test_a_login_that_prints_a_greeting():
    greeting = write(user.HOME / ".bashrc", "echo 'Welcome to {the cluster}'\n")
    try:
        assert states(fleets.run("ssh")) == ALL_OK
    finally:
        greeting.unlink()


def test_a_host_where_nothing_in_tmp_may_run(nodes):
    run(*nodes["n1"].inside("mount", "-o", "remount,bind,noexec", "/tmp"))
    try:
        assert states(user.run(*FLEET, "n1")) == {"n1": "ok"}
    finally:
        run(*nodes["n1"].inside("mount", "-o", "remount,bind,exec", "/tmp"))
    leftovers.assert_none("ssh", nodes.values())


@pytest.mark.parametrize(
    "settings",
    [
        "RemoteCommand tmux new -A\nRequestTTY force",
        "SessionType none\nStdinNull yes\nForkAfterAuthentication yes",
        f"LocalForward {ssh.SPARE_PORT + 1} localhost:1\nExitOnForwardFailure yes",
        f"PermitLocalCommand yes\nLocalCommand touch {user.SCRATCH}/ran",
        f"ControlMaster auto\nControlPath {user.SCRATCH}/%n\nControlPersist 600",
    ],
)
def test_a_configuration_for_logins_breaks_nothing_and_leaves_nothing(settings, nodes):
    config = write(user.HOME / "logins", f"{settings}\n{ssh.CONFIG.read_text()}")
    result = user.run("gpuwhy", "fleet", "ssh", "--ssh-config", config, "--format", "json", "--deadline", "20", "n2")
    assert states(result) == {"n2": "ok"}
    leftovers.assert_none("ssh", nodes.values())
