"""An sshd on each node, and a client configuration that reaches them by name."""

import shutil
from pathlib import Path

import user
from node import Node
from services import WORK, Services, run, wait_for, write

FOLDER = WORK / "ssh"
CONFIG = FOLDER / "config"
SPARE_PORT = 2200  # of the host named "spare", where a test decides what listens

SERVER = f"""
ListenAddress 127.0.0.1
HostKey {FOLDER}/host
AuthorizedKeysFile {FOLDER}/client.pub
PasswordAuthentication no
PidFile none
"""

CLIENT = f"""
Host spare
Port {SPARE_PORT}
Host *
HostName 127.0.0.1
IdentityFile {FOLDER}/client
UserKnownHostsFile {FOLDER}/known_hosts
"""


def start(nodes: list[Node], services: Services) -> None:
    with open("/etc/passwd", "a") as users:
        users.write("sshd:*:61235:65534::/run/sshd:/usr/sbin/nologin\n")
    Path("/run/sshd").mkdir()
    server = write(FOLDER / "sshd_config", SERVER)
    for key in ("host", "client"):
        run("ssh-keygen", "-t", "ed25519", "-N", "", "-f", FOLDER / key)
    shutil.chown(FOLDER / "client", user.UID)
    write(FOLDER / "known_hosts", f"* {(FOLDER / 'host.pub').read_text()}")
    write(CONFIG, "".join(f"Host {node.name}\nPort {_port(node)}\n" for node in nodes) + CLIENT)
    for node in nodes:
        command = node.inside("/usr/sbin/sshd", "-D", "-e", "-f", server, "-p", str(_port(node)))
        services.start(f"sshd-{node.name}", *command)
    for node in nodes:
        _wait_for_login(node)


def _port(node: Node) -> int:
    return SPARE_PORT + node.number


def _wait_for_login(node: Node) -> None:
    wait_for(f"sshd on {node.name}", lambda: run("ssh", "-F", CONFIG, "-l", user.NAME, node.name, "hostname"), 20)
