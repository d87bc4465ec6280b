"""Time every corner of the library beside its best peer, and list the worst ratios first.

Usage: python bench/sweep.py [WORD ...], to run only the cases whose names hold every word.
A part joins by adding a `sweep_*.py` whose `cases()` yields (name, size, build); `build()` returns
fastfit's call and a dict of the peers'. Each peer gets the user's own input, and converts it if it
must.
"""

import os
import sys
import time
from importlib import import_module
from pathlib import Path

import cv2
import report
from threadpoolctl import threadpool_limits

import fastfit as ff

HERE = Path(__file__).resolve().parent
SHOWN = 40
PUBLISHED = 15
ROUND_SECONDS = 5e-4
ROUNDS = 7
MOST_SECONDS = 0.1  # for each call's rounds, once it has run twice


def best_time(call):
    start = time.perf_counter()
    call()
    once = time.perf_counter() - start
    repeats = max(1, int(ROUND_SECONDS / once))
    times = []
    while not times or (len(times) < ROUNDS and sum(times) * repeats < MOST_SECONDS):
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        times.append((time.perf_counter() - start) / repeats)
    return min(times)


def run(words):
    for path in sorted(HERE.glob("sweep_*.py")):
        for name, size, build in import_module(path.stem).cases():
            if all(word in f"{name} n={size};" for word in words):
                ours, peers = build()
                theirs, peer = min((best_time(call), peer) for peer, call in peers.items())
                seconds = best_time(ours)
                yield theirs / seconds, name, size, seconds, peer, theirs


def main(words):
    sys.path.append(str(HERE.parent / "tests"))
    cv2.setNumThreads(1)
    with threadpool_limits(1), ff.set_workers(1):
        results = sorted(run(words))
    rows = [
        [
            name,
            f"{size:,}",
            report.duration(ours),
            peer,
            report.duration(theirs),
            report.times(ratio),
        ]
        for ratio, name, size, ours, peer, theirs in results[:SHOWN]
    ]
    print(report.machine())
    print(report.aligned(report.HEADER, rows))
    slow = sum(result[0] < 2 for result in results)
    print(summary := f"{slow} of {len(results)} cases are under 2x.")
    if not words and "FASTFIT_KERNELS" not in os.environ:
        table = report.markdown(report.HEADER, rows[: min(slow, PUBLISHED)])
        report.write_section("sweep", f"{summary} The slowest are:\n\n{table}")


if __name__ == "__main__":
    main(sys.argv[1:])
