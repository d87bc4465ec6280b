"""Map the warming in a cube of yearly temperatures, and mark where it stands out from chance."""

import matplotlib.pyplot as plt
import numpy as np

import fastfit as ff

SECONDS_A_DECADE = 10 * 365.25 * 86_400

# A made-up cube of (time, latitude, longitude), which warms fastest in the north and has gaps.
rng = np.random.default_rng(0)
years = np.arange("1985", "2025", dtype="datetime64[Y]")
latitude, longitude = np.linspace(35, 70, 24), np.linspace(-10, 40, 32)
warming = 0.5 * ((latitude[:, None] - 35) / 35) ** 2 + 0.05 * np.sin(longitude / 8)
cube = np.arange(40)[:, None, None] / 10 * warming + 0.4 * rng.standard_t(4, (40, 24, 32))
cube[rng.random(cube.shape) < 0.05] = np.nan

trends = ff.fit_lines(years, cube, axis=0, method="theil-sen", nan_policy="omit")
rate, is_clear = trends.slope * SECONDS_A_DECADE, trends.p_value < 0.05
print(f"{is_clear.mean():.0%} of the cells have a trend at p < 0.05")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
cells = left.pcolormesh(longitude, latitude, rate, cmap="RdBu_r", vmin=-0.7, vmax=0.7)
rows, columns = is_clear.nonzero()
left.plot(longitude[columns], latitude[rows], "k.", markersize=2)
left.set(title="Dots: Mann-Kendall p < 0.05", xlabel="longitude", ylabel="latitude")
figure.colorbar(cells, label="degrees a decade")
ff.plot(trends[-1, 0], years, cube[:, -1, 0], ax=right).set_title("The north-west corner")
figure.savefig("trend_map.png")
