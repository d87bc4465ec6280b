"""Choose the instruction set once, and hand out its tables of kernels."""

import os
from importlib import import_module
from importlib.util import find_spec

from cpython.pycapsule cimport PyCapsule_GetPointer


cdef extern from "cpu.h":
    bint cpu_has_avx2()


cdef str choose():
    # Merely importing an AVX2 module kills an older CPU, so ask the CPU first.
    available = ["baseline"]
    if cpu_has_avx2() and find_spec("fastfit._kernels.points_avx2"):
        available.append("avx2")
    wanted = os.environ.get("FASTFIT_KERNELS", "").lower() or available[len(available) - 1]
    if wanted not in available:
        raise ImportError(f"FASTFIT_KERNELS must be one of {available} here, not {wanted!r}")
    return wanted


KERNEL_SET = choose()


cdef const void* kernel_table(str family) except NULL:
    module = import_module(f"fastfit._kernels.{family}_{KERNEL_SET}")
    return PyCapsule_GetPointer(module.table, NULL)
