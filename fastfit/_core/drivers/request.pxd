# A fit as the caller asked for it: the checked options, and the shape that they describe.
from libc.stdint cimport uint8_t

from fastfit._core.base.arguments cimport choose_robust, omits_nan
from fastfit._core.base.types cimport Fit, Options, Points
from fastfit._core.data.origins cimport choose_origin, may_be_long
from fastfit._core.robust.fit cimport fit_robust
from fastfit._core.shapes.descriptor cimport Descriptor, Shape
from fastfit._kernels.point_table cimport SPACE, UNWEIGHTED, WEIGHTED, WITH_ERRORS, Extras, X, Y


cdef struct Request:
    Shape shape
    Options options
    Extras extras
    bint omit


cdef inline int prepare(
    Request* request, Descriptor descriptor, bint is_cloud, method, weights, tuple errors,
    constraint, robust, threshold, nan_policy, seed,
) except -1:
    """`errors` is (sigma_x, sigma_y, correlation) or None, and `constraint` is e.g. a radius."""
    descriptor.choose(&request.options, method, constraint, errors, is_cloud)
    request.extras = UNWEIGHTED if weights is None else WEIGHTED
    if errors is not None:
        if weights is not None:
            raise ValueError("give either weights or sigmas, not both: a weight is 1 / sigma^2")
        request.extras = WITH_ERRORS
    choose_robust(&request.options, robust, threshold, seed)
    if descriptor.form_methods >> request.options.method & 1:
        if weights is not None or request.options.robust:
            raise ValueError(
                f"method={method!r} is decided by the extreme points, so it takes no weights and "
                "cannot be robust; to leave points out, mask them or pass a robust fit's inliers"
            )
    request.omit = omits_nan(nan_policy)
    descriptor.describe(&request.options, request.extras, &request.shape)
    return 0


cdef inline int run_as_given(
    const Request* request, const Points* points, Fit* fit, uint8_t* inliers
) except -1 nogil:
    if request.options.robust:
        return fit_robust(&request.shape, points, &request.options, fit, inliers)
    return request.shape.fit(points, &request.options, fit)


cdef inline int run_about_origin(
    Request request, Points points, Fit* fit, uint8_t* inliers
) except -1 nogil:
    cdef double origin[SPACE]
    cdef int status
    if not choose_origin(&points, origin):
        return run_as_given(&request, &points, fit, inliers)
    request.options.through_x -= origin[X]
    request.options.through_y -= origin[Y]
    status = run_as_given(&request, &points, fit, inliers)
    request.shape.translate(&fit.model, origin)
    return status


cdef inline int run(
    const Request* request, const Points* points, Fit* fit, uint8_t* inliers
) except -1 nogil:
    """Fit one shape. `inliers` has a byte for each point if the fit is robust."""
    if may_be_long(points):
        return run_about_origin(request[0], points[0], fit, inliers)
    return run_as_given(request, points, fit, inliers)
