"""Masks, missing values, large integers and units, in the containers of other libraries."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pytest import approx, importorskip

import fastfit as ff
from fastfit._core.data.conversion import real_values

X = np.arange(8.0)
Y = 2 * X + 1
MASKED = np.ma.masked_equal(np.where(X == 3, -9999, Y), -9999)
ROW, COLUMN = np.indices((80, 120))
DISC = np.clip(20.5 - np.hypot(COLUMN - 40.3, ROW - 30.6), 0, 1)
BIG = 5853498713190525696


class Variable:
    """As netCDF's: reading it gives a masked array, and its `mask` is a switch."""

    mask = True

    def __init__(self, values):
        self.values, self.reads = values, 0

    def __array__(self, dtype=None, copy=None):
        self.reads += 1
        return self.values


class Frame:
    """As a CCD's frame may be: plain values, beside a mask."""

    def __init__(self, values):
        self.values, self.mask = values.data, values.mask

    def __array__(self, dtype=None, copy=None):
        return self.values


def lazy(values):
    return importorskip("dask.array").from_array(values, asarray=False)


@pytest.mark.parametrize("wrap", [Variable, Frame, list, lazy])
def test_masks_are_kept(wrap):
    assert ff.fit_line(X, wrap(MASKED)).slope == approx(2)
    assert ff.fit_line(wrap(np.ma.column_stack([X, MASKED]))).slope == approx(2)
    assert ff.fit_polynomial(X, Y, 1, weights=wrap(MASKED)).n == 7
    for x in (X, [X, X]):
        assert ff.fit_lines(x, [Y, wrap(MASKED)]).n.tolist() == [8, 7]
    assert ff.fit_lines([X[:3], X], [Y[:3], wrap(MASKED)]).n.tolist() == [3, 7]
    image = np.ma.masked_equal(np.where(COLUMN >= 90, -9999, DISC), -9999)
    assert ff.detect_circles(wrap(image)).radius == approx([20], abs=0.1)


def test_a_variable_is_read_once():
    ff.fit_line(X, y := Variable(MASKED))
    assert y.reads == 1


def test_ccddata_keeps_its_mask():
    pixels = np.where(COLUMN >= 90, -9999, DISC)
    image = importorskip("astropy.nddata").CCDData(pixels, unit="adu", mask=COLUMN >= 90)
    assert ff.detect_circles(image).radius == approx([20], abs=0.1)


def test_a_list_that_holds_itself_is_refused():
    (endless := []).append(endless)
    with pytest.raises(ValueError, match="regular shape"):
        ff.fit_line(endless)


@pytest.mark.parametrize("dtype", ["Float64", "Int64", "float64[pyarrow]", "object"])
def test_na_obeys_nan_policy(dtype):
    if "arrow" in dtype:
        importorskip("pyarrow")
    frame = pd.DataFrame({"x": X, "y": Y}).astype(dtype)
    frame.loc[3, "y"] = pd.NA
    for points in ([frame], [frame.x, frame.y], [X, frame.y.tolist()]):
        assert ff.fit_line(*points, nan_policy="omit").n == 7
        with pytest.raises(ValueError, match="y holds NaN at index 3"):
            ff.fit_line(*points)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([BIG + 1, 2], np.int64),
        ([2 * BIG + 1, 2], np.uint64),
        (pd.Series([BIG + 1, 2], dtype="Int64"), np.int64),
        (pd.Series([BIG + 1, 2], dtype=object), np.int64),
        (pd.Series([BIG + 1, None], dtype="Int64"), np.longdouble),
        ([BIG + 1, None], np.longdouble),
        ([(BIG + 1, 0.5)], np.longdouble),
        (pd.DataFrame({"t": [BIG + 1], "y": [0.5]}), np.longdouble),
        (pd.DataFrame({"t": [BIG + 1], "y": [0.5]}).convert_dtypes(), np.longdouble),
    ],
)
def test_large_integers_are_not_rounded(values, dtype):
    array = real_values(values, "x")[0]
    assert array.dtype == dtype
    if dtype != np.longdouble or np.finfo(dtype).nmant >= 63:
        assert int(array.flat[0]) % BIG == 1


def with_gaps(first, second, gap):
    return [gap, first, first, first, gap, second, second, second]


def nan_strings(labels):
    if not hasattr(np.dtypes, "StringDType"):
        pytest.skip("needs NumPy 2")
    return np.array(labels, np.dtypes.StringDType(na_object=np.nan))


