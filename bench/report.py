"""Turn timings into the table and chart, and write them into the manual."""

import os
import platform
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

DOCS = Path(__file__).resolve().parent.parent / "docs"
HEADER = ["job", "size", "fastfit", "peer", "its time", "ratio"]


def duration(seconds):
    for unit, scale in (("ns", 1e9), ("us", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:.3g} s"


def times(ratio):
    return f"{ratio:,.0f}x" if ratio >= 99.5 else f"{ratio:.1f}x" if ratio >= 2 else f"{ratio:.2f}x"


def markdown(header, rows):
    rows = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def aligned(header, rows):
    rows = [[str(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def ratio_rows(race, seconds):
    ours = seconds["fastfit"]
    lead = [race.job, f"{race.size:,}", duration(ours)]
    for peer in race.targets:
        yield [*lead, peer, duration(seconds[peer]), times(seconds[peer] / ours)]
        lead = ["", "", ""]


def misses(race, seconds):
    """Describe the targets that were not reached, for the terminal only."""
    for peer, target in race.targets.items():
        ratio = seconds[peer] / seconds["fastfit"]
        if target and ratio < target:
            yield f"{race.job}, {race.size:,}: {times(ratio)} over {peer}, wanted {target:g}x"


def machine():
    from importlib.metadata import version

    from fastfit._kernels.dispatch import KERNEL_SET

    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores, "
        f"{platform.system()} {platform.machine()}, {KERNEL_SET} kernels; "
        f"Python {platform.python_version()}, NumPy {version('numpy')}, "
        f"OpenCV {version('opencv-contrib-python-headless')}."
    )


def write_section(name, text):
    """Replace what stands between a pair of markers, in whichever page has them."""
    pattern = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    for path in DOCS.glob("*.md"):
        page = path.read_text(encoding="utf-8")
        if pattern.search(page):
            path.write_text(pattern.sub(lambda at: f"{at[1]}{text}\n{at[2]}", page), "utf-8")
            return
    raise LookupError(f"no page under docs/ has a <!-- {name} --> section")


def save_chart(figure, name):
    (DOCS / "images").mkdir(exist_ok=True)
    figure.savefig(DOCS / "images" / f"{name}.png", dpi=90)
    plt.close(figure)


def draw_ratios(results):
    """Draw each job's lead over its fastest peer, for the races that have a target."""
    leads = {}
    for race, seconds in results:
        rivals = [seconds[peer] for peer, goal in race.targets.items() if goal and goal >= 1]
        if rivals:
            leads.setdefault(race.job, []).append((race.size, min(rivals) / seconds["fastfit"]))
    figure, ax = plt.subplots(figsize=(9, 1.4 + 0.3 * len(leads)), layout="constrained")
    for row, points in enumerate(leads.values()):
        sizes, ratios = np.transpose(points)
        dots = ax.scatter(ratios, [row] * len(ratios), c=np.log10(sizes), vmin=1, vmax=7, zorder=3)
    ax.axvline(1, color="black", linewidth=1)
    ax.axvline(2, color="grey", linewidth=1, linestyle=":")
    ax.set(xscale="log", xlabel="times as fast as the fastest peer, on one core")
    ax.set_yticks(range(len(leads)), leads)
    ax.xaxis.set_major_formatter("{x:g}x")
    ax.invert_yaxis()
    ax.grid(alpha=0.3)
    figure.colorbar(dots, label="log10 of the size")
    save_chart(figure, "speed")
