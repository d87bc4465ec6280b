"""The pixel kernels, compiled for the baseline instruction set."""

include "pixels/table.pyx"
