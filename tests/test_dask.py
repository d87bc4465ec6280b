"""Dask against memory, on threads and on a cluster of two processes."""

import os

import clouds
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import solids
from distributed import Client, LocalCluster, get_task_stream
from pytest import approx

import fastfit as ff
import fastfit.dask

POINTS = clouds.circle_scene(np.random.default_rng(0), 5000, degrees=100)[0] + 1e6
WEIGHTS = np.random.default_rng(1).uniform(0, 3, 5000)
CALLS = [
    ("fit_line", {"method": "orthogonal"}),
    ("fit_line", {"method": "ols", "through": (1e6, 1e6)}),
    ("fit_circle", {}),
    ("fit_circle", {"method": "hyper"}),
    ("fit_circle", {"radius": (0, 20)}),
]


def assert_same(result, expected):
    assert (result.n, result.method) == (expected.n, expected.method)
    names = ["slope", "point"] if isinstance(result, ff.Line) else ["center", "radius"]
    for name in names:
        assert getattr(result, name) == approx(getattr(expected, name), rel=1e-11, abs=0), name
    assert result.rms == approx(expected.rms, rel=1e-9, abs=0)
    assert result.covariance == approx(expected.covariance, rel=1e-6, abs=0)


@pytest.mark.parametrize(("name", "options"), CALLS)
def test_arrays_with_unequal_chunks(name, options):
    x, y = da.from_array(POINTS[:, 0], 700), da.from_array(POINTS[:, 1], ((1, 0, 4999),))
    result = getattr(ff.dask, name)(x, y, weights=da.from_array(WEIGHTS, 1100), **options)
    assert_same(result, getattr(ff, name)(POINTS, weights=WEIGHTS, **options))


def test_other_forms_of_array():
    pairs, expected = da.from_array(POINTS, (130, 1)), ff.fit_line(POINTS)
    assert_same(ff.dask.fit_line(pairs), expected)
    assert_same(ff.dask.fit_line(pairs[:, None], weights=1), expected)
    assert_same(ff.dask.fit_line(POINTS[:, 0], pairs[:, 1]), ff.fit_line(POINTS, method="ols"))
    keep, expected = da.from_array(WEIGHTS, 130) > 1, ff.fit_line(POINTS[WEIGHTS > 1], method="ols")
    assert_same(ff.dask.fit_line(pairs[:, 0][keep], pairs[:, 1][keep]), expected)  # sizes unknown
    assert_same(ff.dask.fit_line(da.ma.masked_array(pairs[:, 0], ~keep), pairs[:, 1]), expected)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_extreme_magnitudes(scale):
    points = (POINTS - 1e6) * scale
    assert_same(ff.dask.fit_circle(da.from_array(points, 2000)), ff.fit_circle(points))


