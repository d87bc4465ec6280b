from fastfit._core.shapes.descriptor import Descriptor
from fastfit.space import Plane

PLANE: Descriptor[Plane]
