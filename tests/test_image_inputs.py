"""Both detectors on every kind of array, on bad ones, on threads, and short of time or memory."""

import _thread
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from pictures import disc, dotted, photograph, ring, textured
from pytest import approx

import fastfit as ff
from fastfit._kernels.dispatch import KERNEL_SETS

TRUTH = np.array([[40.3, 30.6, 17]])
COVER = disc((64, 77), *TRUTH[0])
GREY = photograph(COVER)


@pytest.fixture(params=["edges", "svr"])
def detect(request):
    return ff.detect_circles if request.param == "edges" else ff.SVRCircleDetector().detect


def unaligned(image):
    copy = np.zeros(image.nbytes + 1, np.uint8)[1:].view(image.dtype).reshape(image.shape)
    copy[...] = image
    return copy


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda image: image.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "reversed": lambda image: image[::-1, ::-1].copy()[::-1, ::-1],
    "swapped": lambda image: image.astype(image.dtype.newbyteorder()),
    "unaligned": unaligned,
    "rgb": lambda image: np.dstack([image] * 3),
    "rgba": lambda image: np.dstack([image] * 3 + [image[::-1]]),
    "planar": lambda image: np.moveaxis(np.stack([image] * 3), 0, 2),
    "broadcast": lambda image: np.broadcast_to(image[..., None], (*image.shape, 3)),
    "one channel": lambda image: image[..., None],
    "list": lambda image: image.tolist(),
}


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "i4", "u8", "f2", "f4", "f8", "g"])
def test_every_type_and_layout(detect, dtype):
    expected = np.asarray(detect(GREY))
    assert expected == approx(TRUTH, abs=0.02)
    for name, layout in LAYOUTS.items():
        assert np.asarray(detect(layout(GREY.astype(dtype)))) == approx(expected, abs=1e-3), name


@pytest.mark.parametrize(
    "image",
    [
        COVER > 0.5,
        COVER * 1e-310,
        COVER * 1e-200,
        (2 * COVER - 1) * 1.7e308,
        COVER + 1e9,
        -COVER,
        np.float32(COVER * 1e-42),
        np.float32((2 * COVER - 1) * 3e38),
        np.where(np.indices(COVER.shape).sum(axis=0) == 3, 1e300, COVER),
    ],
)
def test_any_range(detect, image):
    assert np.asarray(detect(image)) == approx(TRUTH, abs=0.06)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("ground", [COVER, 0 * COVER, np.dstack([COVER] * 3).astype("f4")])
def test_bad_pixel_is_named(detect, ground, bad):
    image = ground.copy()
    image[5, 76] = bad
    with pytest.raises(ValueError, match="row 5, column 76"):
        detect(image)


@pytest.mark.parametrize(
    ("image", "kind", "message"),
    [
        (np.zeros((0, 5)), ValueError, "empty"),
        (np.zeros(9), ValueError, "must have shape"),
        (np.zeros((3, 20, 20)), ValueError, "must have shape"),
        (np.zeros((9, 9), complex), TypeError, "complex"),
        ("coins.png", TypeError, "read it first"),
        (None, TypeError, "not None"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), ValueError, "the limit is 268,435,456"),
    ],
)
def test_bad_images(detect, image, kind, message):
    with pytest.raises(kind, match=message):
        detect(image)


def test_transposing_and_flipping_move_the_answer(detect):
    x, y, r = np.asarray(detect(GREY))[0]
    assert np.asarray(detect(GREY.T))[0] == approx((y, x, r), abs=0.01)
    assert np.asarray(detect(GREY[:, ::-1]))[0] == approx((76 - x, y, r), abs=0.01)


@st.composite
def odd_images(draw):
    """Arbitrary values, or a ring anywhere with arbitrary values strewn on it."""
    shape = draw(st.tuples(st.integers(1, 70), st.integers(1, 70)))
    dtype = np.dtype(draw(st.sampled_from(["?", "u1", "u2", ">i4", "i8", "f2", "f4", "f8", ">f8"])))
    finite = {"allow_nan": False, "allow_infinity": False} if dtype.kind == "f" else None
    image = draw(
        arrays.arrays(dtype, shape + draw(st.sampled_from([(), (3,), (4,)])), elements=finite)
    )
    if draw(st.booleans()):
        x, y, r, width = (draw(st.floats(*span)) for span in ((-9, 80), (-9, 80), (1, 40), (1, 40)))
        drawn = (100 * ring(shape, x, y, r, min(width, 2 * r))).T
        image = np.where(image.flat[0] == image.T, drawn.astype(dtype), image.T).astype(dtype).T
    if draw(st.booleans()):  # large enough for several tiles, and for the pre-test of colour
        image = np.tile(image.T, (draw(st.integers(1, 7)), draw(st.integers(1, 7)))).T
    return image[:: draw(st.sampled_from([1, -1])), :: draw(st.sampled_from([1, -1, 2]))]


