"""The command, on tables and images as people save them."""

import io
import json
import struct
import subprocess
import sys
import zlib

import clouds
import cv2
import numpy as np
import pandas as pd
import pytest
import solids
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from pytest import approx

import fastfit as ff
from fastfit.cli import cells, main
from fastfit.cli.images import read_pages

X = [27.5, -8.25, 1007.125, 16, 44.75, 0.35, 43.5]
Y = [39.5, 5.75, 900.5, -22.25, 71, 4e-05, 57.125]
CLEAN = "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True))
BODY = CLEAN.removeprefix("x,y\n")
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + BODY,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "no header": BODY,
    "upper case, swapped": "Y,X\n" + "".join(f"{y},{x}\n" for x, y in zip(X, Y, strict=True)),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "comma and space": CLEAN.replace(",", ", "),
    "space and comma": CLEAN.replace(",", " ,"),
    "aligned": "".join(f"{x:>12} \t{y:<9}\n" for x, y in zip(X, Y, strict=True)),
    "savetxt": "# made in 2024\n# x y\n" + BODY.replace(",", " "),
    "decimal commas": GERMAN,
    "decimal commas, no header": GERMAN.partition("\n")[2],
    "decimal commas, tabs": GERMAN.replace(";", "\t"),
    "decimal commas, spaces": GERMAN.replace(";", " "),
    "decimal commas, quoted": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands": GERMAN.replace("1007,", "1.007,"),
    "semicolons and points": CLEAN.replace(",", ";"),
    "inches": "x,y,pipe\n" + BODY.replace("\n", ',5" bore\n'),
    "notes on some rows": "x,y,note\n"
    + BODY.replace("\n", ",\n").replace("71,", '71,"two\nlines"'),
    "title": "Survey of 3 May, 2024, by the river\n\n" + CLEAN,
    "title as wide as the data": "Run 7\n" + CLEAN.replace(",", " "),
    "title, no header": "My points\n" + BODY,
    "spreadsheet": ("\ufeffsep=;\nMessung;\n;\n" + GERMAN + ";\n;\n").replace("\n", "\r\n"),
    "units": "x,y\nmm,mm\n" + BODY,
    "blank rows": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "text column": "name,a,b\n" + "".join(f'"#1, b",{row}\n' for row in BODY.split()),
    "pandas": pd.DataFrame({"x": X, "y": Y}).to_csv(),
    "comment": CLEAN.replace("\n16", "\n# 9,9\n16"),
    "Windows-1252": ("t (\xb5s),d (\xb0)\n" + BODY).encode("cp1252"),
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command on a file called "in"; return the status, and what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(content, command):
        (tmp_path / "in").write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            status = main(command.split())
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        strictly = {"parse_constant": pytest.fail}
        return status, json.loads(out, **strictly) if out and "--json" in command else out, err

    return run


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_line(run, form):
    status, line, err = run(SAVED[form], "line in --json")
    assert status == 0, err
    assert [line["slope"], line["intercept"], line["n"]] == approx([*np.polyfit(X, Y, 1), 7], 1e-13)
    doubtful = ("title as wide as the data", "title, no header", "units", "comment")
    assert ("skipped" in err) == (form in doubtful)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("16,", "1b,"), "", "line 5, column x: '1b' is not a number"),
        (BODY.replace("39.5", "about 40"), "", "line 1, column 2: 'about 40' is not a number"),
        ("Title\n\n" + CLEAN.replace("16,", ","), "", "line 7, column x: the cell is empty"),
        (CLEAN.replace("27.5,39.5", "NA,NA"), "", "line 2, column x: the cell is 'NA'"),
        (CLEAN.replace("16,", "#DIV/0!,"), "", "line 5, column x: '#DIV/0!' is not"),
        (CLEAN.replace("16,", "1e999,"), "", "line 5, column x: the cell is '1e999'"),
        (CLEAN.replace("16,", "16,5,"), "", "line 5: most rows have 2 cells, and this 3"),
        (CLEAN.replace("16,", ""), "", "line 5: most rows have 2 cells, and this 1"),
        (CLEAN.replace("27.5,", ""), "", "line 2: most rows have 2 cells, and this 1"),
        (CLEAN.replace("16,", '"16,'), "", "line 5: a quotation mark"),
        (GERMAN.replace("16;", "1.600;"), "", "line 5, column x: '1.600' may hold"),
        ('1,2,a\n3,5,b\n4,4,"c\n5,6,d\n7,9,e\n', "", "line 3: a quotation mark"),
        ("1,200\t5\n3,400\t6\n950\t7\n", "", "line 1, column 1: '1,200' may hold a decimal mark"),
        ("1,5 oak 2,5\n3,5 ash 4,5\n", "", "give --delimiter"),
        ("a,b,c\n1,2,3\n4,5,6\n", "", "3 columns hold numbers (a, b, c); choose two"),
        ("id,x,y\na,1,2\nb,2,5\nc,3,5\nTotal,6,12\n", "", "looks like a summary"),
        ("id,x,y\na,1,1\nb,2,3\nc,3,2\nSubtotal,6,6\nGrand Total,6,6\n", "", "like a summary"),
        ("id,x,y\na,1,1\nb,2,3\nc,3,2\nMean,2,2\nSD,1,1\n", "", "'Mean' looks like a summary"),
        ("x;y\n500;1\n1.000;2\n1.500;3\n2.000;4\n", "", "line 3, column x: '1.000' may hold"),
        ("x;y\n0.5;1\n1;2\n2;2,5\n", "", "line 2, column x: '0.5' does not go with"),
        ('x,y,g\n1,2,"a\nb"\n2,?,c\n3,4,d\n5,6,e\n', "", "line 4, column y"),
        (CLEAN, "--columns x,z", "no column 'z'; the columns are x, y"),
        ("a,A,b\n1,2,3\n4,5,7\n", "--columns b,4", "no column '4'"),
        ("x,x,y\n1,2,3\n4,5,7\n", "", "several columns are named 'x'"),
        ("x,y\n", "", "no rows of numbers"),
        ("", "", "empty"),
        (CLEAN.encode("utf-16"), "", "--encoding"),
        ("1,1\n1,1\n", "--method orthogonal", "identical"),
        (CLEAN, "--threshold 1", "needs --robust"),
        (CLEAN, "--find --weights x", "--weights cannot be used with --find"),
        (CLEAN, "--through 1", "--through"),
        (CLEAN, "--plot out.xyz", "must end in a format"),
    ],
)
def test_errors_are_one_line(run, content, options, message):
    status, out, err = run(content, f"line in {options}")
    assert (bool(status), out, err.count("\n")) == (True, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("content", "options", "slope"),
    [
        ("1,200\t5\n3,200\t6\n", "--decimal ,", 0.5),
        ("1,200\t5\n3,200\t6\n", "--decimal .", 0.0005),
        ("1,5 oak 2,5\n3,5 ash 3,5\n", "--delimiter space", 0.5),
        ("0,1\n1,2\n3,3\n", "--skip-rows 1", 0.5),
        ("1:2\n3:3\n", "--delimiter :", 0.5),
        (",0,1\n0,1,2\n1,3,3\n", "--columns 2,3", 0.5),
        ("Time,Volts,Amps\ns,V,A\n1,2,0\n3,3,0\n", "--columns time,VOLTS", 0.5),
        ("1,2\n3,3\n".encode("utf-16"), "--encoding utf-16", 0.5),
    ],
)
def test_options_settle_what_is_ambiguous(run, content, options, slope):
    line = run(content, f"line in --json {options}")[1]
    assert (line["slope"], line["n"]) == approx((slope, 2))


