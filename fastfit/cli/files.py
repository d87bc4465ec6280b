"""Which files `detect` reads, and what it calls the ones that it writes."""

import os
import re
from pathlib import Path

from fastfit.cli.output import printable

SUFFIXES = ".png .jpg .jpeg .jp2 .tif .tiff .bmp .webp .pbm .pgm .ppm .pnm .pfm .gif .avif".split()  # noqa: SIM905
# How images begin. The forms in plain letters are spelled out, lest a table's header match.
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


def as_text(name: str) -> str:
    """Spell a path so that a spreadsheet takes it for no formula, number or date."""
    is_plain = re.match(r"[\w./\\].*\.[a-z]{3}", name, re.IGNORECASE) or os.path.isabs(name)
    return printable(name if is_plain else f"./{name}")


class PlotNames:
    """Names each image's plot after it, in a folder or after a pattern's stem."""

    def __init__(self, pattern: str) -> None:
        stem, self.suffix = os.path.splitext(pattern)
        self.prefix = f"{stem}-"
        self.only: str | None = pattern  # the name for a single image
        if os.path.isdir(pattern) or pattern.endswith(("/", os.sep)):
            self.prefix, self.suffix, self.only = os.path.join(pattern, ""), ".png", None
        self.taken: set[str] = set()

    def next(self, path: str, name: str) -> str:
        """`name` is the path, followed by the page's number if the file is a stack."""
        page = name.removeprefix(path).strip("[]")
        stem = ("stdin" if path == "-" else Path(path).stem) + (f"-{page}" if page else "")
        unique, copies = stem, 1
        while unique.casefold() in self.taken:
            copies += 1
            unique = f"{stem}~{copies}"
        self.taken.add(unique.casefold())
        return f"{self.prefix}{unique}{self.suffix}"
