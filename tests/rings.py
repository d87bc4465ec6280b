"""Seeded images of one circle in five kinds of noise, with exact ground truth.

Pixel centres lie at integer coordinates; x is the column and y the row.
The radius of a hollow ring is that of its centre line.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Floats = NDArray[np.float64]
FAMILIES = ("disc", "thin", "speckle", "broken", "faint")


class Sample(NamedTuple):
    """An 8-bit image, the circle in it, and whether that is darker than its ground."""

    image: NDArray[np.uint8]
    x: float
    y: float
    r: float
    dark: bool


def disc_coverage(shape: tuple[int, int], x: float, y: float, r: float) -> Floats:
    """Return the share of each pixel's area inside a disc (16 x 16 samples on the rim)."""
    rows, cols = np.indices(shape)
    distance = np.hypot(cols - x, rows - y)
    cover = (distance < r).astype(np.float64)
    rim = np.abs(distance - r) < 0.75
    offsets = (np.arange(16) - 7.5) / 16
    dx = (cols[rim] - x)[:, None, None] + offsets
    dy = (rows[rim] - y)[:, None, None] + offsets[:, None]
    cover[rim] = (dx**2 + dy**2 < r**2).mean(axis=(1, 2))
    return cover


def _clutter(shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    """Return the coverage of six straight strokes and six irregular blobs."""
    rows, cols = np.indices(shape)
    cover = np.zeros(shape)
    for _ in range(6):
        dx, dy = cols - rng.uniform(0, shape[1]), rows - rng.uniform(0, shape[0])
        angle = rng.uniform(0, np.pi)
        along = np.abs(dx * np.cos(angle) + dy * np.sin(angle)) - rng.uniform(15, 45)
        across = np.abs(dy * np.cos(angle) - dx * np.sin(angle)) - rng.uniform(0.75, 2)
        cover = np.maximum(cover, np.clip(0.5 - np.maximum(along, across), 0, 1))
    rough = ndimage.gaussian_filter(rng.normal(size=shape), 3)
    rough *= 1.5 / rough.std()
    for _ in range(6):
        dx, dy = cols - rng.uniform(0, shape[1]), rows - rng.uniform(0, shape[0])
        cover = np.maximum(cover, np.clip(rng.uniform(3, 8) + rough - np.hypot(dx, dy), 0, 1))
    return cover


def make(family: str, seed: int, shape: tuple[int, int] = (240, 300)) -> Sample:
    """Draw one image of a family: dark on light for even seeds, light on dark for odd."""
    if family not in FAMILIES:
        raise ValueError(f"family must be one of {FAMILIES}, not {family!r}")
    if min(shape) < 200:
        raise ValueError(f"both sides must be at least 200 pixels, not {shape}")
    rng = np.random.default_rng([FAMILIES.index(family), seed])
    r = rng.uniform(20, 90)
    y, x = (rng.uniform(r + 8, side - r - 9) for side in shape)
    rows, cols = np.indices(shape)

    def ring(width: float) -> Floats:
        outer = disc_coverage(shape, x, y, r + width / 2)
        return outer - disc_coverage(shape, x, y, r - width / 2)

    if family == "disc":
        grey = 220 - 185 * disc_coverage(shape, x, y, r) + rng.normal(0, 3, shape)
    elif family == "thin":
        grey = 220 - 185 * ring(rng.uniform(1.5, 3)) + rng.normal(0, 8, shape)
        grey[rng.random(shape) < 0.005] = 35
    elif family == "speckle":  # 50-70% of the band inked, then 20-30% salt and pepper
        grey = 255 - 255 * ring(rng.uniform(6, 12)) * (rng.random(shape) < rng.uniform(0.5, 0.7))
        hit = rng.random(shape) < rng.uniform(0.2, 0.3)
        grey[hit] = 255 * rng.integers(0, 2, hit.sum())
    elif family == "broken":  # 40-50% missing, in two to five gaps
        gaps, missing = rng.integers(2, 6), rng.uniform(0.4, 0.5)
        lengths = rng.dirichlet(np.full(gaps, 4.0), 2) * [[missing], [1 - missing]]
        turn = (np.arctan2(rows - y, cols - x) / (2 * np.pi) + rng.random()) % 1
        kept = np.searchsorted(lengths.T.ravel().cumsum(), turn) % 2
        ink = np.maximum(ring(rng.uniform(3, 6)) * kept, _clutter(shape, rng))
        grey = 220 - 185 * ink + rng.normal(0, 8, shape)
        grey[rng.random(shape) < 0.02] = 35
    else:  # contrast 20-30, noise 15, light varying by more than the contrast
        u, v = cols / shape[1] - 0.5, rows / shape[0] - 0.5
        angle = rng.uniform(0, 2 * np.pi)
        light = 1 + 0.4 * (u * np.cos(angle) + v * np.sin(angle)) - 0.3 * (u**2 + v**2)
        grey = light * (145 - rng.uniform(20, 30) * disc_coverage(shape, x, y, r))
        grey += rng.normal(0, 15, shape)
    dark = seed % 2 == 0
    image = np.clip(np.rint(grey if dark else 255 - grey), 0, 255).astype(np.uint8)
    return Sample(image, x, y, r, dark)


def error(found: object, sample: Sample) -> tuple[float, float]:
    """Return the centre's and the radius's error of the first circle found, or inf for none."""
    rows = np.reshape(np.asarray([] if found is None else found), (-1, 3))
    if not len(rows):
        return np.inf, np.inf
    x, y, r = rows[0]
    return np.hypot(x - sample.x, y - sample.y), abs(r - sample.r)
