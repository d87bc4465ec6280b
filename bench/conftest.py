"""Collects every race's timings and every table, prints them, and updates the manual."""

import cv2
import pytest
import report
from threadpoolctl import threadpool_limits

import fastfit as ff

TIMINGS = {}  # race key -> (race, {entry name: seconds})
TABLES = {}  # section name -> (header, rows)


@pytest.fixture(autouse=True, scope="session")
def one_core():
    cv2.setNumThreads(1)
    with threadpool_limits(1), ff.set_workers(1):
        yield


@pytest.fixture
def record_time():
    def record(race, name, seconds):
        times = TIMINGS.setdefault(race.key, (race, {}))[1]
        times[name] = min(seconds, times.get(name, seconds))

    return record


@pytest.fixture
def record_table():
    """Give a table that is not of ratios, such as accuracy, its section of the manual."""

    def record(section, header, rows):
        TABLES[section] = header, rows

    return record


def published_claim(results):
    """The paper's 30%, read both ways: compiled against NumPy, and method 2 against method 1."""
    found = {race.job: seconds for race, seconds in results if race.size == 1000}
    ols, orthogonal = found.get("fit_line, ols"), found.get("fit_line, orthogonal")
    if not (ols and orthogonal):
        return None
    pairs = [
        ("method 1 (ols): compiled against NumPy", ols["fastfit"], ols["NumPy"]),
        (
            "method 2 (orthogonal): compiled against NumPy",
            orthogonal["fastfit"],
            orthogonal["NumPy"],
        ),
        ("compiled: method 2 against method 1", orthogonal["fastfit"], ols["fastfit"]),
        ("NumPy: method 2 against method 1", orthogonal["NumPy"], ols["NumPy"]),
    ]
    return ['"30% faster", at 1,000 points', "time", "against", "time saved"], [
        [label, report.duration(new), report.duration(old), f"{1 - new / old:+.0%}"]
        for label, new, old in pairs
    ]


def pytest_terminal_summary(terminalreporter):
    from test_speed import RACES

    results = [(race, times) for race, times in TIMINGS.values() if len(times) == len(race.names)]
    sections = {}
    for race, seconds in results:
        sections.setdefault(race.section, []).extend(report.ratio_rows(race, seconds))
    claim = published_claim(results)
    ratios = [row for rows in sections.values() for row in rows]
    for table in filter(None, [claim, ratios and (report.HEADER, ratios), *TABLES.values()]):
        terminalreporter.write("\n" + report.aligned(*table) + "\n")
    for race, seconds in results:
        for miss in report.misses(race, seconds):
            terminalreporter.write_line(miss)
    finished = {race.key for race, _ in results}
    missing = {race.section for race in RACES if race.key not in finished}
    tables = {name: (report.HEADER, rows) for name, rows in sections.items() if name not in missing}
    for name, table in {**tables, **TABLES, **({"claim": claim} if claim else {})}.items():
        report.write_section(name, report.markdown(*table))
    if not missing:
        report.write_section("machine", report.machine())
        report.draw_ratios(results)
