from fastfit._core.shapes.descriptor import Descriptor
from fastfit.line import Line

LINE: Descriptor[Line]
