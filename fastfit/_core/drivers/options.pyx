"""Check the keyword arguments, and gather them into Options."""

from operator import index

import numpy as np

from libc.math cimport INFINITY, isfinite
from libc.stdint cimport uint64_t

# In the order of the Method enum.
METHOD_NAMES = (
    "orthogonal", "ols", "deming", "york",
    "geometric", "hyper", "taubin", "pratt", "kasa", "three-point", "svr", "edges",
)


cdef void default_options(Options* options, Method method) noexcept nogil:
    options[0] = Options(method, False, False, 0, 0, 0, INFINITY, False, 0, 0, 0)


cdef inline int find_method(object name, int first, int last) except -1:
    cdef int method
    for method in range(first, last + 1):  # literals are interned, so this is the usual case
        if name is METHOD_NAMES[method]:
            return method
    allowed = METHOD_NAMES[first:last + 1]
    if not isinstance(name, str) or name not in allowed:
        raise ValueError(f"method must be one of {allowed}, not {name!r}")
    return first + allowed.index(name)


cdef double real_number(object value, str name) except? -1:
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


cdef inline bint has_axes(object values) except -1:
    return not (values is None or isinstance(values, (float, int))) and np.ndim(values) > 0


cdef int choose_errors(
    Options* options, object weights, object sigma_x, object sigma_y, object correlation
) except -1:
    if correlation is not None and (sigma_x is None or sigma_y is None):
        raise ValueError("correlation needs both sigma_x and sigma_y")
    if weights is not None:
        raise ValueError("give either weights or sigmas, not both: a weight is 1 / sigma^2")
    if sigma_x is None:
        options.method = Method.OLS
    elif options.method == Method.OLS:
        raise ValueError("method='ols' takes x as exact, which contradicts sigma_x")
    elif has_axes(sigma_x) or has_axes(sigma_y) or has_axes(correlation):
        options.method = Method.YORK
    else:
        options.method = Method.DEMING
    return 0


cdef int choose_line(
    Options* options, object method, object weights, object sigma_x, object sigma_y,
    object correlation, object through,
) except -1:
    """Start the options of a line; return whether its points have error columns."""
    default_options(options, <Method>find_method(method, Method.ORTHOGONAL, Method.OLS))
    if through is not None:
        x, y = pair(through, "through must be one point (x, y)")
        options.has_through = True
        options.through_x = real_number(x, "through")
        options.through_y = real_number(y, "through")
        if not (isfinite(options.through_x) and isfinite(options.through_y)):
            raise ValueError(f"through must be finite, not {through!r}")
    if sigma_x is None and sigma_y is None and correlation is None:
        return False
    choose_errors(options, weights, sigma_x, sigma_y, correlation)
    return True


cdef int choose_circle(Options* options, object method, object radius) except -1:
    default_options(options, <Method>find_method(method, Method.GEOMETRIC, Method.KASA))
    if radius is None:
        return 0
    if options.method != Method.GEOMETRIC:
        raise ValueError(f"radius needs method='geometric': {method!r} cannot constrain it")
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