def test_no_row_is_dropped_in_silence(run):
    pieces = ["", " ", ",", ";", "\n", '"', "#", "x", "1", "-", ".", "NA", "\t", "\n# ", "\r"]

    @given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.sampled_from(pieces)), max_size=3))
    def check(edits):
        text = CLEAN
        for place, piece in edits:
            text = text[:place] + piece + text[place:]
        status, line, err = run(text, "line in --json")
        assert err.startswith("fastfit: ") if status or line["n"] < 7 else line["status"] == "ok"

    check()


@pytest.mark.parametrize("form", ["clean", "aligned", "savetxt", "spreadsheet", "blank rows"])
def test_plain_numbers_need_no_close_look(run, monkeypatch, form):
    monkeypatch.delattr(cells, "_read_each_cell")
    line = run(SAVED[form].lstrip(), "line in --json")[1]
    assert line["slope"] == ff.fit_line(X, Y, method="ols").slope


def long_table(rows, pattern, odd=None):
    lines = [pattern.format(i, 2 * i + 1) for i in range(rows)]
    lines[200:200] = [odd] if odd else []
    return "\n".join(["x,y,g", *lines, ""])


@pytest.mark.parametrize("rows", [400, 200_000])
def test_size_changes_nothing(run, rows):
    (group,) = run(long_table(rows, '{}, {}, "oak, red"'), "line in --group-by g --json")[1]
    assert (group["group"], group["n"]) == ("oak, red", rows)
    assert "line 202: a quotation" in run(long_table(rows, "{},{},a", '7,"1"2,a'), "line in")[2]
    assert "line 202, column y" in run(long_table(rows, "{},{},a", "7,?,a"), "line in")[2]
    long_cell = '7,15,"POLYGON((' + "1 2," * 40_000 + '))"'
    assert run(long_table(rows, "{},{},a", long_cell), "line in --json")[1]["n"] == rows + 1


