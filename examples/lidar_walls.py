"""Find the walls of a room in one sweep of a lidar. An open door splits one of them."""

import numpy as np

import fastfit as ff

rng = np.random.default_rng(0)
bearings = np.radians(np.arange(0.25, 360, 0.5))
beams = np.column_stack([np.cos(bearings), np.sin(bearings)])
ranges = (np.where(beams > 0, [4.0, 3.0], [-2.5, -2.0]) / beams).min(axis=1)
ranges += rng.normal(0, 0.01, len(ranges))
ranges[::25] *= rng.uniform(0.2, 0.9, len(ranges[::25]))  # dust
points = ranges[:, None] * beams
door = (points[:, 1] > 2.9) & (np.abs(points[:, 0] - 1) < 0.45)
points[door] = np.nan  # no echo

walls = ff.find_lines(points, nan_policy="omit")
for wall in walls:
    (x0, y0), (x1, y1) = wall.endpoints
    print(
        f"({x0:5.2f}, {y0:5.2f}) to ({x1:5.2f}, {y1:5.2f}): {wall.n} points, rms {wall.rms:.3f} m"
    )
print(f"{np.sum(walls.labels[~door] < 0)} echoes belong to no wall")
