import copy
import pickle

import clouds
import numpy as np
import pytest
from pytest import approx

import fastfit as ff


@pytest.fixture(params=[ff.fit_line, ff.trim_line, ff.fit_circle, ff.vote_circle])
def result(request, rng):
    return request.param(clouds.circle_scene(rng, 60, 0.2, degrees=90)[0])


def test_results_are_immutable(result):
    with pytest.raises(AttributeError):
        result.rms = 0
    with pytest.raises(TypeError):
        iter(result)
    with pytest.raises(TypeError, match="comes from a fit"):
        type(result)()
    before = result.covariance.copy()
    result.covariance[:] = 0
    assert np.array_equal(result.covariance, before)


def test_pickles_and_copies_are_equal(result):
    for twin in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert twin == result
        assert hash(twin) == hash(result)
        assert twin.inliers is None or not twin.inliers.flags.writeable
    assert result != ff.fit_line([0, 1], [0, 1])


def test_a_later_format_is_refused(result):
    restore, (version, *state) = result.__reduce__()
    with pytest.raises(ValueError, match="upgrade"):
        restore(version + 1, *state)


def test_repr_is_short_and_names_the_method(result):
    assert result.method in repr(result)
    assert len(repr(result)) < 100


def test_result_does_not_refer_to_its_input(rng):
    x, y = clouds.noisy_line(rng, 50)
    line, twin = ff.trim_line(x, y), ff.trim_line(x, y)
    x[:] = y[:] = 0
    assert line == twin


def test_residuals_and_predictions():
    x, y = np.array([0.0, 1, 2]), np.array([1.0, 3, 5])
    ols, orthogonal = ff.fit_line(x, y, method="ols"), ff.fit_line(x, y, method="orthogonal")
    assert ols.residuals([0, 1], [2, 0]) == approx([1, -3])
    assert orthogonal.residuals([[0, 2], [1, 0]]) == approx(np.array([1, -3]) / np.sqrt(5))
    assert ols.residuals(x[:, None], y).shape == (3, 3)
    assert orthogonal.predict(10) == approx(21)
    assert ols.predict(np.float32([[1, 2]])).tolist() == [[3, 5]]
    assert np.isnan(ols.residuals(np.ma.masked_equal(x, 1), y)).tolist() == [False, True, False]
    vertical = ff.fit_line([2, 2], [0, 1], method="orthogonal")
    assert vertical.residuals(0, 7) == 2  # the normal points left
    with pytest.raises(ff.DegenerateError, match="vertical"):
        vertical.predict(2)
    assert ff.circle_through((5, 0), (0, 5), (-5, 0)).residuals([6, 0], [8, 1]) == approx([5, -4])


def test_plain_fits_test_no_point(rng):
    line = ff.fit_line(*clouds.noisy_line(rng, 9))
    assert (line.inliers, line.threshold, line.significant) == (None, None, None)


def test_two_arrays_are_y_against_x_and_one_is_a_shape(rng):
    x = rng.normal(200, 14, 340)
    y = 50 * x + rng.normal(0, 400, 340)
    points = np.column_stack([x, y])
    assert ff.fit_line(x, y).slope == approx(np.polyfit(x, y, 1)[0])
    assert ff.fit_line(points) == ff.fit_line(x, y, method="orthogonal")
    assert (ff.fit_lines(x, [y]).method, ff.fit_lines([points]).method) == ("ols", "orthogonal")
    assert ff.fit_line(x, y, sigma_x=1, sigma_y=1).method == "deming"
    with pytest.raises(ff.DegenerateError, match='method="orthogonal"'):
        ff.fit_line([2, 2, 2], [0, 1, 5])
    with pytest.raises(TypeError, match="needs a method"):
        ff.Moments().update(x, y).line()


@pytest.mark.parametrize("name", ["line", "circle", "ellipse"])
def test_one_result_and_a_row_of_many_give_the_same_numbers(rng, name):
    points = clouds.circle_scene(rng, 60, degrees=200)[0]
    one, many = getattr(ff, f"fit_{name}")(points), getattr(ff, f"fit_{name}s")([points] * 7)
    columns = many.to_dict()
    assert columns.pop("status").tolist() == [0] * 7
    assert one.to_dict() == {name: values[3] for name, values in columns.items()}
    assert {type(value) for value in one.to_dict().values()} == {int, float}
    for name, interval in many.confidence_interval(0.9).items():
        assert one.confidence_interval(0.9)[name] == approx(interval[3], rel=1e-15)


def test_a_set_prints_its_first_rows():
    lines = ff.fit_lines(
        [0, 1, 0, 1] + [0, 1] * 5, np.arange(14.0), groups=np.repeat([*"abcdefg"], 2)
    )
    rows = repr(lines).splitlines()
    assert rows[:2] == ["Lines(7, method='ols')", "  a: slope=1, intercept=0, rms=0, n=2"]
    assert rows[6:] == ["  and 2 more"]
