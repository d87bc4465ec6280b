"""Rendered edges whose place is known exactly, blurred as by a lens. Each is coverage, 0 to 1."""

import numpy as np
from scipy import ndimage
from scipy.special import ndtr
from scipy.stats import ncx2

PIXEL_VARIANCE = 1 / 12
FINE = 4  # samples along a pixel's side


def _pixels(shape, cover):
    """Average a smooth function of (x, y) over each pixel, by Gauss's rule."""
    y, x = np.indices(shape)
    nodes = np.array([-1, 1]) * PIXEL_VARIANCE**0.5
    return np.mean([cover(x + dx, y + dy) for dx in nodes for dy in nodes], axis=0)


def disc(shape, center, radius, blur=0.8):
    distances = np.linspace(max(radius - 7 * blur, 0), radius + 7 * blur, 400)
    inside = ncx2.cdf((radius / blur) ** 2, 2, (distances / blur) ** 2)
    return _pixels(
        shape, lambda x, y: np.interp(np.hypot(x - center[0], y - center[1]), distances, inside)
    )


def right_of(shape, point, angle, shift=0, blur=0.8):
    """Cover what is over `shift` to the right of a line, as the image is shown."""
    cos, sin = np.cos(angle), np.sin(angle)
    return _pixels(
        shape, lambda x, y: ndtr(((y - point[1]) * cos - (x - point[0]) * sin - shift) / blur)
    )


def bar(shape, point, angle, width, blur=0.8):
    sides = [right_of(shape, point, angle, shift, blur) for shift in (-width / 2, width / 2)]
    return sides[0] - sides[1]


def region(shape, depth, blur=0.8):
    """Cover where a function of (x, y), the distance inward near the edge, is positive."""
    y, x = (np.indices(np.multiply(shape, FINE)) + 0.5) / FINE - 0.5
    fine = ndimage.gaussian_filter(np.clip(0.5 + FINE * depth(x, y), 0, 1), blur * FINE)
    return fine.reshape(shape[0], FINE, shape[1], FINE).mean(axis=(1, 3))


def oval(shape, center, axes, angle, blur=0.8):
    def depth(x, y):
        place = (x - center[0] + 1j * (y - center[1])) * np.exp(-1j * angle)
        u, v = place.real / axes[0], place.imag / axes[1]
        size = np.hypot(u, v)
        return (1 - size) * size / np.hypot(u / axes[0], v / axes[1])

    return region(shape, depth, blur)


def exposed(cover, rng, contrast=100, noise=2):
    """Return the 8-bit image of a coverage."""
    grey = 70 + contrast * cover + rng.normal(0, noise, cover.shape)
    return np.clip(np.rint(grey), 0, 255).astype(np.uint8)


def eye(rng, radius=100):
    """Return an iris with a soft, faint rim, between lids and under lashes; and its centre."""
    shape, center = (280, 320), np.array([160, 140]) + rng.uniform(-1, 1, 2)
    y, x = np.indices(shape) - center[::-1, None, None]
    image = 190 - 35 * disc(shape, center, radius, blur=4)
    upper, lower = rng.uniform(0.5, 0.75) * radius, rng.uniform(0.75, 1) * radius
    sag = x**2 / (5 * radius)
    skin = 205 + 50 * ndimage.gaussian_filter(rng.normal(size=shape), 2.5)
    image = np.where((y < sag - upper) | (y > lower - sag), skin, image)
    lashes = ndimage.gaussian_filter(rng.normal(size=shape), (6, 1))
    image -= 70 * (lashes > lashes.std()) * (abs(y - sag + upper + 10) < 25)
    return ndimage.gaussian_filter(image, 0.8) + rng.normal(0, 2, shape), center


def _segment(rng, middle, angle, length):
    """Return nominal ends that are up to 2 pixels off a line."""
    along = length / 2 * np.array([np.cos(angle), np.sin(angle)])
    return middle - along + rng.uniform(-2, 2, 2), middle + along + rng.uniform(-2, 2, 2)


def _angle(rng):
    """One in three runs along an axis or a diagonal, where the pixels' pattern cannot cancel."""
    return rng.uniform(0, 2 * np.pi) if rng.random() < 2 / 3 else rng.integers(8) * np.pi / 4


# A trial measures one random shape from a nominal that is up to 2 pixels off. It returns the
# errors, and the standard errors that were claimed for them.
def circle_trial(ff, rng, radius, blur=0.8, **exposure):
    side = 2 * int(radius + 5 * blur) + 30
    center = side / 2 + rng.uniform(-1, 1, 2)
    image = exposed(disc((side, side), center, radius, blur), rng, **exposure)
    off = min(2, radius / 5)
    fit = ff.measure_circle(
        image, center + rng.uniform(-off, off, 2) / 2**0.5, radius + rng.uniform(-off, off)
    )
    return [*(fit.center - center), fit.radius - radius], [*fit.center_stderr, fit.radius_stderr]


def ellipse_trial(ff, rng, axes, blur=0.8, **exposure):
    side = 2 * int(axes[0]) + 30
    center, angle = side / 2 + rng.uniform(-1, 1, 2), _angle(rng)
    image = exposed(oval((side, side), center, axes, angle, blur), rng, **exposure)
    off = rng.uniform(-1, 1, 5)
    fit = ff.measure_ellipse(image, center + off[:2], axes + off[2:4], angle + off[4] / axes[0])
    return [*(fit.center - center), *(fit.axes - axes)], [*fit.center_stderr, *fit.axes_stderr]


def line_trial(ff, rng, length, blur=0.8, **exposure):
    side = length + 40
    middle, angle = side / 2 + rng.uniform(-1, 1, 2), _angle(rng)
    image = exposed(right_of((side, side), middle, angle, 0, blur), rng, **exposure)
    fit = ff.measure_line(image, *_segment(rng, middle, angle, length))
    errors = (fit.endpoints - middle) @ [-np.sin(angle), np.cos(angle)]
    # The middle's variance is a third of what the angle's adds at the ends.
    return errors, [fit.angle_stderr * length / 2 * (4 / 3) ** 0.5] * 2


def width_trial(ff, rng, width, length=100, blur=0.8, **exposure):
    side = length + 50
    middle, angle = side / 2 + rng.uniform(-1, 1, 2), _angle(rng)
    image = exposed(bar((side, side), middle, angle, width, blur), rng, **exposure)
    fit = ff.measure_width(image, *_segment(rng, middle, angle, length))
    return [fit.width - width], [fit.width_stderr]
