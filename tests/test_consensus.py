"""The consensus loop, driven through the descriptor of a mock shape."""

import numpy as np
import outside
import pytest
from harness import ROOT
from pytest import approx

import fastfit as ff


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    pytest.importorskip("Cython")
    if not ff.__file__.startswith(str(ROOT)):
        pytest.skip("needs the core's .pxd files, which only a checkout has")
    mock = outside.build(tmp_path_factory.mktemp("mock"), name="mock_shape")

    def fit(rng, share, **options):
        x, y = rng.uniform(0, 100, (2, 200))
        y[: round(200 * share)] = rng.normal(40, 0.2, round(200 * share))
        inliers = np.zeros(200, bool)
        level, drawn = mock.fit(x, y, inliers.view(np.uint8), **options)
        assert level == approx(y[inliers].mean())
        return level, drawn

    return fit


@pytest.mark.parametrize("threshold", [0, 0.6])
def test_it_finds_a_shape_that_it_has_never_seen(fit, rng, threshold):
    levels = [fit(rng, 0.2, threshold=threshold)[0] for _ in range(50)]
    assert levels == approx([40] * 50, abs=0.2)


def test_it_draws_as_many_samples_as_the_inliers_call_for(fit, rng):
    assert fit(rng, 0.9, threshold=0.6)[1] <= 12
    assert 54 <= fit(rng, 0.2, threshold=0.6)[1] <= 150  # log(0.001) / log(1 - 0.6 * 0.2) is 54


def test_a_fixed_number_is_drawn_and_then_replayed_for_the_votes(fit, rng):
    assert fit(rng, 0.9, threshold=0.6, samples=1000)[1] == 2000


def test_it_ends_with_the_plain_fit_if_no_sample_fixes_a_model(fit, rng):
    assert 0 < fit(rng, 0.9, threshold=50, refuse=True)[1] < 10_000
