from fastfit._core.shapes.descriptor import Descriptor
from fastfit.space import Sphere

SPHERE: Descriptor[Sphere]
