"""``fastfit detect`` on folders, for each shape, as CSV and as pictures; and the overlays."""

import csv
import io
import json
import os

import numpy as np
import pytest
from matplotlib.figure import Figure
from parts import bar, disc, exposed
from PIL import Image
from pytest import approx

import fastfit as ff
from fastfit.cli import main

SHAPE = (90, 140)
COVER = 0.5 + disc(SHAPE, (30, 30), 15) - disc(SHAPE, (100, 30), 10) + bar(SHAPE, (0, 70), 0, 8)
PIXELS = exposed(COVER, np.random.default_rng(0), contrast=90)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Save the image under some names, run the command, and return its status and output."""
    monkeypatch.chdir(tmp_path)

    def run(command, *names):
        for name in names:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            Image.fromarray(PIXELS).save(name, None if "." in name else "PNG")
        try:
            status = main(command.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_a_folder_gives_its_images_in_counting_order(run, tmp_path):
    run("--version", "in/f10.png", "in/f2.TIF", "in/.hidden.png", "in/deeper/f1.png")
    (tmp_path / "in" / "notes.txt").write_text("no picture")
    status, out, _ = run("detect in --json")
    names = [os.path.basename(report["image"]) for report in json.loads(out)]
    assert (status, names) == (0, ["f2.TIF", "f10.png"])
    (tmp_path / "empty").mkdir()
    assert "holds no images" in run("detect empty")[2]


@pytest.mark.parametrize(
    ("options", "column", "expected"),
    [
        ("", "radius", [10, 15]),
        ("--polarity dark", "radius", [10]),
        ("--min-score 1", "radius", [10, 15]),
        ("--shape ellipse --polarity light", "axes_minor", [15]),
        ("--shape line --min-length 50", "start_y", [66, 74]),
        ("--shape line --max-shapes 1", "contrast", [90]),
    ],
)
def test_each_shape_as_csv_and_text(run, options, column, expected):
    rows = list(csv.DictReader(io.StringIO(run(f"detect a.png --csv {options}", "a.png")[1])))
    assert sorted(float(row[column]) for row in rows) == approx(expected, rel=0.05)
    header, *lines = run(f"detect a.png {options}")[1].splitlines()
    assert column in header.split() and len(lines) == len(rows)


def test_csv_has_a_header_when_nothing_is_found(run):
    assert run("detect a.png --csv --radius 30:40", "a.png")[1].startswith('"image","number"')


def test_names_stay_text_in_a_spreadsheet(run):
    names = ["=1+1.png", "@a.png", "+b.png", "007", "1-2", "1.5", "TRUE", "a,b;c.png", "12.png"]
    out = run(f"detect --csv --max-shapes 1 {' '.join(names)}", *names[:5], *names[6:])[1]
    cells = [row["image"] for row in csv.DictReader(io.StringIO(out))]
    assert cells == [f"./{name}" for name in names[:7] if name != "1.5"] + names[7:]


@pytest.mark.parametrize("options", ["--shape line --radius 5", "--max-gap 3", "--csv --json"])
def test_options_that_contradict(run, options):
    status, _, err = run(f"detect a.png {options}", "a.png")
    assert status == 2 and err.count("\n") == 1


def test_plots_are_named_after_their_images(run, tmp_path):
    (tmp_path / "plots").mkdir()
    assert run("detect in --plot plots", "in/a.png", "in/a.tif", "in/b.png")[0] == 0
    assert sorted(os.listdir("plots")) == ["a.png", "a~2.png", "b.png"]
    assert run("detect in/a.png in/b.png --plot seen.svg")[0] == 0
    assert sorted(path.name for path in tmp_path.glob("*.svg")) == ["seen-a.svg", "seen-b.svg"]
    before = (tmp_path / "in" / "b.png").read_bytes()
    assert "overwrite" in run("detect in/b.png --plot in")[2]
    assert (tmp_path / "in" / "b.png").read_bytes() == before
    assert "no such folder" in run("detect in --plot gone/")[2]


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.bmp", "a.pgm", "a.gif", "a.webp"])
def test_an_image_is_no_table(run, name):
    assert "is an image, not a table" in run(f"circle {name}", name)[2]


def test_a_table_may_begin_as_an_image_does(run, tmp_path):
    (tmp_path / "a.csv").write_text("BMI,P5\n1,2\n2,4\n3,7\n")
    assert run("line a.csv")[0] == 0


@pytest.mark.parametrize("detect", [ff.detect_circles, ff.detect_lines, ff.detect_edges])
def test_a_path_is_no_image(detect):
    with pytest.raises(TypeError, match="not a file's path"):
        detect("a.png")


def test_overlays_are_thin_and_numbered():
    ax = ff.plot(ff.detect_circles(PIXELS), image=PIXELS, ax=Figure().add_subplot())
    assert [text.get_text() for text in ax.texts] == ["0", "1"]
    assert ax.texts[0].xy == approx((30, 15), abs=0.3) and ax.collections[0].get_linewidth() < 1


def test_overlays_show_calipers():
    mask = np.indices(SHAPE)[1] > 22
    circles = ff.measure_circle(PIXELS, [(30, 30), (70, 30)], 15, mask=mask)
    for result, count in [(circles[0], 24), (circles, 48)]:
        ax = ff.plot(result, image=PIXELS, ax=Figure().add_subplot())
        assert sum(len(lines.get_segments()) for lines in ax.collections[1:]) == count
        assert "no edge" in [text.get_text() for text in ax.get_legend().get_texts()]
    ax = ff.plot(
        ff.measure_width(PIXELS, (9, 70), (99, 70)), image=PIXELS, ax=Figure().add_subplot()
    )
    sides = [ax.collections[k].get_segments()[0][0, 1] for k in (0, 3)]
    assert sides == approx([74, 66], abs=0.1)
