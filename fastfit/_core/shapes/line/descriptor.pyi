from typing import NamedTuple

from fastfit._core.shapes.descriptor import Descriptor
from fastfit.line import Line

LINE: Descriptor[Line]

class Inference(NamedTuple):
    name: str
    lags: int
    confidence: float
    quantile: float
