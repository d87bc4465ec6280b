"""Imports in the core point only down, and only a shape's own folder knows which shape it is."""

import re

import pytest
from harness import ROOT

CORE = ROOT / "fastfit" / "_core"
FLOORS = ["base", "data", "solve", "shapes", "robust", "find", "image", "results", "drivers"]
IMPORT = re.compile(r"^\s*from fastfit\.([\w.]+) c?import", re.MULTILINE)


def imports_in(folder):
    """Yield (file, module) for each import of fastfit's own. Stubs may name public types."""
    sources = [path for path in folder.rglob("*") if path.suffix in (".py", ".pyx", ".pxd", ".pxi")]
    assert sources
    for path in sources:
        for module in IMPORT.findall(path.read_text()):
            yield path.name, module


def test_every_folder_has_a_floor():
    assert {path.parent.name for path in CORE.glob("*/__init__.py")} == set(FLOORS)


@pytest.mark.parametrize("floor", FLOORS)
def test_imports_point_down(floor):
    allowed = ("_kernels", *(f"_core.{name}" for name in FLOORS[: FLOORS.index(floor) + 1]))
    assert [pair for pair in imports_in(CORE / floor) if not pair[1].startswith(allowed)] == []


def test_kernels_import_only_kernels():
    pairs = imports_in(ROOT / "fastfit" / "_kernels")
    assert [pair for pair in pairs if not pair[1].startswith("_kernels")] == []


@pytest.mark.parametrize("floor", ["robust", "results"])
def test_the_machinery_names_no_shape(floor):
    shapes = tuple(f"_core.shapes.{path.parent.name}" for path in CORE.glob("shapes/*/__init__.py"))
    assert len(shapes) >= 3
    assert [pair for pair in imports_in(CORE / floor) if pair[1].startswith(shapes)] == []
