"""Fit the example files and print the results."""

from pathlib import Path

import numpy as np

import fastfit as ff

folder = Path(__file__).parent / "data"
ff.show_config()

points = np.loadtxt(folder / "line.csv", delimiter=",", skiprows=1)
trimmed = ff.trim_line(points)
print("\nline.csv: ten points, one of them off the line")
print("  y on x      ", ff.fit_line(points, method="ols"))
print("  orthogonal  ", ff.fit_line(points))
print("  trimmed     ", trimmed)
print("  rejected    ", points[~trimmed.inliers].tolist())

points = np.loadtxt(folder / "ring.csv", delimiter=",", skiprows=1)
voted = ff.vote_circle(points)
print("\nring.csv: 36 points near the circle of radius 8 about (12, 10), and 24 strays")
print("  voted       ", voted)
print("  votes       ", voted.votes, "of 50")