def test_output_names_the_columns_and_the_method(run):
    table = "id,east,north\n1,1,5 m\n2,3,7 m\n3,4,8 m\n4,6,9 m\n"
    shown = dict(map(str.split, run(table, "line in")[1].splitlines()))
    for line in (shown, run(table, "line in --json")[1]):
        assert (line["x_column"], line["y_column"], line["method"]) == ("id", "east", "ols")
    assert "x_column" in run(CLEAN, "circle in --group-by x")[1]


def test_a_row_with_no_group_obeys_nan_policy(run):
    table = "x,y,g\n9,9,\n1,1,a\n2,3,a\n3,5,a\n"
    assert "line 2, column g: the group is empty" in run(table, "line in --group-by g")[2]
    (line,) = run(table, "line in --group-by g --nan-policy omit --json")[1]
    assert (line["group"], line["slope"], line["n"]) == ("a", 2, 3)


def test_omitted_rows_are_counted(run):
    status, line, err = run(CLEAN.replace("16,", "n/a,"), "line in --json --nan-policy omit")
    assert (status, line["n"]) == (0, 6)
    assert "left out 1 of 7 rows" in err


def test_vertical_line(run):
    line = run("2 0\n2 5\n2 6\n", "line in --method orthogonal --json")[1]
    assert (line["slope"], line["x_intercept"], line["direction_y"]) == (None, 2, 1)
    assert run("2 0\n2 5\n", "line in --method orthogonal")[1].split()[:4] == [
        "slope",
        "vertical",
        "x_intercept",
        "2",
    ]


def test_options_reach_the_library(run, rng):
    points = clouds.circle_scene(rng, 80, 0.2)[0]
    w = rng.uniform(1, 2, 80)
    table = pd.DataFrame(points, columns=["a", "b"]).assign(w=w).to_csv(index=False)
    circle = ff.fit_circle(points, weights=w, robust=True, threshold=2, radius=(9, None), seed=3)
    found = run(table, "circle in --weights w --robust --threshold 2 --radius 9: --seed 3 --json")[
        1
    ]
    assert (found["radius"], found["threshold"]) == (circle.radius, 2)
    assert found["outliers"] == np.flatnonzero(~circle.inliers).tolist()
    line = ff.fit_line(points, sigma_y=w, through=(-1, 2))
    assert run(table, "line in --sigma-y 3 --through=-1,2 --json")[1]["slope"] == line.slope
    found = run(table, "circle in --columns 1,2 --find --json")[1]
    assert [each["radius"] for each in found] == ff.find_circles(points).radius.tolist()


