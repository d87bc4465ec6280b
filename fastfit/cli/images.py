"""Read image files, with Pillow."""

import io
import sys
from collections.abc import Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

# What Pillow raises for damaged files, and the detector for pixels that it cannot use.
UNREADABLE = (OSError, ValueError, TypeError, SyntaxError, EOFError, Image.DecompressionBombError)
# Pixels in any other mode, such as a palette's indices, are not brightnesses.
PLAIN_MODES = ("L", "I", "I;16", "I;16B", "I;16L", "F", "RGB")


def _pixels(image: Image.Image) -> NDArray[Any]:
    """Return the image as a viewer shows it: upright, and on white where it is transparent."""
    upright = ImageOps.exif_transpose(image)
    if upright.mode not in PLAIN_MODES:
        paper = Image.new("RGBA", upright.size, "white")
        upright = Image.alpha_composite(paper, upright.convert("RGBA"))
    return np.asarray(upright)


def read_pages(path: str) -> Generator[tuple[str, NDArray[Any]], None, None]:
    """Yield the name and pixels of an image, or of each page of a TIFF stack."""
    try:
        image = Image.open(io.BytesIO(sys.stdin.buffer.read()) if path == "-" else path)
    except UnidentifiedImageError:
        raise ValueError("not an image in a known format, such as PNG, JPEG or TIFF") from None
    with image:
        pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        for page in range(pages):
            if pages > 1:
                image.seek(page)
            yield path if pages == 1 else f"{path}[{page + 1}]", _pixels(image)
