from fastfit._core.shapes.descriptor import Descriptor
from fastfit.space import Line3D

LINE3D: Descriptor[Line3D]
