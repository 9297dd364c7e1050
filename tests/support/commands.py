"""Runs `lineage-gateway` in the test's own process, which spares the start of an interpreter."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from gateway.cli import main


class Outcome(NamedTuple):
    status: int
    output: str


def command(gateway, *arguments):
    output = io.StringIO()
    line = ["lineage-gateway", *map(str, arguments), "--url", gateway.url]
    with patch.object(sys, "argv", line), redirect_stdout(output), redirect_stderr(output):
        try:
            main()
        except SystemExit as end:
            if isinstance(end.code, str):
                return Outcome(1, output.getvalue() + end.code)
            return Outcome(end.code, output.getvalue())
    return Outcome(0, output.getvalue())