def test_ellipse(run, tmp_path):
    turn = np.linspace(0, 6, 40)
    rim = pd.DataFrame({"x": 3 + 5 * np.cos(turn), "y": 2 * np.sin(turn), "g": "a"})
    table = rim.to_csv(index=False)
    shown = dict(map(str.split, run(table, "ellipse in --method direct")[1].splitlines()))
    assert (shown["center_x"], shown["axes_major"], shown["method"]) == ("3", "5", "direct")
    found = run(table + "3,0,a\n", "ellipse in --robust --json --plot out.png")[1]
    assert (found["axes_minor"], found["outliers"]) == (approx(2), [40])
    assert (tmp_path / "out.png").exists()
    table += rim.assign(x=2 * rim.x + 20, g="b").to_csv(index=False, header=False)
    for option in ["--group-by g", *["--find"] * hasattr(ff, "find_ellipses")]:
        found = run(table, f"ellipse in {option} --json")[1]
        assert sorted(each["axes_major"] for each in found) == approx([5, 10])


DAYS = pd.to_datetime(["2024-01-03", "2024-02-04", "2024-03-25"])


@pytest.mark.parametrize(
    ("pattern", "delimiter", "options"),
    [
        *((each, ",", "") for each in ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d-%b-%Y")),
        ('"%B %d, %Y"', ",", ""),
        ("%Y-%m-%dT00:00:00Z", "\t", ""),
        ("%Y-%m-%d 05:30+05:30", ",", ""),
        ("%Y/%m/%d 5:30:00.000000000 +0530", ",", ""),
        ("%Y-%m-%d 00:00", " ", ""),
        ("%Y%m%d", ",", "--date-format %Y%m%d"),
    ],
)
def test_dates_as_x(run, pattern, delimiter, options):
    table = "".join(f"{day:{pattern}}{delimiter}{2 * day.day_of_year}\n" for day in DAYS)
    status, line, err = run(table, f"line in --json {options}")
    assert status == 0, err
    start = pd.Timestamp("2023-12-31").timestamp()
    assert [line["slope_per_day"], line["intercept"]] == approx([2, -2 * start / 86400], 1e-13)


def test_dates_keep_their_nanoseconds_and_their_rows(run, tmp_path):
    rows = [f"2024-05-01,12:00:00.00000000{k},{3 * k}\n" for k in range(1, 6)]
    table = "day,time,volts\n" + "".join(rows) + "# a note\n,,7\n"
    assert "line 8: the date is missing" in run(table, "line in")[2]
    line = run(table, "line in --json --nan-policy omit --plot out.png")[1]
    assert (line["slope"], line["n"], line["x_column"]) == (approx(3e9, 1e-14), 5, "day and time")


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ("01/01/2024 01/02/2024 03/04/2024", "line 3: '01/02/2024' could be day first or month"),
        ("13/01/2024 14/01/2024 01/15/2024", "line 4: '01/15/2024' is not a date"),
        ("13/01/24 14/01/24 15/01/24", "--date-format"),
        ("2024-01-01 2024-02-30 2024-03-01", "line 3: '2024-02-30' is not a date"),
        (
            "2024-01-01T00:00Z 2024-01-02T00:00 2024-01-03T00:00Z",
            "line 3: this date has no time zone",
        ),
    ],
)
def test_unclear_dates_are_refused(run, dates, message):
    table = "t,v\n" + "".join(f"{date},{k}\n" for k, date in enumerate(dates.split()))
    assert message in run(table, "line in")[2]


def test_packed_dates_get_a_note(run):
    table = "d,y\n20240130,2\n20240131,4\n20240201,6\n"
    assert "--date-format %Y%m%d" in run(table, "line in")[2]
    _, line, note = run(table, "line in --json --date-format %Y%m%d")
    assert (line["slope_per_day"], note) == (approx(2), "")
    assert run(table.replace("0131", "0145"), "line in")[2] == ""


def test_advice_names_the_command_s_own_option(run):
    assert "--method orthogonal" in run("x,y\n1,2\n1,4\n1,7\n", "line in")[2]


def test_trend_options(run):
    line = ff.fit_line(X, Y, method="theil-sen", level=0.8)
    found = run(CLEAN, "line in --method theil-sen --level 0.8 --json")[1]
    assert [found["slope_low"], found["slope_high"]] == line.confidence_interval().slope.tolist()
    hac = ff.fit_line(X, Y, errors="hac", lags=1)
    assert run(CLEAN, "line in --errors hac --lags 1 --json")[1]["p_value"] == hac.p_value


