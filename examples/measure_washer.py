"""Measure a washer's two diameters, and how far its bore is off centre, from a noisy picture."""

import numpy as np

import fastfit as ff

MM_PER_PIXEL = 0.05

rows, columns = np.indices((480, 640))
body = np.clip(200.5 - np.hypot(columns - 321.3, rows - 238.6), 0, 1)
bore = np.clip(105.5 - np.hypot(columns - 322.1, rows - 238.0), 0, 1)
light = 40 + 0.05 * columns + np.random.default_rng(0).normal(0, 4, rows.shape)
image = (light + 150 * (body - bore)).astype(np.uint8)

inner, outer = sorted(ff.detect_circles(image), key=lambda circle: circle.radius)
for name, circle, truth in [("outer", outer, 20.0), ("bore", inner, 10.5)]:
    diameter, error = 2 * MM_PER_PIXEL * np.array([circle.radius, circle.radius_stderr])
    print(f"{name:5} {diameter:.4f} +- {error:.4f} mm, drawn as {truth}")
offset = MM_PER_PIXEL * np.hypot(*(inner.center - outer.center))
print(f"the bore is {offset:.4f} mm off centre, drawn as 0.05")
