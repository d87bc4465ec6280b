"""Compile the Cython modules. Everything else about the package is in pyproject.toml."""

import gc
import os
import platform
import sysconfig
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup

MSVC = sysconfig.get_platform().startswith("win")
TARGET = os.environ.get("ARCHFLAGS") or sysconfig.get_platform() or platform.machine()
X86 = ("x86_64" in TARGET or "amd64" in TARGET) and "arm64" not in TARGET

# Strict IEEE: fast-math breaks the NaN checks, and contraction breaks exact collinearity tests.
# Nothing reads errno or traps, and the compiler vectorises more once it knows that.
GNU_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
COMMON_FLAGS = ["/O2"] if MSVC else GNU_FLAGS
AVX512_FLAGS = ["-mfma", *(f"-mavx512{part}" for part in ("f", "dq", "cd", "bw", "vl"))]
SET_FLAGS = {
    "baseline": [],
    "avx2": ["/arch:AVX2"] if MSVC else ["-mavx2", "-mfma"],
    "avx512": ["/arch:AVX512"] if MSVC else [*AVX512_FLAGS, "-mprefer-vector-width=512"],
}
# Pairing up scalar loads makes each wait for the two separate stores before it to retire.
SCALAR_FLAGS = [] if MSVC else ["-fno-tree-slp-vectorize"]
# A kernel's steps are handed to its loop as pointers, and must end up inside that loop.
ALWAYS_INLINE = "__forceinline" if MSVC else "inline __attribute__((always_inline))"
HEADERS = [header.as_posix() for header in Path("fastfit/_kernels").glob("*.h")]
AS_PYTHON = {
    "language_level": 3,
    "auto_pickle": False,
    "annotation_typing": False,
    "emit_code_comments": False,
}
DIRECTIVES = {
    **AS_PYTHON,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}


def extension(source: Path) -> Extension:
    """Describe one module; a kernel module's name ends in its instruction set."""
    instruction_set = source.stem.rpartition("_")[2]
    is_kernel = instruction_set in SET_FLAGS
    macros = [("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION"), ("CYTHON_CLINE_IN_TRACEBACK", "0")]
    flags = COMMON_FLAGS + SET_FLAGS.get(instruction_set, SCALAR_FLAGS)
    if is_kernel:
        macros.append(("CYTHON_INLINE", ALWAYS_INLINE))
    flags += os.environ.get("FASTFIT_CFLAGS", "").split()  # unlike CFLAGS, these come last
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[np.get_include(), "fastfit/_kernels"],
        depends=HEADERS if is_kernel else [],
        define_macros=list(macros),
        extra_compile_args=flags,
        language="c++" if MSVC and is_kernel else "c",
    )


# A folder without __init__.py holds sources that the modules beside it include.
sources = [
    source
    for source in sorted(Path("fastfit").rglob("*.pyx"))
    if (source.parent / "__init__.py").exists() and (X86 or "_avx" not in source.stem)
]
# Python spends longer on these modules' keywords and checks than the core spends on a small fit.
COMPILED = ("line", "circle", "ellipse", "space", "batch", "_core/data/grouping")

if __name__ == "__main__":  # Cython's worker processes import this file
    gc.set_threshold(200_000, 50, 50)  # by default, Cython spends a third of its time collecting
    cores = os.cpu_count() or 1
    shared = {"build_dir": "build/cython", "nthreads": cores if platform.system() == "Linux" else 0}
    modules = cythonize([*map(extension, sources)], compiler_directives=DIRECTIVES, **shared)
    python = [extension(Path(f"fastfit/{module}.py")) for module in COMPILED]
    modules += cythonize(python, compiler_directives=AS_PYTHON, **shared)
    setup(ext_modules=modules, options={"build_ext": {"parallel": cores}})