def test_polynomial(run):
    table = "x,y,g\n" + "".join(f"{x},{(x - 2000) ** 2 + 1},a\n" for x in range(1990, 2020))
    found = run(table + "2000,500,a\n", "polynomial in --degree 2 --origin 2000 --robust --json")[1]
    assert [found[f"c{k}"] for k in range(3)] == approx([1, 0, 1], abs=1e-9)
    assert found["outliers"] == [30]
    (found,) = run(table, "polynomial in --degree 2 --group-by g --json --plot out.png")[1]
    assert (found["group"], found["c1"]) == ("a", approx(-4000))
    table = "".join(f"{day:%F},{(day.day_of_year - 3) ** 2}\n" for day in DAYS)
    shown = dict(
        map(
            str.split,
            run(table, "polynomial in --degree 2 --plot out.png")[1]
            .replace("column ", "")
            .splitlines()[-2:],
        )
    )
    assert shown == {"x_unit": "seconds", "x_origin": "2024-01-03"}


def test_groups_keep_their_names(run):
    names = ["007", "7", "$^$", "\x1b[31m"]
    rows = [f"{name},{x},{x * k}\n" for x in (1, 2) for k, name in enumerate(names)]
    table = "".join(["id,a,b\n", *rows, "NA,1,1\n"])
    status, lines, err = run(table, "line in --group-by ID --json --plot out.svg")
    assert [(line["group"], line["slope"]) for line in lines] == [
        *zip(names, range(4), strict=True),
        ("NA", None),
    ]
    assert (status, lines[-1]["status"]) == (0, "too_few_points")
    assert "1 of the 5 groups" in err
    with open("out.svg", encoding="utf-8") as picture:
        assert "007" in picture.read()
    assert "\\x1b[31m" in run(table, "line in --group-by 1")[1]


def test_groups_that_differ_only_in_case_are_noted(run):
    table = "x,y,g\n1,1,oak\n2,3,oak\n3,5,Oak\n4,5,Oak\n"
    assert "'oak' and 'Oak' are spelled differently" in run(table, "line in --group-by g")[2]


def test_npy(run):
    def saved(array):
        np.save(file := io.BytesIO(), array)
        return file.getvalue()

    pairs, slope = np.column_stack([X, Y]), ff.fit_line(X, Y, method="ols").slope
    records = np.rec.fromarrays([["a"] * 7, Y, X], names="id,y,x")
    assert run(saved(pairs), "line in --json")[1]["slope"] == slope
    assert run(saved(pairs[:, [1, 1, 0]]), "line in --json --columns 3,1")[1]["slope"] == slope
    assert run(saved(records), "line in --json --group-by id")[1][0]["slope"] == slope
    for content in (saved(pairs.astype(object)), saved(pairs)[:-9], saved(X), saved(pairs.T)):
        status, _, err = run(content, "line in")
        assert (status, err.count("\n")) == (1, 1)


def command(folder, *arguments, hide="", **options):
    start = f"import runpy, sys; sys.modules.update(dict.fromkeys({hide.split()}))"
    code = f"{start}; runpy.run_module('fastfit', run_name='__main__')"
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], cwd=folder, capture_output=True, **options
    )


def test_standard_input(tmp_path):
    done = command(tmp_path, "circle", "--json", input=b"0 0\n6 0\n0 8\n")
    assert json.loads(done.stdout)["radius"] == approx(5)


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [("line", "cli"), ("detect a.png", "cli"), ("line --plot a.png", "plot")],
)
def test_a_missing_extra_says_how_to_install_it(tmp_path, arguments, extra):
    (tmp_path / "a.png").write_bytes(IMAGES["PNG"])
    hide = "pyarrow cv2 matplotlib"
    done = command(tmp_path, *arguments.split(), hide=hide, input=GERMAN, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert f'pip install ".[{extra}]"' in done.stderr


def disc():
    """Return a disc at (40.3, 25.6) of radius 15.2, with values from 0 to 1."""
    row, column = np.mgrid[:60, :90]
    return np.clip(15.7 - np.hypot(column - 40.3, row - 25.6), 0, 1)


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def tiff(pixels, **options):
    tifffile.imwrite(file := io.BytesIO(), pixels, **options)
    return file.getvalue()


def png(pixels, colour_type, size=None):
    """Write a 16-bit PNG by hand, for Pillow writes only grey ones."""
    header = struct.pack(">IIBBBBB", *(size or pixels.shape[1::-1]), 16, colour_type, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels.astype(">u2")))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (b"IHDR" + header, b"IDAT" + rows, b"IEND")
    )


