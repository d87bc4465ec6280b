"""Measure every tree in a slice of a laser scan: each is seen from one side, among twigs."""

import numpy as np

import fastfit as ff

TREES, BARK, TWIGS = 8, 150, 100

rng = np.random.default_rng(0)
centres = rng.uniform(0, 30, (TREES, 1, 2)) + np.array([512_000, 5_403_000])  # survey coordinates
radii = rng.uniform(0.08, 0.35, (TREES, 1, 1))
angles = rng.uniform(0, 3.5, (TREES, BARK)) + rng.uniform(0, 6, (TREES, 1))
bark = radii * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
bark += rng.normal(0, 0.004, bark.shape)
twigs = rng.uniform(-0.6, 0.6, (TREES, TWIGS, 2))
points = (centres + np.hstack([bark, twigs])).reshape(-1, 2)

stems = ff.find_circles(points, radius=(0.03, 1.0))
print("diameter (cm)  truth  points  seen")
for stem in stems:
    truth = radii.ravel()[np.hypot(*(centres[:, 0] - stem.center).T).argmin()]
    diameter, error = 200 * stem.radius, 200 * stem.radius_stderr
    print(f"{diameter:5.1f} +- {error:.2f}  {200 * truth:5.1f}  {stem.n:6}  {stem.coverage:4.0%}")
