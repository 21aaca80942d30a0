"""`python -m gpuwhy` is the gpuwhy command, aimed at the interpreter that runs it."""

import os
import signal
import sys
from typing import List, NoReturn

from gpuwhy._program import Error, locate

_COMMANDS_ABOUT_A_PYTHON = ("check", "advise", "snapshot")
_OTHER_SUBJECTS = ("--python", "--for", "--driver-only")
# Of the options that may come before a command.
_OPTIONS_WITH_A_VALUE = ("--format", "--python", "--for", "--timeout")


def aimed_at(python: str, words: List[str]) -> List[str]:
    if not python or any(word.partition("=")[0] in _OTHER_SUBJECTS for word in words):
        return words
    for index, word in enumerate(words):
        if not word.startswith("-") and (index == 0 or words[index - 1] not in _OPTIONS_WITH_A_VALUE):
            if word not in _COMMANDS_ABOUT_A_PYTHON:
                return words
            return [*words[: index + 1], "--python", python, *words[index + 1 :]]
    return ["--python", python, *words]


def main() -> NoReturn:
    # Python ignores these, which gpuwhy and a program under `gpuwhy run` would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        program = locate()
        os.execv(program, [program, *aimed_at(sys.executable, sys.argv[1:])])
    except Error as error:
        print(f"gpuwhy: {error}", file=sys.stderr)
    except OSError as error:
        print(f"gpuwhy: cannot start {program}: {error.strerror}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