@pytest.mark.parametrize(
    ("keys", "gap", "wrap"),
    [
        ([1.5, 2.5], np.nan, np.array),
        (["a", "b"], np.nan, nan_strings),
        (["a", "b"], np.nan, list),
        (["a", "b"], None, list),
        (["a", "b"], None, pd.Series),
        (["a", "b"], pd.NA, lambda labels: pd.Series(labels, dtype="string")),
        ([BIG, BIG + 1], np.nan, list),
        ([BIG, BIG + 1], None, lambda labels: pd.Series(labels, dtype="Int64")),
        ([BIG, BIG + 1], None, lambda labels: pd.Series(labels, dtype="Int64").astype("category")),
        ([BIG, BIG + 1], None, lambda labels: importorskip("pyarrow").array(labels)),
        (list(np.arange(2).astype("M8[D]")), np.datetime64("NaT", "D"), np.array),
    ],
)
@pytest.mark.parametrize("order", [slice(None), [0, 5, 1, 6, 4, 2, 7, 3]])
def test_a_missing_label_obeys_nan_policy(keys, gap, wrap, order):
    places = np.arange(8)[order]
    groups = wrap([with_gaps(*keys, gap)[i] for i in places])
    y = np.array([99, 1, 2, 3, 99, 10, 12, 14])[order]
    lines = ff.fit_lines(X[order], y, groups=groups, nan_policy="omit")
    assert (list(lines.keys), lines.n.tolist()) == (keys, [3, 3])
    assert lines.slope == approx([1, 2])
    with pytest.raises(ValueError, match="missing label at index 0"):
        ff.fit_lines(X[order], y, groups=groups)


def test_masked_labels_are_left_out():
    groups = np.ma.masked_invalid([1, 1, 1, 1, np.nan, 2, 2, 2])
    lines = ff.fit_lines(X, MASKED, groups=groups, robust=True)
    assert lines.inliers.tolist() == [True] * 3 + [False] * 2 + [True] * 3


@pytest.fixture(scope="module", params=["astropy.units", "pint", "unyt"])
def quantity(request):
    library = importorskip(request.param)
    return library.unyt_array if request.param == "unyt" else library.Quantity


def test_units_that_agree_or_cannot_be_confused(quantity):
    x, y, sigma = quantity(X, "s"), quantity(Y, "m"), quantity(1 + X, "m")
    assert ff.fit_line(x, y, sigma_y=sigma) == ff.fit_line(X, Y, sigma_y=1 + X)
    assert ff.fit_line(x, y, weights=sigma**-2) == ff.fit_line(X, Y, weights=(1 + X) ** -2)
    assert ff.fit_circle(y, quantity(X**2, "m")) == ff.fit_circle(Y, X**2)
    assert ff.fit_lines(x, [y, y]).slope == approx([2, 2])


def test_mixed_units_are_refused(quantity):
    m, cm = quantity(X, "m"), quantity(1 + X**2, "cm")
    for call in (
        lambda: ff.fit_circle(m, cm),
        lambda: ff.find_lines(m, cm),
        lambda: ff.Moments().update(m, cm),
        lambda: ff.fit_line(m, m, sigma_y=cm),
        lambda: ff.fit_line(m, m, weights=cm**-2),
        lambda: ff.fit_line([m[0], cm[1]], [0, 1]),
        lambda: ff.fit_lines(m, m, sigma_x=cm, sigma_y=m),
        lambda: ff.fit_lines(X, [m, cm]),
        lambda: ff.fit_lines([m[:3], cm], [X[:3], X]),
    ):
        with pytest.raises(ValueError, match="results carry no unit"):
            call()
    for option in ({"robust": True, "threshold": cm[0]}, {"radius": cm[0]}):
        with pytest.raises(TypeError, match="plain number"):
            ff.fit_circle(cm, cm[::-1], **option)


@pytest.mark.parametrize("mode", ["P", "LA", "CMYK", "HSV", "YCbCr"])
def test_pillow_images_are_read_as_they_look(rng, mode):
    grey = Image.fromarray((255 * DISC).astype(np.uint8))
    image = grey.convert("RGB").convert(mode)
    if mode == "P":
        image = grey.convert("RGB").quantize().remap_palette(rng.permutation(256).tolist())
    assert np.array_equal(real_values(image, "image")[0][..., :3], image.convert("RGB"))
    assert ff.detect_circles(image).radius == approx([20], abs=0.1)
