"""Fit the example files, measure a rendered image, and print the results."""

from pathlib import Path

import numpy as np

import fastfit as ff

folder = Path(__file__).parent / "data"
ff.show_config()

points = np.loadtxt(folder / "line.csv", delimiter=",", skiprows=1)
trimmed = ff.trim_line(points)
print("\nline.csv: ten points, one of them off the line")
print("  y on x      ", ff.fit_line(*points.T))
print("  orthogonal  ", ff.fit_line(points))
print("  trimmed     ", trimmed)
print("  rejected    ", points[~trimmed.inliers].tolist())

points = np.loadtxt(folder / "ring.csv", delimiter=",", skiprows=1)
voted = ff.vote_circle(points)
print("\nring.csv: 36 points near the circle of radius 8 about (12, 10), and 24 strays")
print("  robust      ", ff.fit_circle(points, robust=True))
print("  voted       ", voted)
print("  votes       ", voted.votes, "of 50")

rows, columns = np.indices((120, 160))
image = np.random.default_rng(0).normal(0, 0.05, rows.shape)
for x, y, radius in [(45.3, 60.6, 30), (120.8, 40.2, 15)]:
    image += np.clip(radius + 0.5 - np.hypot(columns - x, rows - y), 0, 1)
print("\nA noisy image of discs: radius 30 about (45.3, 60.6), and 15 about (120.8, 40.2)")
for circle in ff.detect_circles(image):
    print("  detected    ", circle)
