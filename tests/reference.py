"""Readers of the reference data, which is not part of the project."""

import numpy as np


def table(data, name):
    return np.genfromtxt(data / "points" / f"{name}.csv", delimiter=",", names=True)


def nist_sets(data, folder):
    """Yield NIST's (points, certified numbers, axes used), less the constant coordinate."""
    for path in sorted((data / "points" / folder).glob("*.ds")):
        points = np.loadtxt(path, skiprows=1)
        axes = np.sort(np.argsort(np.ptp(points, axis=0))[1:])
        yield points[:, axes], np.array(path.with_suffix(".fit").read_text().split(), float), axes


def nist_lines(data):
    return [(points, fit[3:6][axes]) for points, fit, axes in nist_sets(data, "nist_line2d")]


def nist_circles(data):
    sets = nist_sets(data, "nist_circle2d")
    return [(points, np.append(fit[:3][axes], fit[6] / 2)) for points, fit, axes in sets]


def lidar_scans(data):
    """Return the scans of the Intel Research Lab log (D. Haehnel) as (n, 2) points in metres."""
    scans = []
    for row in (data / "points/lidar_2d/intel_every10th.clf").read_text().splitlines():
        ranges = np.array(row.split()[2:182], float)
        angles = np.radians(np.arange(180) - 90)
        points = ranges[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        scans.append(points[ranges < 80])
    return scans
