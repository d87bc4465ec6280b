"""Score robust y-on-x lines on real pairs of columns, which have no ground truth.

Each pair is halved at random; a line is fitted to one half and judged on the other. Lower is best.

error     The 10%-trimmed mean absolute error, over that of the best of Huber, Theil-Sen and MM
          on the same pair: a geometric mean over pairs
gross     The share of pairs where that ratio passes 1.25
halved    The share of pairs with over half of their points called outliers
lost_y    The share where 20% of planted errors in y move the line by more than its residual scale
lost_xy   The same, for a cluster planted far out in both x and y
unstable  The share where the seed moves the slope by over 10% and over two standard errors
"""

import zlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import fastfit as ff

Column = NDArray[np.float64]
SPLITS = 4
FAULTS = ["halved", "lost_y", "lost_xy", "unstable"]


class Answer(NamedTuple):
    slope: float
    intercept: float
    rejected: float = 0.0
    stderr: float = np.inf


Fitter = Callable[[Column, Column, int], Answer]


def fastfit(x: Column, y: Column, seed: int) -> Answer:
    line = ff.fit_line(x, y, method="ols", robust=True, seed=seed)
    return Answer(line.slope, line.intercept, 1 - line.n / len(x), line.slope_stderr)


def weighted(x: Column, y: Column, w: Column) -> tuple[float, float]:
    mean_x, mean_y = w @ x / w.sum(), w @ y / w.sum()
    lever = w * (x - mean_x)
    slope = lever @ (y - mean_y) / (lever @ (x - mean_x))
    return slope, mean_y - slope * mean_x


def spread(residuals: Column) -> float:
    return 1.4826 * np.median(abs(residuals)) or abs(residuals).mean() or 1e-300


def huber(x: Column, y: Column, seed: int) -> Answer:
    k, c = weighted(x, y, np.ones(len(x)))
    for _ in range(30):
        r = y - k * x - c
        k, c = weighted(x, y, 1.345 / np.maximum(abs(r) / spread(r), 1.345))
    return Answer(k, c)


def theil_sen(x: Column, y: Column, seed: int) -> Answer:
    """On at most 50,000 pairs of points."""
    n = len(x)
    i, j = (
        np.triu_indices(n, 1) if n < 317 else np.random.default_rng(0).integers(n, size=(2, 50_000))
    )
    apart = x[i] != x[j]
    k = np.median((y[i] - y[j])[apart] / (x[i] - x[j])[apart])
    return Answer(k, np.median(y - k * x))


def mm(x: Column, y: Column, seed: int) -> Answer:
    """A 50% S-estimate, then bisquare at 95% efficiency."""
    n, least = len(x), 1e-9 * y.std() + 1e-300

    def scale(r: Column, steps: int) -> Column:
        s = np.maximum(1.4826 * np.median(abs(r), -1, keepdims=True), least)
        for _ in range(steps):
            rho = 1 - (1 - np.minimum((r / (1.548 * s)) ** 2, 1)) ** 3
            s = np.maximum(s * np.sqrt(2 * rho.sum(-1, keepdims=True) / (n - 2)), least)
        return s[..., 0]

    def step(k: float, c: float, cut: float) -> tuple[float, float]:
        return weighted(x, y, (1 - np.minimum(((y - k * x - c) / cut) ** 2, 1)) ** 2 + 1e-12)

    i, j = np.random.default_rng(0).integers(n, size=(2, 100))
    i, j = i[x[i] != x[j]], j[x[i] != x[j]]
    slopes = (y[i] - y[j]) / (x[i] - x[j])
    intercepts = y[i] - slopes * x[i]
    some = slice(None, None, n // 200 + 1)
    best = scale(y[some] - slopes[:, None] * x[some] - intercepts[:, None], 4 * (n < 200)).argmin()
    k, c = slopes[best], intercepts[best]
    for _ in range(5):
        s = scale(y - k * x - c, 6)
        k, c = step(k, c, 1.548 * s)
    for _ in range(25):
        k, c = step(k, c, 4.685 * s)
    return Answer(k, c, np.mean(abs(y - k * x - c) > 4.685 * s))


PEERS: dict[str, Fitter] = {"Huber": huber, "Theil-Sen": theil_sen, "MM": mm}


def one_pair(key: str, points: Column, fit: Fitter) -> list[float]:
    """Return the held-out error, and whether the pair is halved, lost (twice) and unstable."""
    x, y = points.astype(float).T
    x, n, rng = x - x.mean(), len(x), np.random.default_rng(zlib.crc32(key.encode()))
    errors = []
    for _ in range(SPLITS):
        a, b = np.array_split(rng.permutation(n), 2)
        for train, test in [(a, b), (b, a)] * bool(np.ptp(x[a]) and np.ptp(x[b])):
            line = fit(x[train], y[train], 0)
            r = np.sort(abs(y[test] - line.slope * x[test] - line.intercept))
            errors.append(r[: int(np.ceil(0.9 * len(r)))].mean())

    k, c = theil_sen(x, y, 0)[:2]
    s, count, whole = spread(y - k * x - c), n // 4, fit(x, y, 0)
    far, among = 3 * y.std() + 10 * s, rng.choice(x, count)
    beyond = x.max() + np.ptp(x) * rng.normal(1, 0.1, count)
    lost = []
    for u, offset in [
        (among, far * rng.uniform(1, 3, count)),
        (beyond, -np.sign(k or 1) * (2 * far + s * rng.normal(size=count))),
    ]:
        dirty = fit(np.r_[x, u], np.r_[y, k * u + c + offset], 0)
        move = (dirty.slope - whole.slope) * x + dirty.intercept - whole.intercept
        lost.append(np.sqrt(np.mean(move**2)) > s)

    seeds = range(20 if np.isfinite(whole.stderr) else 0)
    wobble = np.ptp([whole.slope] + [fit(x, y, seed).slope for seed in seeds])
    unstable = wobble > max(0.1 * abs(whole.slope), 2 * whole.stderr)
    return [np.mean(errors) + 1e-6 * y.std(), whole.rejected > 0.5, *lost, unstable]


def score(pairs: Mapping[str, Column], ours: Fitter = fastfit) -> dict[str, dict[str, float]]:
    fitters = {**PEERS, "fastfit": ours}
    long = [(key, points) for key, points in pairs.items() if len(points) >= 20]
    table = np.array([[one_pair(*pair, fit) for pair in long] for fit in fitters.values()])
    ratios = table[..., 0] / table[: len(PEERS), :, 0].min(axis=0)
    return {
        name: {
            "error": np.exp(np.log(ratio.clip(1 / 4, 4)).mean()),
            "gross": np.mean(ratio > 1.25),
            **dict(zip(FAULTS, rows[:, 1:].mean(axis=0), strict=True)),
        }
        for name, ratio, rows in zip(fitters, ratios, table, strict=True)
    }
