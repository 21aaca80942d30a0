"""tidy.py BUILD_FOLDER [TARGET...]: runs clang-tidy on each CMake target's sources joined into one file.

Nearly all of clang-tidy's time goes on the libraries' headers, and this way it reads them once a target.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
# Sources that share a private name cannot be joined. The clash shows as one of these.
CLASH = re.compile(r"error: (redefinition|conflicting types|.* is ambiguous|functions that differ only)")
INCLUDE = re.compile(r'#include "(.*)"')


@dataclass
class Target:
    name: str
    flags: list[str]
    sources: list[Path] = field(default_factory=list)


def read_targets(build: Path) -> list[Target]:
    targets: dict[str, Target] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        is_joined = source.parent.name == "Unity"
        if source.is_relative_to(build) and not is_joined:
            continue
        name = re.findall(r"CMakeFiles/([^/]+)\.dir/", entry["command"])[-1]
        # GCC's own flags and precompiled headers mean nothing to clang.
        flags = [flag for flag in shlex.split(entry["command"].replace("-isystem ", "-isystem")) if is_portable(flag)]
        sources = [Path(path) for path in INCLUDE.findall(source.read_text())] if is_joined else [source]
        targets.setdefault(name, Target(name, flags)).sources.extend(sources)
    return sorted(targets.values(), key=lambda target: -len(target.sources))


def is_portable(flag: str) -> bool:
    return flag.startswith(("-D", "-I", "-isystem", "-std="))


def tidy(sources: list[Path], flags: list[str], joined: Path) -> list[str]:
    """The complaints about these sources. After a clash each half is tried apart."""
    joined.write_text("".join(f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n' for source in sources))
    command = ["clang-tidy", "--quiet", f"--config-file={REPOSITORY / '.clang-tidy'}", str(joined), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if len(sources) > 1 and CLASH.search(result.stdout):
        half = len(sources) // 2
        return tidy(sources[:half], flags, joined) + tidy(sources[half:], flags, joined)
    return [result.stdout or result.stderr] if result.returncode != 0 else []


def main(build: Path, names: list[str]) -> int:
    folder = build / "tidy"
    folder.mkdir(exist_ok=True)
    targets = [target for target in read_targets(build) if not names or target.name in names]
    if not targets:
        sys.exit(f"no such target in {build}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda target: tidy(target.sources, target.flags, folder / f"{target.name}.cpp"), targets)
        complaints = [complaint for result in results for complaint in result]
    print(*complaints, sep="", end="")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
