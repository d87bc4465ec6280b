from fastfit._core.shapes.descriptor import Descriptor
from fastfit.space import Cylinder

CYLINDER: Descriptor[Cylinder]
