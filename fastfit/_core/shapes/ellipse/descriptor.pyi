from fastfit._core.shapes.descriptor import Descriptor
from fastfit.ellipse import Ellipse

ELLIPSE: Descriptor[Ellipse]
