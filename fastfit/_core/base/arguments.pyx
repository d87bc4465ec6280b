"""Check the keyword arguments that several functions share."""

from operator import index

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t


cdef int find_method(object name, tuple allowed) except -1:
    cdef int method
    for method in range(len(allowed)):  # literals are interned, so this is the usual case
        if name is allowed[method]:
            return method
    if not isinstance(name, str) or name not in allowed:
        raise ValueError(f"method must be one of {allowed}, not {name!r}")
    return allowed.index(name)


cdef double real_number(object value, str name) except? -1:
    if type(value) is not float and type(value) is not int:
        unit = getattr(value, "unit", getattr(value, "units", ""))
        if unit is not None and not isinstance(unit, str):  # text is only a label, as in xarray
            raise TypeError(f"{name} must be a plain number, in the points' unit, not {value}")
    try:
        return value
    except TypeError:
        raise TypeError(f"{name} must be a number, not {value!r}") from None


cdef double positive_number(object value, str name) except -1:
    cdef double number = real_number(value, name)
    if not 0 < number < INFINITY:
        raise ValueError(f"{name} must be positive and finite, not {value!r}")
    return number


cdef Py_ssize_t whole_number(object value, str name, Py_ssize_t least, Py_ssize_t most) except -1:
    try:
        number = index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    if number > most:
        raise ValueError(f"{name} must be at most {most}, not {number}")
    return number


cdef tuple pair(object values, str complaint):
    try:
        first, second = values
    except (TypeError, ValueError):
        raise ValueError(f"{complaint}, not {values!r}") from None
    return first, second


cdef bint has_axes(object values) except -1:
    return not (values is None or isinstance(values, (float, int))) and np.ndim(values) > 0


cdef int choose_radius(Options* options, object radius) except -1:
    """Take a known radius, bounds on it, or None."""
    if radius is None:
        return 0
    if not (isinstance(radius, tuple) or has_axes(radius)):
        options.radius_low = options.radius_high = positive_number(radius, "radius")
        return 0
    low, high = pair(radius, "radius must be a number or (low, high)")
    options.radius_low = 0 if low is None else real_number(low, "radius")
    options.radius_high = INFINITY if high is None else real_number(high, "radius")
    if not (0 <= options.radius_low <= options.radius_high and options.radius_high > 0
            and options.radius_low < INFINITY):
        raise ValueError(f"radius bounds must have 0 <= low <= high and high > 0, not {radius!r}")
    return 0


cdef uint64_t seed_bits(object seed) except? 0:
    if type(seed) is not int:
        if seed is None or isinstance(seed, np.random.Generator):
            return np.random.default_rng(seed).integers(2**64, dtype=np.uint64)
        try:
            seed = index(seed)
        except TypeError:
            raise TypeError(f"seed must be an integer or a NumPy Generator, not {seed!r}") from None
    if seed < 0:
        raise ValueError(f"seed must not be negative, not {seed}")
    return seed & 0xFFFFFFFFFFFFFFFF


cdef int choose_robust(Options* options, object robust, object threshold, object seed) except -1:
    options.robust = robust
    if not options.robust:
        if threshold is not None:
            raise ValueError("threshold needs robust=True")
        return 0
    if threshold is not None:
        options.threshold = positive_number(threshold, "threshold")
    options.seed = seed_bits(seed)
    return 0


cdef int omits_nan(object nan_policy) except -1:
    if isinstance(nan_policy, str):
        if nan_policy == "raise":
            return False
        if nan_policy == "omit":
            return True
    raise ValueError(f"nan_policy must be 'raise' or 'omit', not {nan_policy!r}")
