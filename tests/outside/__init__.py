"""Compile a .pyx of this folder as its own project would."""

import os
import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np

import fastfit


def build(folder, optimise=False, name="caller"):
    shutil.copy(Path(__file__).with_name(f"{name}.pyx"), folder)
    kernels = Path(fastfit.__file__).with_name("_kernels")
    environment = {
        **os.environ,
        "PYTHONPATH": str(Path(fastfit.__file__).parent.parent),  # the copy under test
        "CFLAGS": f"-O{2 if optimise else 0} -I{kernels} -I{np.get_include()}",
    }
    command = [sys.executable, "-m", "Cython.Build.Cythonize", "-i", f"{name}.pyx"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    spec = spec_from_file_location(name, Path(folder, name + EXTENSION_SUFFIXES[0]))
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
