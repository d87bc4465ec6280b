"""How the package imports and chooses its kernels."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT


def python(code, folder, **environment):
    command = [sys.executable, "-c", code]
    environment = {**os.environ, **environment}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


SHOW = "import fastfit; fastfit.show_config()"


def test_baseline_can_be_forced(tmp_path):
    code = f"{SHOW}; import sys; print(*sys.modules)"
    output = python(code, tmp_path, FASTFIT_KERNELS="baseline").stdout
    assert "kernels: baseline" in output
    assert "avx" not in output


@pytest.mark.skipif(platform.system() != "Linux", reason="reads the CPU's flags from /proc")
def test_default_kernels_follow_the_cpu(tmp_path):
    flags = set(Path("/proc/cpuinfo").read_text().split())
    is_x86 = platform.machine() == "x86_64"  # under emulation, the flags are the host's
    expected = "avx2" if is_x86 and {"avx2", "fma"} <= flags else "baseline"
    expected = "avx512" if is_x86 and {"avx512vl", "avx512_vbmi2"} <= flags else expected
    assert f"kernels: {expected}" in python(SHOW, tmp_path, FASTFIT_KERNELS="").stdout


def test_unknown_kernel_set(tmp_path):
    assert "FASTFIT_KERNELS must be one of" in python(SHOW, tmp_path, FASTFIT_KERNELS="x").stderr


def test_uncompiled_folder_says_what_to_do(tmp_path):
    binaries = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(ROOT / "fastfit", tmp_path / "fastfit", ignore=binaries)
    assert "pip install -e ." in python("import fastfit", tmp_path, PYTHONSAFEPATH="").stderr


def test_import_needs_only_numpy(tmp_path):
    code = "import sys, numpy; old = set(sys.modules); import fastfit; print(*{*sys.modules} - old)"
    loaded = {name.partition(".")[0] for name in python(code, tmp_path).stdout.split()}
    others = loaded - sys.stdlib_module_names - {"numpy"}
    assert {name for name in others if "cython" not in name} == {"fastfit"}
