"""Choose the instruction set once, and hand out its tables of kernels."""

import os
from importlib import import_module
from importlib.util import find_spec

from cpython.pycapsule cimport PyCapsule_GetPointer


cdef extern from "cpu.h":
    bint cpu_has_avx2()
    bint cpu_has_avx512()
    bint cpu_has_vbmi2()


cdef tuple runnable_sets():
    # Merely importing a module for a wider set kills an older CPU, so ask the CPU first.
    if not (cpu_has_avx2() and find_spec("fastfit._kernels.points_avx2")):
        return ("baseline",)
    return ("baseline", "avx2", "avx512") if cpu_has_avx512() else ("baseline", "avx2")


cdef str choose(tuple runnable):
    # The CPUs that came before VBMI2 lower their clock for AVX-512, which slows all else down.
    suited = [name for name in runnable if name != "avx512" or cpu_has_vbmi2()]
    wanted = os.environ.get("FASTFIT_KERNELS", "").lower() or suited.pop()
    if wanted not in runnable:
        raise ImportError(f"FASTFIT_KERNELS must be one of {runnable} here, not {wanted!r}")
    return wanted


KERNEL_SETS = runnable_sets()
KERNEL_SET = choose(KERNEL_SETS)


cdef const void* kernel_table(str family, str name="table") except NULL:
    module = import_module(f"fastfit._kernels.{family}_{KERNEL_SET}")
    return PyCapsule_GetPointer(getattr(module, name), NULL)
