"""A process's peak of resident memory, as Linux and glibc report it."""

import ctypes
from pathlib import Path


def peak_memory() -> int:
    """`getrusage` would give the peak of the process that started this one, if that is higher."""
    with open("/proc/self/status") as status:
        return next(1024 * int(line.split()[1]) for line in status if line.startswith("VmHWM"))


def restart_peak() -> None:
    ctypes.CDLL(None).malloc_trim(0)  # or the next call would reuse pages that are resident already
    Path("/proc/self/clear_refs").write_text("5")
