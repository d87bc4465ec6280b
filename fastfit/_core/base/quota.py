"""Read the CPU quota that Linux's control groups set, as for `docker run --cpus`."""

import math
from contextlib import suppress
from functools import cache
from pathlib import Path

# Both hold the microseconds that may be used in a period, then the period's length.
VERSION_1_FILES, VERSION_2_FILES = ("cpu.cfs_quota_us", "cpu.cfs_period_us"), ("cpu.max",)


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """Return how many cores' time the process may use, rounded up; inf if there is no limit."""
    least = math.inf
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
            names = VERSION_1_FILES if controllers else VERSION_2_FILES
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents):  # a container sees its own group as the top one
                with suppress(OSError, ValueError):  # "max" does not parse, and means no limit
                    text = " ".join((mount / group / name).read_text() for name in names)
                    allowed, period = map(int, text.split())
                    least = min(least, math.ceil(allowed / period)) if allowed > 0 else least
    return least
