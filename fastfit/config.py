"""What runs, and on how many threads."""

import operator
import platform
from types import TracebackType

import numpy as np

from fastfit._core.base import workers
from fastfit._kernels.dispatch import KERNEL_SET

__version__ = "0.2.0"

# Far above any machine's cores; more would only exhaust the process.
MOST_WORKERS = 1024


class set_workers:
    """Set how many threads long calls may use, for the whole process or for a ``with`` block.

    Results have the same bits at any count. Calls under half a millisecond use one thread.

    Parameters
    ----------
    n : int or None
        None restores the default: the cores that the process may run on, and no more than
        its container's CPU quota or ``OMP_NUM_THREADS``.

    Examples
    --------
    >>> import fastfit as ff
    >>> with ff.set_workers(1):
    ...     line = ff.fit_line([0, 1, 2], [1, 3, 4])
    """

    def __init__(self, n: int | None) -> None:
        if n is not None and not 1 <= operator.index(n) <= MOST_WORKERS:
            raise ValueError(f"the number of workers must be 1 to {MOST_WORKERS} or None, not {n}")
        self._previous = workers.choose_workers(n or 0)

    def __enter__(self) -> None:
        return None

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        workers.choose_workers(self._previous)


def show_config() -> None:
    """Print the versions, the kernel set and the number of threads in use.

    Setting ``FASTFIT_KERNELS`` before the import chooses the set: "baseline", "avx2" or "avx512".
    """
    machine = platform.machine()
    vectors = {"x86_64": "SSE2", "amd64": "SSE2", "aarch64": "NEON", "arm64": "NEON"}
    baseline = vectors.get(machine.lower(), "scalar")
    detail = {"avx2": "AVX2 + FMA", "avx512": "AVX-512"}.get(KERNEL_SET, baseline)
    print(f"fastfit {__version__}")
    print(f"kernels: {KERNEL_SET} ({detail})")
    print(f"workers: {workers.worker_count()}")
    print(f"Python {platform.python_version()}, NumPy {np.__version__}, {machine}")
