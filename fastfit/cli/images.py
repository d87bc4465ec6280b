"""Read the values that image files store.

TIFFs go to tifffile: OpenCV, which reads the rest, garbles planar ones and cuts some to 8 bits.
"""

import io
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastfit._extras import needing

Array = NDArray[Any]

# The detector's own limit, which is checked here before anything is decoded.
MOST_PIXELS = 2**28
TOO_LARGE = f"the image has over {MOST_PIXELS:,} pixels: reduce it"
JPEG_MAGIC, TIFF_MAGICS = b"\xff\xd8", (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# The (row, column) steps that undo TIFF orientations 1 to 4, and 5 to 8 after a transpose.
STEPS = [(1, 1), (1, -1), (-1, -1), (-1, 1)]


def _white(pixels: Array) -> float:
    return 1 if pixels.dtype.kind in "bf" else np.iinfo(pixels.dtype).max


def _flattened(colour: Array, alpha: Array, *, premultiplied: bool = False) -> Array:
    """Lay a transparent image on black or white, whichever differs more from what it shows."""
    if alpha.min() == alpha.max():
        return colour
    opacity = alpha[..., None] / np.float32(_white(alpha))
    shown: Array = colour if premultiplied else colour * opacity
    is_light = np.nanmean(shown) > _white(colour) / 2 * np.nanmean(opacity)
    return shown if is_light else shown + _white(colour) * (1 - opacity)


def _tiff_images(page: Any) -> list[Array]:
    """Return a page as one grey or RGB image, or as its bands if they are no colours."""
    if page.imagewidth * page.imagelength > MOST_PIXELS:
        raise ValueError(TOO_LARGE)
    planes = np.moveaxis(page.asarray().reshape(page.shaped), 0, -1)
    bands = planes.reshape(page.imagelength, page.imagewidth, -1)
    if 1 < (turn := page.tags.valueof("Orientation", 1)) <= 8:
        down, across = STEPS[(turn - 1) % 4]
        bands = (bands.swapaxes(0, 1) if turn > 4 else bands)[::down, ::across]
    kind, extras = page.photometric, page.extrasamples
    has_alpha = bool(extras and extras[-1])
    colour = bands[..., :-1] if has_alpha else bands
    if "GDAL_NODATA" in page.tags and not has_alpha:
        colour = np.ma.masked_where((colour == page.nodata), colour)
    if kind == kind.PALETTE:
        colour = page.colormap.T[colour[..., 0].astype(np.intp)]
    elif kind == kind.SEPARATED:  # inks
        colour = (_white(colour) - colour[..., :3]) * (1 - colour[..., 3:4] / _white(colour))
    elif kind == kind.RGB:
        colour = colour[..., :3]
    if has_alpha:
        colour = _flattened(colour, bands[..., -1], premultiplied=extras[-1] == 1)
    return [colour] if colour.shape[2] == 3 else list(np.moveaxis(colour, 2, 0))


def _read_tiff(data: bytes) -> Iterator[tuple[Array, bool]]:
    with needing("cli"):
        import tifffile

    logging.getLogger("tifffile").addHandler(logging.NullHandler())
    try:
        with tifffile.TiffFile(io.BytesIO(data)) as file:
            pages = [page for page in file.pages if not (page.is_reduced or page.is_mask)]
            for page in pages or [file.pages.first]:
                images = _tiff_images(page)
                yield from ((image, len(pages) > 1 or len(images) > 1) for image in images)
    except Exception as error:  # each codec has errors of its own
        raise ValueError(f"the TIFF cannot be read: {error}") from None


def _read_other(data: bytes) -> Array:
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MOST_PIXELS))
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # each fault is reported in one line
    with needing("cli"):
        import cv2

    # "Unchanged" keeps alpha, which JPEG lacks, and ignores a photograph's EXIF orientation.
    flags = cv2.IMREAD_ANYCOLOR if data.startswith(JPEG_MAGIC) else cv2.IMREAD_UNCHANGED
    try:
        pixels: Array | None = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if data else None
    except cv2.error as error:
        raise ValueError(TOO_LARGE if "PIXELS" in error.err else error.err) from None
    if pixels is None:
        raise ValueError("damaged, or not an image in a known format, such as PNG, JPEG or TIFF")
    if pixels.shape[2:] in ((2,), (4,)):
        pixels = _flattened(pixels[..., :-1], pixels[..., -1])
    return pixels[..., ::-1] if pixels.ndim == 3 else pixels  # from BGR


def read_pages(path: str) -> Iterator[tuple[str, Array]]:
    """Yield the name and pixels of an image, or of each in a stack. NaN is masked, as no data."""
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    images = _read_tiff(data) if data.startswith(TIFF_MAGICS) else [(_read_other(data), False)]
    for number, (pixels, is_in_stack) in enumerate(images, 1):
        has_gaps = pixels.dtype.kind == "f" and not np.isfinite(pixels).all()
        name = f"{path}[{number}]" if is_in_stack else path
        yield name, np.ma.masked_invalid(pixels) if has_gaps else pixels
