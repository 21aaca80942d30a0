"""The JSON report as a mapping that shows itself as text."""

import html
import json
import shutil
from typing import TYPE_CHECKING, Any, Dict, List, Optional, cast

from gpuwhy._program import output_of

if TYPE_CHECKING:
    from gpuwhy._schema import Finding, Status, Step, Unchecked

_COLOURS = {"ok": "#2da44e", "warning": "#d4a72c", "fault": "#cf222e"}


class Report(Dict[str, Any]):
    """Has the keys of `gpuwhy check --format json`. The main ones are also typed attributes."""

    @property
    def status(self) -> "Status":
        return cast("Status", self["status"])

    @property
    def findings(self) -> "List[Finding]":
        """Faults before warnings, the most probable root cause first."""
        return cast("List[Finding]", self["findings"])

    @property
    def next_step(self) -> "Optional[Step]":
        return cast("Optional[Step]", self["next_step"])

    @property
    def notes(self) -> List[str]:
        return cast("List[str]", self["notes"])

    @property
    def unchecked(self) -> "List[Unchecked]":
        return cast("List[Unchecked]", self["unchecked"])

    @property
    def facts(self) -> Dict[str, Any]:
        return cast("Dict[str, Any]", self["facts"])

    def __repr__(self) -> str:
        """The text that `gpuwhy check` prints. The machine is not probed again."""
        # The program writes to a pipe, so it cannot see the terminal's width.
        columns = shutil.get_terminal_size((0, 0)).columns
        width = {"COLUMNS": str(columns)} if columns else {}
        return output_of(["explain", "-"], json.dumps(self, indent=2).encode(), width).rstrip("\n")

    def _repr_html_(self) -> str:
        colour = _COLOURS.get(self.status, "#8c959f")
        style = f"border-left: 4px solid {colour}; padding-left: 1em; white-space: pre-wrap"
        return f'<pre style="{style}">{html.escape(repr(self))}</pre>'
