"""The pytest plugin that the tests and the benchmark share."""

import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
NEED_EXTRAS = (
    "test_cli",
    "test_dask",
    "test_dates",
    "test_detect_command",
    "test_docs",
    "test_find_real",
    "test_inference",
    "test_plot",
    "test_polynomial",
    "test_tables",
)

# `python -m pytest` puts the checkout first on the path, where it would hide the installed copy.
if not any((ROOT / f"fastfit/_kernels/dispatch{end}").exists() for end in EXTENSION_SUFFIXES):
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != ROOT]


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="folder of reference data (points/, images/)")
    parser.addoption("--core", action="store_true", help="leave out the tests of the extras")


def pytest_ignore_collect(collection_path, config):
    return (config.getoption("--core") and collection_path.stem in NEED_EXTRAS) or None


@pytest.fixture(scope="session")
def data(request):
    folder = request.config.getoption("--data")
    if folder is None:
        pytest.skip("needs the reference data: pass --data=FOLDER")
    if not (folder / "points").is_dir():
        pytest.fail(f"--data={folder} has no points/ folder")
    return folder.resolve()