FAINT = (1030 + 200 * disc()).astype(np.uint16)  # flat if cut to eight bits
OPAQUE = np.full_like(FAINT, 65535)
GREY = Image.fromarray((255 * disc()).astype(np.uint8))
DEEP = Image.fromarray((1000 + 100 * disc()).astype(np.uint16))  # flat if cut to eight bits
SIDEWAYS = Image.Exif()
SIDEWAYS[0x0112] = 6
IMAGES = {
    "PNG": encoded(GREY, "PNG"),
    "palette PNG": encoded(GREY.convert("RGB").quantize(), "PNG"),
    "transparent PNG": encoded(Image.merge("LA", [GREY.point(lambda _: 0), GREY]), "PNG"),
    "16-bit PNG": encoded(DEEP, "PNG"),
    "16-bit colour PNG": png(np.dstack([FAINT] * 3), 2),
    "16-bit PNG with alpha": png(np.dstack([FAINT, OPAQUE]), 4),
    "white on a clear ground": png(np.dstack([OPAQUE, 65535 * disc()]), 4),
    "PGM": encoded(GREY, "PPM"),
    "CMYK JPEG": encoded(GREY.convert("CMYK"), "JPEG", quality=95),
    "palette TIFF": encoded(GREY.convert("RGB").quantize(), "TIFF"),
    "clear TIFF": encoded(Image.merge("RGBA", [GREY.point(lambda _: 255)] * 3 + [GREY]), "TIFF"),
    "uint32 TIFF": tiff(FAINT.astype(np.uint32) + 2**31 - 1100),
    "int16 TIFF": tiff(FAINT.astype(">i2") - 1100, tile=(32, 32), compression="zlib"),
    "float64 TIFF": tiff(disc()),
    "float16 TIFF": tiff(disc().astype("f2")),
    "float RGB TIFF": tiff(np.dstack([disc()] * 3).astype("f4"), photometric="rgb"),
    "planar TIFF": tiff(np.stack([FAINT] * 3), photometric="rgb", planarconfig="separate"),
    "16-bit TIFF with alpha": tiff(
        np.dstack([FAINT, OPAQUE]), photometric="minisblack", extrasamples=[2]
    ),
    "CMYK TIFF": encoded(GREY.convert("CMYK"), "TIFF"),
    "JPEG in a TIFF": tiff(np.asarray(GREY.convert("RGB")), compression="jpeg"),
    "GeoTIFF": tiff(
        np.where(np.arange(90) < 5, -9999, disc()), extratags=[(42113, "s", 0, "-9999")]
    ),
    "TIFF with no data": tiff(np.where(np.arange(90) < 5, np.nan, disc()).astype("f4")),
    "JPEG": encoded(GREY.convert("RGB"), "JPEG", quality=95),
    "turned JPEG": encoded(GREY.rotate(90, expand=True), "JPEG", quality=95, exif=SIDEWAYS),
    "16-bit TIFF": encoded(DEEP, "TIFF", compression="tiff_lzw"),
    "float TIFF": encoded(Image.fromarray(disc().astype(np.float32) * 1e-6), "TIFF"),
}


