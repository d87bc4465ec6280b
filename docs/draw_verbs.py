"""Draw the README's picture of the four verbs, from rendered scenes."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import fastfit as ff

rng = np.random.default_rng(3)
figure = Figure((13, 3.5), dpi=100, layout="constrained")
fit, find, detect, measure = figure.subplots(1, 4)

angle = rng.uniform(0, 4, 80)
arc = 5 * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.1, (80, 2))
points = np.r_[arc, rng.uniform(-6, 6, (40, 2))]
ff.plot(ff.fit_circle(points, robust=True), points, ax=fit)
fit.set_title("fit_circle(points, robust=True)")

ends = [((15, 20), (15, 90)), ((30, 85), (85, 40)), ((10, 8), (90, 25))]
walls = [np.linspace(start, end, 60) + rng.normal(0, 0.5, (60, 2)) for start, end in ends]
points = np.vstack([*walls, rng.uniform(0, 100, (55, 2))])
ff.plot(ff.find_lines(points), points, ax=find)
find.set_title("find_lines(points)")

y, x = np.indices((200, 200))
ground = 40 + 0.3 * x + rng.normal(0, 5, x.shape)
ovals = [(55, 55, 38, 0), (150, 60, 22, 0.6), (80, 150, 26, -0.7), (190, 155, 30, 0)]
depths = [r - np.hypot(x - cx + shear * (y - cy), y - cy) for cx, cy, r, shear in ovals]
image = ground + 60 * np.tanh(np.max(depths, axis=0))
ff.plot(ff.detect_ellipses(image), image=image, ax=detect)
detect.set_title("detect_ellipses(image)")

chipped = np.maximum(70 - np.hypot(x - 100, y - 100), 11 - np.hypot(x - 147, y - 55))
image = ground - 60 * np.tanh(chipped)
ff.plot(ff.measure_circle(image, (101, 99), 71, search=10, calipers=60), image=image, ax=measure)
measure.set_title("measure_circle(image, center, radius)")

for ax in figure.axes:
    ax.set(xticks=[], yticks=[])
    if ax.get_legend():
        ax.get_legend().remove()
figure.savefig(Path(__file__).parent / "images" / "plots.png")
