"""The finder: its scores on real clouds, its speed, and how its time grows."""

import time

import clouds
import numpy as np
import real_clouds
import reference
import report
import robust_peers as peers
import scenes

import fastfit as ff

SIZES = [10**3, 10**4, 10**5, 10**6]


def seconds_each(find, inputs, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        for points in inputs:
            find(points)
        times.append(time.process_time() - start)
    return min(times) / len(inputs)


def test_real_clouds(data, record_table):
    slices, scans = real_clouds.stem_slices(data), reference.lidar_scans(data)
    rows = []
    for name, part in {
        "the half used in development": slices[::2],
        "the other half": slices[1::2],
    }.items():
        found, others = real_clouds.stem_scores(part, range(8))
        each = seconds_each(ff.find_circles, [points for points, _ in part])
        rows.append(
            [
                f"Stem slices, {name}",
                f"the stem in {found:.1%}, and {others:.2f} other circles a slice",
                each,
            ]
        )
    walls = [ff.find_lines(scan) for scan in scans]
    count = np.mean([len(each) for each in walls])
    share = np.mean([each.inliers.mean() for each in walls])
    result = f"{count:.1f} a scan, with {share:.0%} of the points"
    rows.append(["Lidar scans of 180 points, lines", result, seconds_each(ff.find_lines, scans)])
    circles = np.mean([len(ff.find_circles(scan)) for scan in scans])
    rows.append(
        ["The same, circles", f"{circles:.2f} a scan", seconds_each(ff.find_circles, scans)]
    )
    for name, points in {
        "A corridor's map of 10,510 points": real_clouds.corridor(data),
        "Contours of a board's 11 edges": real_clouds.board_contours(data),
    }.items():
        lines = ff.find_lines(points)
        result = f"{len(lines)} lines, with {lines.inliers.mean():.0%} of the points"
        rows.append([name, result, seconds_each(ff.find_lines, [points])])
    rows = [[name, result, report.duration(seconds)] for name, result, seconds in rows]
    record_table("finding real", ["cloud", "found", "time"], rows)


def test_four_circles(record_table):
    rng = np.random.default_rng(2)
    cases = [clouds.four_circles(rng, 800) for _ in range(40)]
    finders = {
        "fastfit, no threshold": ff.find_circles,
        "fastfit, given threshold": lambda points: ff.find_circles(points, threshold=0.9),
    }
    for count in (1000, 2000, 3000):
        finders[f"circle-detection, {count:,} samples"] = lambda points, count=count: (
            peers.detected_circles(points, 0.6, count, 40)
        )
    rows = []
    for name, find in finders.items():
        hits = extras = seconds = 0
        for points, truth in cases:
            columns = np.asfortranarray(points)
            start = time.process_time()
            found = find(columns)
            seconds += time.process_time() - start
            hits += clouds.matches(found, truth, 0.5)
            extras += len(found) - clouds.matches(found, truth, 0.5)
        assert hits > 2 * len(cases), name
        recall, each = hits / (4 * len(cases)), report.duration(seconds / len(cases))
        rows.append([name, f"{recall:.1%}", f"{extras / len(cases):.2f}", each])
    record_table("finding", ["finder", "recall", "extras a cloud", "time"], rows)


def test_growth(data, record_table):
    scans = reference.lidar_scans(data)

    def scattered_scans(rng, n):
        count = n // 175
        side = int(np.sqrt(count)) + 1
        return np.vstack(
            [
                scans[pick] + 50 * np.array(divmod(place, side))
                for place, pick in enumerate(rng.integers(len(scans), size=count))
            ]
        )

    makers = {
        "random walk": scenes.walk,
        "spiral": scenes.spiral,
        "strokes": scenes.strokes,
        "lattice": scenes.lattice,
        "plate of rings": lambda rng, n: scenes.plate(rng, *2 * [round(np.sqrt(n / 40))])[0],
        "scans side by side": scattered_scans,
    }
    rng = np.random.default_rng(0)
    rows = []
    for name, make in makers.items():
        inputs = [[make(rng, n) for _ in range(max(20_000 // n, 1))] for n in SIZES]
        for find in (ff.find_lines, ff.find_circles):
            costs = [seconds_each(find, each, 1) / len(each[0]) for each in inputs]
            worst = 10 * max(np.divide(costs[1:], costs[:-1]))
            rows.append(
                [name, find.__name__, *(f"{1e6 * cost:.1f}" for cost in costs), f"{worst:.0f}x"]
            )
    header = ["cloud", "call", *(f"{n:,}" for n in SIZES), "worst step"]
    record_table("finding growth", header, rows)
