"""Time every race. A feature joins by adding a `speed_*.py` that defines RACES."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

MODULES = sorted(path.stem for path in Path(__file__).parent.glob("speed_*.py"))
RACES = [race for name in MODULES for race in import_module(name).RACES]
# A shared machine slows down in bursts, so the rivals take several short turns each.
TURNS = 4
RUNS = [(race, name) for race in RACES for _ in range(TURNS) for name in race.names]
current = {}  # only one race's data is held at a time


def entries_of(race):
    if race.key not in current:
        current.clear()
        current[race.key] = race.build()
    return current[race.key]


@pytest.mark.filterwarnings("ignore:The TBB threading layer")  # Open3D brings an older one
@pytest.mark.benchmark(min_rounds=2, max_time=0.1, min_time=1e-4, disable_gc=True)
@pytest.mark.parametrize(("race", "name"), RUNS, ids=[f"{r.key}/{name}" for r, name in RUNS])
def test_race(benchmark, record_time, race, name):
    entries = entries_of(race)
    entry, ours = entries[name], entries["fastfit"]
    result = benchmark(entry.call)
    if entry.answer and name != "fastfit":
        tolerance = {"rtol": race.tolerance, "atol": race.tolerance}
        np.testing.assert_allclose(entry.answer(result), ours.answer(ours.call()), **tolerance)
    record_time(race, name, benchmark.stats.stats.min)
