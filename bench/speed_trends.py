"""Theil-Sen, rolling slopes, sandwich errors, dates and polynomials."""

from functools import partial

import numbagg
import numpy as np
import polars as pl
import statsmodels.api as sm
from races import Entry, sized
from scipy import stats

import fastfit as ff

SHORT = 30


def same(values):
    return np.asarray(values)


def series(rng, n):
    x = np.arange(float(n))
    return x, 0.01 * x + rng.standard_t(3, n)


def theil_sen(rng, n):
    x, y = series(rng, n)
    return {
        "fastfit": Entry(lambda: ff.fit_line(x, y, method="theil-sen").slope, same),
        "theilslopes": Entry(lambda: stats.theilslopes(y, x).slope, same),
    }


def long_theil_sen(rng, n):
    """No peer can list the pairs of a million points, so a sort shows how n log n grows."""
    x, y = series(rng, n)
    return {
        "fastfit": Entry(lambda: ff.fit_line(x, y, method="theil-sen")),
        "np.sort": Entry(lambda: np.sort(y)),
    }


def theil_sens(rng, count):
    x, y = np.arange(float(SHORT)), rng.normal(size=(count, SHORT))
    i, j = np.triu_indices(SHORT, 1)

    def median(rows):  # a few hundred series at a time stay in the cache
        return np.median(
            (rows.take(j, 1) - rows.take(i, 1)) / (x[j] - x[i]), axis=1, overwrite_input=True
        )

    return {
        "fastfit": Entry(lambda: ff.fit_lines(x, y, method="theil-sen").slope, same),
        "NumPy": Entry(lambda: np.concatenate([*map(median, np.array_split(y, 40))]), same),
    }


def rolling(window, field, rng, n):
    x, y = rng.normal(size=(2, n))  # the peers keep few digits on a rising x
    frame = pl.DataFrame({"x": x, "y": y})
    ratio = pl.rolling_cov("x", "y", window_size=window) / pl.col("x").rolling_var(window)

    def ours():
        lines = ff.rolling_lines(x, y, window=window)
        getattr(lines, field) if field else None
        return lines.slope

    return {
        "fastfit": Entry(ours, same),
        "numbagg": Entry(
            lambda: numbagg.move_cov(x, y, window=window) / numbagg.move_var(x, window=window), same
        ),
        "polars": Entry(lambda: frame.select(ratio).to_series(), same),
    }


def hac(rng, n):
    x, y = series(rng, n)
    lags = int(4 * (n / 100) ** (2 / 9))  # statsmodels' default
    design, options = np.vander(x, 2), {"cov_type": "HAC", "cov_kwds": {"maxlags": lags}}
    return {
        "fastfit": Entry(lambda: ff.fit_line(x, y, errors="hac", lags=lags).slope_stderr, same),
        "statsmodels": Entry(lambda: sm.OLS(y, design).fit(**options).bse[0], same),
    }


def dates(rng, n):
    y = series(rng, n)[1]
    times = np.datetime64("2024-01-01", "ns") + np.arange(n) * np.timedelta64(250, "ms")
    second = np.timedelta64(1, "s")
    return {
        "fastfit": Entry(lambda: ff.fit_line(times, y).slope, same),
        "np.polyfit": Entry(lambda: np.polyfit((times - times[0]) / second, y, 1)[0], same),
    }


def polynomials(length, rng, count):
    x, y = np.linspace(0, 1, length), rng.normal(size=(count, length))
    columns = np.ascontiguousarray(y.T)
    return {
        "fastfit": Entry(lambda: ff.fit_polynomials(x, y, 3).coefficients, same),
        "np.polyfit": Entry(lambda: np.polyfit(x, columns, 3), lambda found: found[::-1].T),
    }


PEERS = {"numbagg": 2, "polars": None}
RACES = [
    *sized("trends", "Theil-Sen", theil_sen, {100: {"theilslopes": 20}, 1000: {"theilslopes": 20}}),
    *sized(
        "trends", "Theil-Sen, long", long_theil_sen, {n: {"np.sort": None} for n in (3000, 10**6)}
    ),
    *sized("trends", f"Theil-Sen, series of {SHORT}", theil_sens, {10**4: {"NumPy": 3}}),
    *(
        race
        for window, sizes in (
            (5, [10**5]),
            (17, [10**5]),
            (1000, [10**4, 10**5, 10**6]),
            (10**5, [10**6]),
        )
        for race in sized(
            "trends",
            f"rolling slopes, window {window:,}",
            partial(rolling, window, None),
            dict.fromkeys(sizes, PEERS),
            1e-5,
        )
    ),
    *sized(
        "trends",
        "rolling slopes and intercepts, window 1,000",
        partial(rolling, 1000, "intercept"),
        {10**5: dict.fromkeys(PEERS)},
        1e-5,
    ),
    *sized("trends", "HAC errors", hac, {n: {"statsmodels": 2} for n in (100, 10**5)}),
    *sized("trends", "dates as x", dates, {n: {"np.polyfit": 2} for n in (100, 10**5)}),
    *sized("trends", "cubics, series of 30", partial(polynomials, 30), {10**4: {"np.polyfit": 2}}),
    *sized(
        "trends", "cubics, series of 1,000", partial(polynomials, 1000), {1000: {"np.polyfit": 2}}
    ),
]
