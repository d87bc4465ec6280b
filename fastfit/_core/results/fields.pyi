from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Field:
    def column(self, records: NDArray[np.void]) -> NDArray[np.float64]: ...

RECORD: np.dtype[np.void]
LINE_FIELDS: dict[str, Field]
CIRCLE_FIELDS: dict[str, Field]
