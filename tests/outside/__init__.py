"""Compile caller.pyx as its own project would."""

import os
import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import fastfit


def build(folder, optimise=False):
    shutil.copy(Path(__file__).with_name("caller.pyx"), folder)
    environment = {
        **os.environ,
        "PYTHONPATH": str(Path(fastfit.__file__).parent.parent),  # the copy under test
        "CFLAGS": "-O2" if optimise else "-O0",
    }
    command = [sys.executable, "-m", "Cython.Build.Cythonize", "-i", "caller.pyx"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    spec = spec_from_file_location("caller", Path(folder, "caller" + EXTENSION_SUFFIXES[0]))
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
