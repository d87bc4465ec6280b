from fastfit._types import Floats

def regress_grid(
    labels: object, kernel: str, bound: float, sigma: float, epsilon: float, /
) -> Floats: ...
