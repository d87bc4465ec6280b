import clouds
import numpy as np
import pytest
import twins
from pytest import approx
from test_line import X, Y

import fastfit as ff


def test_worked_example():
    line = ff.trim_line(X, Y)
    assert (line.slope, line.intercept) == approx((1.42165899, -2.26036866), abs=1e-8)
    assert np.flatnonzero(~line.inliers).tolist() == [4]


@pytest.mark.parametrize("method", ["ols", "orthogonal"])
@pytest.mark.parametrize("rounds", [1, 3, None])
@pytest.mark.parametrize("n", [41, 1500])
def test_matches_the_twin(rng, method, rounds, n):
    x, y = clouds.noisy_line(rng, n)
    y[::9] += 12
    line = ff.trim_line(x, y, factor=2.2, rounds=rounds, method=method)
    slope, intercept, inliers = twins.trim_line(x, y, 2.2, rounds, method)
    assert np.array_equal(line.inliers, inliers)
    assert (line.slope, line.intercept, line.n) == approx((slope, intercept, inliers.sum()))


def test_documented_cost_on_clean_data(rng):
    sets = [clouds.noisy_line(rng, 1000) for _ in range(100)]
    assert np.mean([ff.trim_line(*xy).n for xy in sets]) == approx(890, abs=5)
    assert np.mean([ff.trim_line(*xy, rounds=None).n for xy in sets]) == approx(330, abs=30)


@pytest.mark.parametrize("method", ["ols", "orthogonal"])
@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize(("slope", "offset"), [(0, 0), (0.1, 0), (-1e3 / 7, 5), (np.pi, 1e4)])
def test_rounding_noise_rejects_nothing(method, dtype, slope, offset):
    x = offset + np.linspace(-1, 9, 2000) ** 3
    line = ff.trim_line(x.astype(dtype), (slope * x).astype(dtype), rounds=None, method=method)
    assert line.inliers.all()
    assert line.threshold > 0


def test_vertical_line():
    x = np.where(np.arange(20) == 9, 5.0, 1.0)
    line = ff.trim_line(x, np.arange(20), method="orthogonal")
    assert (line.slope, line.point[0], line.n) == (np.inf, 1, 19)
