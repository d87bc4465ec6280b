"""The ``fastfit`` command. docs/cli.md is its manual."""

import io
import os
import sys
from collections.abc import Sequence

from fastfit import ConvergenceError
from fastfit.cli import commands
from fastfit.cli.arguments import parse
from fastfit.cli.detect import detect
from fastfit.cli.output import explain, warn

# As a shell reports a program that these signals ended.
INTERRUPTED, PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show
        sys.stdout.reconfigure(errors="backslashreplace")
    options = parse(argv)
    try:
        status = detect(options) if options.command == "detect" else commands.fit(options)
        sys.stdout.flush()
    except BrokenPipeError:  # as from `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except (OSError, ValueError, TypeError, ImportError, MemoryError, ConvergenceError) as error:
        warn(f"error: {explain(error)}")
        return 1
    return status
