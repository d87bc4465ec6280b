"""Whole runs of the command and of the import, beside scripts that do the same job."""

import json
import os
import subprocess
import sys
import time

import clouds
import cv2
import numpy as np
import pandas as pd
import pytest
from report import duration, times

ROUNDS = 3
POLYFIT = "print(np.polyfit(*{}.T, 1)[0])"
LOADTXT = "import numpy as np; " + POLYFIT.format("np.loadtxt('in', delimiter=',', skiprows=1)")
PANDAS = "import numpy as np, pandas as pd; " + POLYFIT.format("pd.read_csv('in'{}).values")
NPY = "import numpy as np; " + POLYFIT.format("np.load('in')")
GROUP_BY = """import numpy as np, pandas as pd
fits = pd.read_csv('in').groupby('id').apply(lambda part: np.polyfit(part.x, part.y, 1)[0])
print(fits.iloc[0], fits.to_json())"""
HOUGH = """import cv2
for _ in range({}):
    image = cv2.imread('in', 0)
    print(cv2.HoughCircles(image, cv2.HOUGH_GRADIENT_ALT, 1.5, 20, param1=300, param2=0.9)[0, 0, 2])
"""


def timed(folder, *arguments):
    """Return the least time of a few runs, with compiled bytecode as after an install."""
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    seconds = []
    for _ in range(ROUNDS + 1):
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True
        )
        seconds.append(time.perf_counter() - start)
        assert done.returncode == 0, done.stderr
    return min(seconds), done.stdout


def jobs(path):
    """Write each job's input; yield its name, the command's arguments, and the peers' scripts."""
    rng, line = np.random.default_rng(0), "line in"
    for rows in (100, 3_000_000):
        table = pd.DataFrame(dict(zip("xy", clouds.noisy_line(rng, rows), strict=True))).round(6)
        table.to_csv(path, index=False)
        yield f"CSV, {rows:,} rows", line, {"np.loadtxt": LOADTXT, "pandas": PANDAS.format("")}
    np.savetxt(path, table[:1_000_000], "%14.6f")
    yield "aligned, 1,000,000 rows", line, {"np.loadtxt": NPY.replace("load", "loadtxt")}
    with open(path, "wb") as file:
        np.save(file, table.values)
    yield f".npy, {rows:,} rows", line, {"np.load": NPY}
    table[:100].to_csv(path, index=False, sep=";", decimal=",")
    yield "decimal commas, 100 rows", line, {"pandas": PANDAS.format(", sep=';', decimal=','")}
    table[:200_000].assign(id=np.arange(200_000) // 20).to_csv(path, index=False)
    yield "10,000 groups of 20", f"{line} --group-by id", {"pandas": GROUP_BY}
    image = cv2.circle(np.full((480, 640), 40, np.uint8), (300, 200), 80, 220, -1, cv2.LINE_AA)
    image = cv2.GaussianBlur(image, (0, 0), 1) + rng.integers(0, 9, image.shape, np.uint8)
    path.write_bytes(cv2.imencode(".png", image)[1])
    for count in (1, 50):
        peers = {"cv2.HoughCircles": HOUGH.format(count)}
        yield f"640 x 480 PNG, {count}", "detect" + " in" * count, peers


def test_command(record_table, tmp_path):
    rows = []
    for job, arguments, peers in jobs(tmp_path / "in"):
        ours, output = timed(tmp_path, "-m", "fastfit", *arguments.split(), "--json")
        found = np.ravel(json.loads(output))[0]
        answer = found["circles"][0]["radius"] if "circles" in found else found["slope"]
        lead = [job, duration(ours)]
        for name, script in peers.items():
            seconds, output = timed(tmp_path, "-c", script)
            assert float(output.split()[0]) == pytest.approx(answer, rel=0.02)
            rows.append([*lead, name, duration(seconds), times(seconds / ours)])
            lead = ["", ""]
    record_table("command", ["job", "fastfit", "script with", "its time", "ratio"], rows)


def test_import(record_table, tmp_path):
    code = "import numpy; from time import time; t = time(); import fastfit; print(time() - t)"
    seconds = np.median([float(timed(tmp_path, "-c", code)[1]) for _ in range(5)])
    row = ["`import fastfit`, after NumPy", duration(seconds)]
    record_table("import", ["job", "median time"], [row])
