"""Every example in the docstrings and the manual runs, and prints what it shows."""

import doctest
import re
import runpy
import subprocess
import sys

import pytest
from harness import ROOT

import fastfit as ff
import fastfit.capi
import fastfit.dask

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def check(text, name):
    examples = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    outcome = runner.run(examples)
    assert outcome.failed == 0
    return outcome.attempted


@pytest.mark.parametrize("name", [name for name in ff.__all__ if name[0].islower()])
def test_docstring_examples(name):
    assert check(getattr(ff, name).__doc__, name) > 0 or name == "show_config"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_manual(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert all(block.startswith(">>>") for block in blocks)
    check("\n".join(blocks), page.name)
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link


def test_the_reference_is_up_to_date():
    writer = runpy.run_path(str(ROOT / "docs" / "write_reference.py"))
    assert writer["PAGE"].read_text(encoding="utf-8") == writer["reference"]()


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example_scripts(script, tmp_path):
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout


@pytest.mark.parametrize(
    "function",
    [
        *(getattr(ff.dask, name) for name in ff.dask.__all__),
        *(ff.Moments, ff.Moments.update, ff.Moments.line, ff.Moments.circle, ff.capi.function),
    ],
    ids=lambda function: function.__qualname__,
)
def test_other_docstring_examples(function):
    assert check(function.__doc__, function.__name__) > 0