def check_sound(circles):
    assert np.all(circles.radius > 0)
    assert np.all((circles.coverage > 0) & (circles.coverage <= 1))
    for values in circles.center, circles.covariance, circles.rms, circles.score:
        assert np.isfinite(values).all()


@given(
    odd_images(),
    st.none() | st.tuples(st.floats(0, 9), st.floats(9, 1e308)),
    st.sampled_from(["edges", "centerline"]),
    st.none() | st.floats(0, 1),
)
def test_detect_circles_on_anything(image, radius, rings, shown):
    mask = None if shown is None else np.random.default_rng(0).random(image.shape[:2]) < shown**0.1
    circles = ff.detect_circles(image, radius=radius, rings=rings, mask=mask)
    check_sound(circles)
    assert radius is None or np.all((radius[0] <= circles.radius) & (circles.radius <= radius[1]))


@given(odd_images(), st.sampled_from(["edges", "centerline"]), st.none() | st.floats(0, 20))
def test_detect_ellipses_on_anything(image, rings, min_score):
    ellipses = ff.detect_ellipses(image, rings=rings, min_score=min_score)
    assert np.all(ellipses.axes > 0)
    assert np.isfinite(np.asarray(ellipses)).all()
    assert np.all(ellipses.score >= (min_score or 0))


KERNEL_ANSWER = """
import numpy as np, fastfit as ff
print(*np.asarray(ff.detect_ellipses(np.load("image.npy")))[:, :4].ravel())
"""


def test_the_width_of_the_vectors_changes_only_the_rounding(tmp_path, large):
    np.save(tmp_path / "image.npy", large[:420, :620])
    answers = [
        subprocess.check_output(
            [sys.executable, "-c", KERNEL_ANSWER],
            cwd=tmp_path,
            env={**os.environ, "FASTFIT_KERNELS": name},
        ).split()
        for name in KERNEL_SETS
    ]
    assert len(answers[0]) >= 4 * 6
    for answer in answers:
        assert np.float64(answer) == approx(np.float64(answers[0]), abs=1e-3)


@given(odd_images(), st.floats(1e-300, 3), st.floats(1e-300, 2), st.floats(0, 0.99))
def test_svr_on_anything(image, bound, sigma, epsilon):
    circles = ff.SVRCircleDetector("rbf", bound, sigma, epsilon).detect(image)
    check_sound(circles)
    assert len(circles) <= 1


@pytest.fixture(scope="module")
def large():
    return textured((1100, 1300), np.random.default_rng(0))


def test_same_bits_on_any_number_of_threads(detect, large):
    answers = []
    for workers in 1, 2, 5:
        with ff.set_workers(workers):
            answers.append(
                {name: column.tobytes() for name, column in detect(large).to_dict().items()}
            )
    assert answers[0]["radius"]
    assert answers[0] == answers[1] == answers[2]


def test_memory_is_under_twenty_bytes_a_pixel(large):
    image = np.dstack([large, large[::-1], large[:, ::-1]])
    tracemalloc.start()
    ff.detect_circles(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 5 < peak / large.size < 12


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_a_long_call(workers, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's: none
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    image = np.broadcast_to(dotted(300, 300, pitch=16, r=4)[..., None], (4800, 4800, 3))
    detect, finished = ff.detect_circles, []
    timer = threading.Timer(0.05, _thread.interrupt_main)
    with ff.set_workers(workers), pytest.raises(KeyboardInterrupt):
        timer.start()
        finished.extend(map(detect, [image]))  # appends before Python can notice the signal itself
    timer.join()
    assert not finished


SHORT_OF_MEMORY = """
import resource, numpy as np, fastfit as ff
y, x = np.indices((16, 16))
image = np.tile(np.uint8(200 * np.clip(4.5 - np.hypot(x - 7.3, y - 7.6), 0, 1)), (60, 60))
ff.detect_circles(image[:32, :32])
ff.set_workers(1)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for spare in range(0, 30 << 20, 1 << 19):
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, -1))
    try:
        print(len(ff.detect_circles(image)))
        break
    except MemoryError:
        print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space, as Linux can")
def test_running_out_of_memory_raises(tmp_path):
    if "asan" in Path("/proc/self/maps").read_text():
        pytest.skip("AddressSanitizer cannot run under a cap")
    done = subprocess.run(
        [sys.executable, "-c", SHORT_OF_MEMORY], cwd=tmp_path, capture_output=True, text=True
    )
    *refusals, count = done.stdout.split()
    assert (set(refusals), count) == ({"refused"}, "3600"), done.stderr
