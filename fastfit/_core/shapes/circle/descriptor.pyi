from fastfit._core.shapes.descriptor import Descriptor
from fastfit.circle import Circle

CIRCLE: Descriptor[Circle]