def test_data_frames():
    table = pd.DataFrame({"u": POINTS[:, 0], "v": POINTS[:, 1], "w": WEIGHTS, "k": WEIGHTS // 0.1})
    frame = dd.from_pandas(table, 4).shuffle("k")
    expected = ff.fit_circle(POINTS, weights=WEIGHTS)
    assert_same(ff.dask.fit_circle(frame.u, frame.v, weights=frame.w), expected)
    some = frame[frame.w > 1]
    assert_same(ff.dask.fit_line(some[["u", "v"]], weights=1), ff.fit_line(POINTS[WEIGHTS > 1]))
    gaps = frame.v.astype("Float64").where(frame.w > 1)
    assert ff.dask.moments(frame.u, gaps, nan_policy="omit").n == np.sum(WEIGHTS > 1)
    with pytest.raises(TypeError, match="must be a column"):
        ff.dask.fit_line(frame.u, da.zeros(5000))
    with pytest.raises(ValueError, match="two columns"):
        ff.dask.fit_line(frame)


@pytest.fixture
def files(tmp_path, rng):
    """Four files, so the index restarts in each partition and the divisions are unknown."""
    x = rng.normal(size=120)
    table = pd.DataFrame({"a": x, "b": 2 * x + 1, "k": x // 1})
    for part in range(4):
        table[30 * part : 30 * part + 30].to_csv(tmp_path / f"{part}.csv", index=False)
    return dd.read_csv(str(tmp_path / "*.csv"))


def test_columns_made_apart_keep_their_pairs(files):
    indexed = files.set_index("a", drop=False)
    for x, y in [
        dask.persist(files.a, files.b),
        (files.a, files.b.persist()),
        (indexed.index, indexed.b),
        (indexed.a, indexed.b.repartition(npartitions=2)),
    ]:
        line = ff.dask.fit_line(x, y, weights=2)
        assert (line.slope, line.n, line.method) == (approx(2), 120, "ols")


def test_columns_that_cannot_be_paired_are_refused(files):
    shuffled = files.shuffle("k")
    for x, y in [
        (files.a, files.b.repartition(npartitions=2)),
        (files.a, shuffled.b),
        dask.persist(shuffled.a, shuffled.b),
    ]:
        with pytest.raises(ValueError, match="one data frame"):
            ff.dask.fit_line(x, y)


def test_lazy_scalar_as_weights(files):
    expected = ff.dask.fit_line(files.a, files.k, weights=1 / files.b.compute().var()).chi2
    x, y, b = (files[name].to_dask_array(lengths=True) for name in "akb")
    for weights in (1 / files.b.var(), 1 / b.var(ddof=1)):
        assert ff.dask.fit_line(files.a, files.k, weights=weights).chi2 == approx(expected)
        assert ff.dask.fit_line(x, y, weights=weights).chi2 == approx(expected)


def test_bad_input():
    x = da.arange(10.0, chunks=4)
    with pytest.raises(ValueError, match="in chunk 1: y holds NaN at index 1"):
        ff.dask.fit_line(x, da.where(x == 5, np.nan, x))
    with pytest.raises(ValueError, match="first axis"):
        ff.dask.fit_line(x, x[1:])
    with pytest.raises(ff.DegenerateError, match="collinear"):
        ff.dask.fit_circle(x, x)
    failing = x.map_blocks(lambda block: 1 / 0, dtype=float, meta=np.empty(0))
    with pytest.raises(ValueError, match="method must be"):
        ff.dask.fit_circle(failing, x, method="best")


@pytest.fixture(scope="module")
def client():
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "scheduler_kwargs": no_dashboard}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as own,
        Client(own, set_as_default=False) as connected,
    ):
        yield connected


def made_on_workers(marker=None):
    """Return 24 chunks of points. The first worker to reach the 13th dies, if there is a marker."""

    def make(index):
        if marker and index == 12 and not os.path.exists(marker):
            with open(marker, "w") as file:
                file.write("lost")
            os._exit(1)
        rng = np.random.default_rng(index)
        angle = rng.uniform(index / 10, (index + 1) / 10, 20_000)
        return np.column_stack([np.cos(angle), np.sin(angle)]) + rng.normal(9, 0.01, (20_000, 2))

    chunks = [da.from_delayed(dask.delayed(make)(i), (20_000, 2), float) for i in range(24)]
    return da.concatenate(chunks)


@pytest.mark.parametrize(("name", "options"), CALLS[:4:2])
def test_cluster_moves_sums_and_not_points(client, name, options):
    points = made_on_workers()
    expected = getattr(ff, name)(points.compute(scheduler="sync"), **options)
    with client.as_current(), dask.config.set(scheduler=client), get_task_stream(client) as stream:
        assert_same(getattr(ff.dask, name)(points, **options), expected)
    assert len({task["worker"] for task in stream.data}) == 2
    assert max(task["nbytes"] for task in stream.data) < 10_000


def test_cluster_survives_a_lost_worker(client, tmp_path):
    expected = ff.fit_circle(made_on_workers().compute(scheduler="sync"))
    with dask.config.set(scheduler=client):
        assert_same(ff.dask.fit_circle(made_on_workers(tmp_path / "marker")), expected)
    assert (tmp_path / "marker").read_text() == "lost"


def test_planes_from_arrays_and_frames(rng):
    points = solids.plane(rng, 1000, 0.01)[0]
    frame = dd.from_pandas(pd.DataFrame(points, columns=["east", "north", "up"]), npartitions=4)
    for lazy in (da.from_array(points, (300, 1)), frame):
        assert fastfit.dask.fit_plane(lazy).to_dict() == approx(ff.fit_plane(points).to_dict())
        assert fastfit.dask.fit_line(lazy).to_dict() == approx(ff.fit_line(points).to_dict())
