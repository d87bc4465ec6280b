"""Dates and durations as x."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from pytest import approx

import fastfit as ff

DAYS = np.datetime64("2024-03-01") + np.array([0, 1, 3, 7, 30, 31], "m8[D]")
Y = np.array([1, 2, 2.5, 5, 16, 18])
SECONDS = DAYS.astype("M8[s]").astype(float)
INDEX = pd.DatetimeIndex(DAYS)
ZONED = INDEX.tz_localize("UTC").tz_convert("Europe/Berlin")  # whose clocks change on the 31st
DATES = {
    **{unit: DAYS.astype(f"M8[{unit}]") for unit in ("D", "h", "s", "ms", "us", "ns", "10ms")},
    "swapped and strided": np.repeat(DAYS.astype(">M8[ns]"), 2)[::2],
    "dates": DAYS.tolist(),
    "scalars": list(DAYS),
    "datetimes in a zone": list(ZONED.to_pydatetime()),
    "timestamps": list(INDEX),
    "pandas index": INDEX,
    "pandas in a zone": pd.Series(ZONED),
    "pandas periods": pd.Series(INDEX.to_period("D")),
    "pandas on Arrow": pd.Series(INDEX).astype("timestamp[ns][pyarrow]"),
    "pandas on Arrow, in a zone": pd.Series(ZONED).astype(pd.ArrowDtype(pa.timestamp("s", "CET"))),
    "polars date": pl.Series(DAYS),
    "polars in a zone": pl.Series(pd.Series(ZONED)),
    "Arrow": pa.array(DAYS),
    "xarray": xr.DataArray(INDEX, dims="time"),
}
SPANS = DAYS - np.datetime64("1970-01-01")
DURATIONS = {
    "days": SPANS,
    "timedeltas": SPANS.tolist(),
    "pandas spans": pd.Series(SPANS),
    "polars spans": pl.Series(SPANS.astype("m8[us]")),
}


@pytest.mark.parametrize("name", DATES | DURATIONS)
def test_every_container_gives_the_slope_per_second(name):
    x, plain = (DATES | DURATIONS)[name], ff.fit_line(SECONDS, Y)
    for line in pickle.loads(pickle.dumps(ff.fit_line(x, Y))), ff.fit_lines(x, [Y, Y])[1]:
        assert (line.slope, line.intercept) == approx((plain.slope, plain.intercept), 1e-14, 0)
        assert line.predict_interval(x) == approx(plain.predict_interval(SECONDS), 1e-13)
        assert line.residuals(x, Y) == approx(plain.residuals(SECONDS, Y), 1e-11)
    curve = ff.fit_polynomial(SECONDS, Y, 2)
    for fit in ff.fit_polynomial(x, Y, 2), ff.fit_polynomials(x, [Y, Y], 2)[1]:
        assert fit.predict_interval(x) == approx(curve.predict_interval(SECONDS), 1e-12)
        assert fit.coefficients == approx(curve.coefficients, 1e-11, 0)


STEPS = np.array([0, 1, 2, 4, 7, 8])
FINE = np.datetime64("2025-06-01T12:00:00.123456789") + STEPS.astype("m8[ns]")


@pytest.mark.parametrize("options", [{}, {"method": "theil-sen"}, {"robust": True}, {"sigma_y": 1}])
def test_nanoseconds_keep_their_digits(options):
    line = ff.fit_line(FINE, 3 * STEPS, **options)
    assert line.slope == approx(3e9, 1e-14)
    assert line.predict(FINE[0] + np.timedelta64(100, "ns")) == approx(300, 1e-12)
    assert line.predict(pd.Timestamp(FINE[3])) == approx(12, 1e-12)
    curve = ff.fit_polynomial(FINE, STEPS**2, 2)
    assert curve.predict(FINE[0] + np.timedelta64(10, "ns")) == approx(100, 1e-12)
    assert ff.trim_line(FINE, 3 * STEPS).predict(FINE) == approx(3 * STEPS, abs=1e-11)


def test_groups_decades_apart_keep_their_nanoseconds():
    x = FINE - np.array([[0], [9000]], "m8[D]")
    y, labels = np.array([3 * STEPS, 5 * STEPS]), np.repeat(["b", "a"], 6)
    for points, options in (
        ((x, y), {}),
        ((x.T, y.T), {"axis": 0}),
        ((x.ravel(), y.ravel()), {"offsets": [0, 6, 12]}),
        ((x[::-1].ravel(), y[::-1].ravel()), {"groups": labels}),
        (([x[0], x[1, 1:]], [y[0], y[1, 1:]]), {}),
    ):
        lines, curves = ff.fit_lines(*points, **options), ff.fit_polynomials(*points, 1, **options)
        assert lines.slope == approx([3e9, 5e9], 1e-14)
        for fits in lines, curves:
            assert fits.predict(x) == approx(y, abs=1e-11)
            if options:
                assert fits.residuals(*points, **options) == approx(0 * points[1], abs=1e-11)


@pytest.mark.parametrize(
    "x",
    [
        np.where(STEPS == 2, np.datetime64("NaT", "ns"), FINE),
        np.ma.array(FINE, mask=STEPS == 2),
        [
            pd.NaT if step == 2 else pd.Timestamp(time)
            for step, time in zip(STEPS, FINE, strict=True)
        ],
    ],
)
def test_missing_dates(x):
    for fit in (
        ff.fit_line(x, STEPS, nan_policy="omit"),
        ff.fit_lines(x, [STEPS], nan_policy="omit")[0],
    ):
        assert (fit.n, fit.slope) == (5, approx(1e9))
        assert np.isnan(fit.predict(x)).tolist() == (STEPS == 2).tolist()
    if np.ma.isMaskedArray(x):
        assert ff.fit_line(x, STEPS).n == ff.fit_lines(x, [STEPS]).n[0] == 5
    else:
        with pytest.raises(ValueError, match="at index 2"):
            ff.fit_line(x, STEPS)


def test_options_in_time():
    hour = datetime.timedelta(hours=1)
    for fit in ff.fit_line, lambda x, y, **options: ff.fit_lines(x, [y], **options)[0]:
        line = fit(DAYS, Y, through=(DAYS[0], 1), sigma_x=hour, sigma_y=0.1)
        plain = fit(SECONDS, Y, through=(SECONDS[0], 1), sigma_x=3600, sigma_y=0.1)
        assert line.predict(DAYS) == approx(plain.predict(SECONDS))
        assert line.residuals(DAYS, Y) == approx(plain.residuals(SECONDS, Y), abs=1e-8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ff.fit_line(SECONDS, Y).predict(DAYS), "fit is to plain numbers"),
        (
            lambda: ff.fit_lines(DAYS, [Y]).predict(SPANS),
            "holds durations, but the fit is to dates",
        ),
        (lambda: ff.fit_polynomial(SPANS, Y, 1).predict(DAYS), "fit is to durations"),
        (lambda: ff.fit_line(np.arange(6).astype("m8[M]"), Y), "no fixed length"),
        (
            lambda: ff.fit_line([*ZONED[:3], *INDEX[3:]], Y),
            "only some of the dates have a time zone",
        ),
        (lambda: ff.fit_line([*DAYS.tolist()[:5], datetime.timedelta(1)], Y), "dates"),
        (lambda: ff.fit_line(["01/02/2024"] * 6, Y), "text"),
        (lambda: ff.fit_circle(DAYS, Y), "only a trend"),
    ],
)
def test_what_is_unclear_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("fit", [ff.fit_line, ff.fit_lines])
@pytest.mark.parametrize("through", [5, (), (np.datetime64("1970-01-01"), 1, 2)])
def test_through_must_be_one_point(fit, through):
    with pytest.raises(ValueError, match="through must be one point"):
        fit(np.arange(4).astype("M8[D]"), [1, 2, 3, 5], through=through)
