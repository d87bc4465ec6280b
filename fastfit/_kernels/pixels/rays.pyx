# Look for an outline's edge along rays from its centre. Each lane of a vector is one ray.
#
# A profile holds the image along the rays at steps of one pixel: row `reach + k`, of MOST_RAYS
# columns, is k pixels outside the outline.
from libc.math cimport floor

from fastfit._kernels.pixel_table cimport (
    MOST_RAYS,
    MOST_REACH,
    PACK,
    TERMS,
    Fan,
    Gate,
    Outline,
    Plane,
    Sums,
)

# An edge nearer than this to the image's border is bent by it.
cdef float BORDER = 1.5


cdef struct Window:
    # The part of a plane around an outline. Coordinates from its corner keep their precision.
    const float* pixels
    int stride
    float x, y  # of the outline's centre
    float right, bottom  # the last place that can be interpolated


cdef struct Bundle:
    vec cos, sin
    vec cos2, sin2  # of twice the angle
    vec radius
    vec slope  # of the outline against a circle


cdef struct Peak:
    vec offset, strength, sharpness


cdef inline Window window_of(const Plane* plane, const Outline* outline) noexcept nogil:
    cdef double span = 2 * outline.radius + 2 * MOST_REACH
    cdef int left = <int>max(0.0, min(floor(outline.x - span), plane.width - 2.0))
    cdef int top = <int>max(0.0, min(floor(outline.y - span), plane.height - 2.0))
    return Window(
        plane.pixels + <Py_ssize_t>top * plane.stride + left,
        plane.stride,
        <float>(outline.x - left),
        <float>(outline.y - top),
        <float>((plane.width - 1 - left) * (1 - 2e-7)),
        <float>((plane.height - 1 - top) * (1 - 2e-7)),
    )


cdef inline vec interpolate(const Window* window, vec x, vec y) noexcept nogil:
    cdef int at[PACK]
    cdef vec left, right, upper, lower, across
    x = vmin(vmax(x, splat(0)), splat(window.right))
    y = vmin(vmax(y, splat(0)), splat(window.bottom))
    locate(x, y, window.stride, at)
    across = x - vtrunc(x)
    gather_pairs(window.pixels, at, &left, &right)
    upper = fmadd(across, right - left, left)
    gather_pairs(window.pixels + window.stride, at, &left, &right)
    lower = fmadd(across, right - left, left)
    return fmadd(y - vtrunc(y), lower - upper, upper)


cdef inline void aim(const Fan* fan, int first, Bundle* rays) noexcept nogil:
    rays.cos = load(fan.cos + first)
    rays.sin = load(fan.sin + first)
    rays.cos2 = (rays.cos - rays.sin) * (rays.cos + rays.sin)
    rays.sin2 = (rays.cos + rays.cos) * rays.sin


cdef inline vmask place(
    const Window* window, const Outline* outline, Fan* fan, int first, Bundle* rays
) noexcept nogil:
    """Find where the rays cross the outline, and return the mask of those inside the image."""
    cdef vec oval_cos = splat(<float>(2 * outline.oval_cos))
    cdef vec oval_sin = splat(<float>(2 * outline.oval_sin))
    cdef vec stretch, x, y
    cdef vmask inside
    aim(fan, first, rays)
    stretch = splat(1) / (splat(1) - fmadd(oval_cos, rays.cos2, oval_sin * rays.sin2))
    rays.radius = splat(<float>outline.radius) * vsqrt(stretch)
    rays.slope = (oval_sin * rays.cos2 - oval_cos * rays.sin2) * stretch
    x = fmadd(rays.radius, rays.cos, splat(window.x))
    y = fmadd(rays.radius, rays.sin, splat(window.y))
    inside = above(
        vmin(vmin(x, splat(window.right) - x), vmin(y, splat(window.bottom) - y)),
        splat(BORDER),
    )
    store(fan.radius + first, rays.radius)
    store(fan.visible + first, where(inside, splat(1)))
    return inside


cdef inline void sample(
    const Window* window, const Bundle* rays, int reach, float* profile, int stride
) noexcept nogil:
    cdef vec distance
    cdef int k
    for k in range(2 * reach + 1):
        # A ray stops at the centre, beyond which lies the outline's other side.
        distance = vmax(rays.radius + splat(k - reach), splat(0))
        store(profile + k * stride, interpolate(
            window,
            fmadd(distance, rays.cos, splat(window.x)),
            fmadd(distance, rays.sin, splat(window.y)),
        ))