@pytest.mark.parametrize("form", IMAGES)
def test_detect_in_every_format(run, form):
    status, (report,), _ = run(IMAGES[form], "detect in --radius 5:30 --json")
    (circle,) = report["circles"]
    found = [status, circle["center_x"], circle["center_y"], circle["radius"]]
    assert found == approx([0, 40.3, 25.6, 15.2], abs=0.1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_tiffs_are_turned_as_pillow_turns_them(tmp_path, orientation):
    (path := tmp_path / "a.tif").write_bytes(encoded(GREY, "TIFF", tiffinfo={0x0112: orientation}))
    with Image.open(io.BytesIO(path.read_bytes())) as image:
        assert np.array_equal(next(read_pages(str(path)))[1], ImageOps.exif_transpose(image))


def test_each_band_that_is_no_colour_is_an_image(run):
    bands = tiff(np.dstack([FAINT] * 5), photometric="minisblack", planarconfig="contig")
    assert [len(report["circles"]) for report in run(bands, "detect in --json")[1]] == [1] * 5


def test_the_limit_on_pixels_is_the_detectors(tmp_path):
    cv2.imwrite(str(tmp_path / "large.png"), np.zeros((13_500, 13_500), np.uint8))
    assert command(tmp_path, "detect", "large.png").returncode == 0
    done = command(tmp_path, "detect", "-", input=png(FAINT, 0, size=(20_000, 20_000)))
    assert b"268,435,456" in done.stderr


def test_a_bad_image_loses_no_other(run, tmp_path):
    (tmp_path / "cut.png").write_bytes(IMAGES["PNG"][:200])
    (tmp_path / "text.png").write_text("no picture")
    stack = encoded(DEEP, "TIFF", save_all=True, append_images=[Image.new("L", (30, 30))])
    status, reports, err = run(stack, "detect cut.png in text.png gone.png --json --plot out.png")
    outcomes = [(report["image"], len(report.get("circles", "???"))) for report in reports]
    assert outcomes == [
        ("cut.png", 3),
        ("in[1]", 1),
        ("in[2]", 0),
        ("text.png", 3),
        ("gone.png", 3),
    ]
    assert (status, err.count("error:"), err.count("\n")) == (1, 3, 3)
    assert sorted(path.name for path in tmp_path.glob("out*")) == ["out-in-1.png", "out-in-2.png"]
    assert "15." in run(stack, "detect cut.png in")[1].splitlines()[1]


def test_plot_never_overwrites_its_input(run, tmp_path):
    (tmp_path / "a.png").write_bytes(IMAGES["PNG"])
    assert "overwrite" in run("", "detect a.png --plot ./a.png")[2]
    assert (tmp_path / "a.png").read_bytes() == IMAGES["PNG"]
    assert run("", "detect a.png --plot b.png")[0] == 0
    with Image.open(tmp_path / "b.png") as picture:
        red, green, blue = np.moveaxis(np.asarray(picture.convert("RGB"), int), -1, 0)
    assert np.sum(green - np.maximum(red, blue) > 150) > 500  # the circle's outline


def test_progress_bar_on_a_terminal(run, monkeypatch):
    assert run(IMAGES["PNG"], "detect in in in")[2] == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "0/3" in run(IMAGES["PNG"], "detect in in in")[2]


@pytest.mark.parametrize("name", ["line", "plane", "circle", "sphere", "cylinder"])
def test_shapes_in_space(run, rng, tmp_path, name):
    points = getattr(solids, name)(rng, 60, 0.01)[0]
    table = pd.DataFrame(points, columns=["X", "Y", "Z"]).assign(part=np.arange(60) % 2)
    command = f"{name} in --json" + " --columns x,y,z" * (name in ("line", "circle"))
    status, shape, err = run(table.to_csv(index=False), f"{command} --plot out.png")
    assert status == 0, err
    assert shape["rms"] == approx(getattr(ff, f"fit_{name}")(points).rms)
    assert (tmp_path / "out.png").stat().st_size
    halves = run(table.to_csv(index=False), f"{command} --group-by part --robust")[1]
    assert [half["group"] for half in halves] == ["0", "1"]


def test_a_plane_needs_three_columns(run):
    assert "need three columns" in run(CLEAN, "plane in")[2]
    assert "must name 3 columns" in run(CLEAN, "plane in --columns x,y")[2]
    assert "normal_x" in run("0 0 1\n4 0 1\n0 3 1\n4 3 1", "plane in")[1]
