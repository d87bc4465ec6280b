"""What a benchmark is: fastfit and its peers on the same job, in the same run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np


@dataclass
class Entry:
    """A call to time, and how to turn its result into numbers that can be compared."""

    call: Callable[[], Any]
    answer: Callable[[Any], Any] | None = None  # None: it does another job, such as a bare read


@dataclass
class Race:
    """One row of the table. `build` makes the data and returns the entries by name."""

    section: str
    job: str
    size: int
    build: Callable[[], dict[str, Entry]]
    targets: dict[str, float | None]  # peer -> least ratio wanted
    tolerance: float = 1e-9  # of a peer's answer against fastfit's
    names: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.names = ["fastfit", *self.targets]

    @property
    def key(self) -> str:
        return f"{self.section}/{self.job}/{self.size}"


def sized(section, job, build, targets_by_size, tolerance=1e-9) -> Iterator[Race]:
    """Yield a race for each size; `build` takes a generator and the size."""
    for size, targets in targets_by_size.items():
        yield Race(section, job, size, partial(seeded, build, size), targets, tolerance)


def seeded(build, size):
    return build(np.random.default_rng(size), size)
