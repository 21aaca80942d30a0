"""Lays out the manual, the completions and the notices as they lie under a prefix's share/."""

from datetime import date
from pathlib import Path

from release import bash, fish, zsh
from release.interface import Interface
from release.manual import manual


def write_share(folder: Path, interface: Interface, day: date, notices: str) -> None:
    files = {
        "man/man1/gpuwhy.1": manual(interface, day),
        "man/man1/kubectl-gpuwhy.1": ".so man1/gpuwhy.1\n",
        "bash-completion/completions/gpuwhy": bash.completions(interface),
        "zsh/site-functions/_gpuwhy": zsh.completions(interface),
        "fish/vendor_completions.d/gpuwhy.fish": fish.completions(interface),
        "doc/gpuwhy/copyright": notices,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
