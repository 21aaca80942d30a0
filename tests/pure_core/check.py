"""check.py NM LIBRARY...: fails on any symbol that the libraries use, do not define, and allowed.txt lacks."""

import re
import subprocess
import sys
from pathlib import Path


def symbols(nm: str, library: str, which: str) -> set[str]:
    command = [nm, "--demangle", "--extern-only", "--format=just-symbols", which, library]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines())


def main(nm: str, *libraries: str) -> int:
    lines = Path(__file__).with_name("allowed.txt").read_text().splitlines()
    allowed = re.compile("|".join(f"(?:{line})" for line in lines if line and not line.startswith("#")))
    defined = {symbol for library in libraries for symbol in symbols(nm, library, "--defined-only")}
    complaints = [
        f"{Path(library).name} uses {symbol}"
        for library in libraries
        for symbol in sorted(symbols(nm, library, "--undefined-only") - defined)
        if not allowed.match(symbol)
    ]
    print(*complaints, sep="\n")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
