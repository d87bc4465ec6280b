"""The pixel kernels, compiled for the avx2 instruction set."""

include "pixels/table.pyx"
