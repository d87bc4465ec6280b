from fastfit._core.shapes.descriptor import Descriptor
from fastfit.space import Circle3D

CIRCLE3D: Descriptor[Circle3D]