cdef inline vec peak_shift(vec before, vec middle, vec after) noexcept nogil:
    return splat(0.5) * (before - after) / ((before - middle) + (after - middle))


cdef inline Peak best_peak(
    const float* profile, int stride, int reach, const Gate* gate, vec tolerance
) noexcept nogil:
    """Find the peak of the gradient that is strongest, after a discount for its distance."""
    cdef vec sign = splat(0.5 * gate.polarity)
    cdef vec fading = splat(1) / (tolerance + splat(1))
    cdef vec before = sign * (load(profile + 2 * stride) - load(profile))
    cdef vec middle = sign * (load(profile + 3 * stride) - load(profile + stride))
    cdef vec record = splat(0)
    cdef vec place_of_best = record
    cdef vec best_before = splat(-1)
    cdef vec best = record
    cdef vec best_after = best_before
    cdef vec after, score, distance
    cdef vmask better
    cdef int k
    for k in range(2, 2 * reach - 1):
        after = sign * (load(profile + (k + 2) * stride) - load(profile + k * stride))
        distance = splat(k - reach) * fading
        score = where(
            both(above((middle - before) * middle, splat(0)),
                 above((middle - after) * middle, splat(-1e-30))),
            vmax(middle, splat(-gate.reversal) * middle) * (splat(1) - distance * distance),
        )
        better = above(score, record)
        record = either(better, score, record)
        place_of_best = either(better, splat(k - reach), place_of_best)
        best_before = either(better, before, best_before)
        best = either(better, middle, best)
        best_after = either(better, after, best_after)
        before = middle
        middle = after
    return Peak(
        place_of_best + peak_shift(best_before, best, best_after),
        best,
        splat(2) - (best_before + best_after) / best,
    )


cdef inline vec biweight(vec value, vec limit) noexcept nogil:
    """Return the root of Tukey's weight."""
    value = value / limit
    return vmax(splat(1) - value * value, splat(0))


cdef inline void record_peak(
    Peak peak, vec weight, vec tolerance, const Gate* gate, Fan* fan, int first
) noexcept nogil:
    cdef vec near = biweight(peak.offset, tolerance)
    cdef vmask strong = above(vabs(peak.strength), splat(gate.weakest))
    store(fan.offset + first, peak.offset)
    store(fan.sharpness + first, peak.sharpness)
    store(fan.strength + first, peak.strength * load(fan.visible + first))
    store(fan.weight + first, where(strong, near * near * weight * load(fan.visible + first)))


cdef inline void list_terms(const Bundle* rays, vec* terms) noexcept nogil:
    """Give how far the outline moves along the rays for a step of each unknown."""
    terms[0] = rays.cos
    terms[1] = rays.sin
    terms[2] = splat(1)
    terms[3] = rays.cos2
    terms[4] = rays.sin2


