"""Refuse quantities whose bare numbers cannot be compared, for results carry no unit."""

from typing import Any

# Each library's name for the test of whether one of its units converts to another.
CONVERTS = {"astropy": "is_equivalent", "pint": "is_compatible_with", "unyt": "same_dimensions_as"}
# These libraries have no units, and pandas is slow to say that it lacks an attribute.
WITHOUT_UNITS = ("builtins", "numpy", "pandas")


def library_of(kind: type) -> str:
    """Return the package that defines a type."""
    return kind.__module__.partition(".")[0]


def unit_of(values: Any) -> Any:
    """Return the unit of a quantity or of a list of them, or None."""
    if isinstance(values, (list, tuple)):
        return unit_of(values[0]) if values else None
    if library_of(type(values)) not in WITHOUT_UNITS:
        for name in ("unit", "units"):
            if library_of(type(unit := getattr(values, name, None))) in CONVERTS:
                return unit
    return None


def _differ(first: Any, second: Any) -> bool:
    if first is None or second is None:
        return False
    return bool(first != second if library_of(type(first)) == library_of(type(second)) else True)


def _converts(first: Any, second: Any) -> bool:
    library = library_of(type(first))
    return library != library_of(type(second)) or bool(getattr(first, CONVERTS[library])(second))


def _refuse(name: str, unit: Any, other_name: str, other: Any) -> None:
    raise ValueError(
        f"{name} is in {unit} but {other_name} in {other}, and results carry no unit; "
        "convert one of them, or pass plain numbers"
    )


def check_parts(parts: Any, name: str) -> None:
    """Refuse a list whose items are in several units."""
    first = None
    for index, unit in enumerate(map(unit_of, parts)):
        first = unit if first is None else first
        if _differ(unit, first):
            _refuse(f"{name}[{index}]", unit, "an earlier item", first)


def check_units(x: Any, y: Any, columns: dict[str, Any]) -> None:
    """Refuse metres beside centimetres, but not beside seconds. `columns` are sigmas or weights."""
    across = unit_of(x)
    up = across if y is None else unit_of(y)
    if _differ(across, up) and _converts(across, up):
        _refuse("x", across, "y", up)
    for name, axis, unit in (("sigma_x", "x", across), ("sigma_y", "y", up)):
        if unit is not None and _differ(given := unit_of(columns.get(name)), unit):
            _refuse(name, given, axis, unit)
    if up is not None and (given := unit_of(columns.get("weights"))) is not None:
        wanted = up**-2  # other weights are only relative, but these give chi2 its scale
        if _differ(given, wanted) and _converts(given, wanted):
            _refuse("weights", given, "1 / y^2", wanted)
