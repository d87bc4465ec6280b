from fastfit._types import Floats

def power_series(
    series: tuple[float, ...], middle: float, half: float, rms: float, /
) -> Floats: ...
def power_rows(
    series_rows: Floats, middles: Floats, halves: Floats, spreads: Floats, /
) -> Floats: ...
def evaluate(
    series_rows: tuple[float, ...], middle: float, half: float, values: Floats, /
) -> None: ...
