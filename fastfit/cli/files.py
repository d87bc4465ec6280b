"""Tell which files are images, by their names or their first bytes."""

import os
import re
from pathlib import Path

SUFFIXES = ".png .jpg .jpeg .jp2 .tif .tiff .bmp .webp .pbm .pgm .ppm .pnm .pfm .gif .avif".split()  # noqa: SIM905
# How image files begin. Signatures of plain letters are matched at length, or a header might match.
IMAGE_MAGIC = re.compile(
    rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|\0\0\0.(jP|ftyp)"
    rb"|P[4-6]\s+(#[^\n]*\s+)*\d+\s+\d+\s",
    re.DOTALL,
)


def refuse_image(data: bytes) -> None:
    """Say so if what should be a table is an image."""
    if IMAGE_MAGIC.match(data[:1024]):
        raise ValueError("this is an image, not a table of points: use `fastfit detect`")


def _counting_order(name: str) -> list[str | int]:
    """Put frame2 before frame10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def images_in(paths: list[str]) -> list[str]:
    """Replace each folder by the images that lie directly in it."""
    found = []
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            found.append(path)
            continue
        names = [
            entry.name
            for entry in Path(path).iterdir()
            if entry.suffix.lower() in SUFFIXES and entry.name[0] != "." and entry.is_file()
        ]
        if not names:
            raise ValueError(f"{path}: the folder holds no images, such as .png, .jpg or .tif")
        found += [os.path.join(path, name) for name in sorted(sorted(names), key=_counting_order)]
    return found