cdef inline vec tolerance_of(const Gate* gate, const Bundle* rays) noexcept nogil:
    """Widen the gate where the outline is least certain."""
    cdef vec terms[TERMS]
    cdef vec variance = splat(gate.tolerance * gate.tolerance)
    cdef vec partial
    cdef const float* doubts
    cdef int row, column
    list_terms(rays, terms)
    for row in range(TERMS):
        doubts = &gate.doubt[row * (row + 1) // 2]
        partial = splat(0.5 * doubts[row]) * terms[row]
        for column in range(row):
            partial = fmadd(splat(doubts[column]), terms[column], partial)
        variance = fmadd(partial + partial, terms[row], variance)
    return vmin(vmax(vsqrt(variance), splat(gate.tolerance)), splat(gate.widest))


cdef void probe(
    const Plane* plane, const Outline* outline, const Gate* gate, Fan* fan
) noexcept nogil:
    """Give each ray the edge that best passes the gate."""
    cdef Window window = window_of(plane, outline)
    cdef float profile[(2 * MOST_REACH + 1) * PACK]
    cdef vec tolerance, distance, x, y, tilt, limit
    cdef Peak nothing = Peak(splat(0), splat(0), splat(0))
    cdef Bundle rays
    cdef Peak peak
    cdef int vector, first, reach
    for vector in range(vectors(fan.count)):
        first = vector * LANES
        if not mask_bits(place(&window, outline, fan, first, &rays)):
            store(fan.tilt + first, splat(0))
            record_peak(nothing, splat(0), splat(1), gate, fan, first)
            continue
        tolerance = tolerance_of(gate, &rays) if gate.uncertain else splat(gate.tolerance)
        reach = 3  # a peak needs two samples on each side
        while reach < MOST_REACH and mask_bits(above(tolerance, splat(reach - 1.5))):
            reach += 1
        sample(&window, &rays, reach, profile, LANES)
        peak = best_peak(profile, LANES, reach, gate, tolerance)
        distance = rays.radius + peak.offset
        x = fmadd(distance, rays.cos, splat(window.x))
        y = fmadd(distance, rays.sin, splat(window.y))
        tilt = (
            interpolate(&window, x - rays.sin, y + rays.cos)
            - interpolate(&window, x + rays.sin, y - rays.cos)
        ) / (splat(2 * gate.polarity) * peak.strength) + rays.slope
        tilt = vmin(vmax(tilt, splat(-9)), splat(9))  # no edge gives a steep one, not NaN
        store(fan.tilt + first, tilt)
        limit = splat(gate.tilt) + (tolerance - splat(gate.tolerance)) / rays.radius
        record_peak(peak, biweight(tilt, limit), tolerance, gate, fan, first)


cdef void sample_profiles(
    const Plane* plane, const Outline* outline, int reach, Fan* fan, float* profile
) noexcept nogil:
    cdef Window window = window_of(plane, outline)
    cdef Bundle rays
    cdef int vector, first
    for vector in range(vectors(fan.count)):
        first = vector * LANES
        place(&window, outline, fan, first, &rays)
        sample(&window, &rays, reach, profile + first, MOST_RAYS)


cdef void pick_edges(const float* profile, int reach, const Gate* gate, Fan* fan) noexcept nogil:
    """Do as `probe` does, on profiles already sampled, and without regard to tilt."""
    cdef vec tolerance = splat(gate.tolerance)
    cdef Peak peak
    cdef int vector, first
    for vector in range(vectors(fan.count)):
        first = vector * LANES
        peak = best_peak(profile + first, MOST_RAYS, reach, gate, tolerance)
        record_peak(peak, splat(1), tolerance, gate, fan, first)


cdef void blend_rays(float* row, int count) noexcept nogil:
    """Smooth one row of a profile around the outline."""
    cdef float ring[MOST_RAYS + 4]
    cdef int vector, i
    for vector in range(vectors(count)):
        i = vector * LANES
        store(ring + i + 2, load(row + i))
    ring[0], ring[1] = row[count - 2], row[count - 1]
    ring[count + 2], ring[count + 3] = row[0], row[1]
    for vector in range(vectors(count)):
        i = vector * LANES
        store(row + i, binomial_about(ring + i + 2))


cdef float weighted_sum(const float* values, const float* weights, int count) noexcept nogil:
    """Sum over positive weights only, so that the other values may be NaN."""
    cdef vec summed = splat(0)
    cdef vec weight
    cdef int vector, i
    for vector in range(vectors(count)):
        i = vector * LANES
        weight = load(weights + i)
        summed = summed + where(above(weight, splat(0)), weight * load(values + i))
    return total(summed)


cdef inline void sum_terms(const Fan* fan, int unknowns, Sums* sums) noexcept nogil:
    cdef vec products[TERMS][TERMS + 1]
    cdef vec terms[TERMS]
    cdef vec squares = splat(0)
    cdef vec visible = squares
    cdef vec weight, offset, weighted
    cdef Bundle rays
    cdef int vector, first, row, column
    for row in range(unknowns):
        for column in range(row + 2):
            products[row][column] = squares
    for vector in range(vectors(fan.count)):
        first = vector * LANES
        aim(fan, first, &rays)
        list_terms(&rays, terms)
        weight = load(fan.weight + first)
        offset = where(above(weight, splat(0)), load(fan.offset + first))
        squares = fmadd(weight * offset, offset, squares)
        visible = visible + load(fan.visible + first)
        for row in range(unknowns):
            weighted = weight * terms[row]
            for column in range(row + 1):
                products[row][column] = fmadd(weighted, terms[column], products[row][column])
            products[row][row + 1] = fmadd(weighted, offset, products[row][row + 1])
    for row in range(unknowns):
        for column in range(row + 1):
            sums.products[row * (row + 1) // 2 + column] = total(products[row][column])
        sums.offsets[row] = total(products[row][row + 1])
    sums.squares = total(squares)
    sums.visible = total(visible)


cdef void sum_rays(const Fan* fan, int unknowns, Sums* sums) noexcept nogil:
    """Form the normal equations of a circle (3 unknowns) or an ellipse (5)."""
    if unknowns == TERMS:
        sum_terms(fan, TERMS, sums)
    else:
        sum_terms(fan, 3, sums)
