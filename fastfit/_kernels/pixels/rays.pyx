# Look for an outline's edge along rays from its centre. Each lane of a vector is one ray.
#
# A profile holds the image along the rays at steps of one pixel: row `reach + k`, of MOST_RAYS
# columns, is k pixels outside the outline.
from libc.math cimport floor

from fastfit._kernels.floats cimport (
    WIDTH,
    above,
    either,
    fetch,
    fetch_pairs,
    floats,
    greater,
    lane_bits,
    lane_sum,
    lesser,
    locate,
    magnitude,
    muladd,
    only,
    put,
    root,
    spread,
    vectors,
    whole,
)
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
    floats cos, sin
    floats cos2, sin2  # of twice the angle
    floats radius
    floats slope  # of the outline against a circle


cdef struct Peak:
    floats offset, strength, sharpness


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


cdef inline floats interpolate(const Window* window, floats x, floats y) noexcept nogil:
    cdef int at[PACK]
    cdef floats left, right, upper, lower, across
    x = lesser(greater(x, spread(0)), spread(window.right))
    y = lesser(greater(y, spread(0)), spread(window.bottom))
    locate(x, y, window.stride, at)
    across = x - whole(x)
    fetch_pairs(window.pixels, at, &left, &right)
    upper = muladd(across, right - left, left)
    fetch_pairs(window.pixels + window.stride, at, &left, &right)
    lower = muladd(across, right - left, left)
    return muladd(y - whole(y), lower - upper, upper)


cdef inline void aim(const Fan* fan, int first, Bundle* rays) noexcept nogil:
    rays.cos = fetch(fan.cos + first)
    rays.sin = fetch(fan.sin + first)
    rays.cos2 = (rays.cos - rays.sin) * (rays.cos + rays.sin)
    rays.sin2 = (rays.cos + rays.cos) * rays.sin


cdef inline floats place(
    const Window* window, const Outline* outline, Fan* fan, int first, Bundle* rays
) noexcept nogil:
    """Find where the rays cross the outline, and return the mask of those inside the image."""
    cdef floats oval_cos = spread(<float>(2 * outline.oval_cos))
    cdef floats oval_sin = spread(<float>(2 * outline.oval_sin))
    cdef floats stretch, x, y, inside
    aim(fan, first, rays)
    stretch = spread(1) / (spread(1) - muladd(oval_cos, rays.cos2, oval_sin * rays.sin2))
    rays.radius = spread(<float>outline.radius) * root(stretch)
    rays.slope = (oval_sin * rays.cos2 - oval_cos * rays.sin2) * stretch
    x = muladd(rays.radius, rays.cos, spread(window.x))
    y = muladd(rays.radius, rays.sin, spread(window.y))
    inside = above(
        lesser(lesser(x, spread(window.right) - x), lesser(y, spread(window.bottom) - y)),
        spread(BORDER),
    )
    put(fan.radius + first, rays.radius)
    put(fan.visible + first, only(inside, spread(1)))
    return inside


cdef inline void sample(
    const Window* window, const Bundle* rays, int reach, float* profile, int stride
) noexcept nogil:
    cdef floats distance
    cdef int k
    for k in range(2 * reach + 1):
        # A ray stops at the centre, beyond which lies the outline's other side.
        distance = greater(rays.radius + spread(k - reach), spread(0))
        put(profile + k * stride, interpolate(
            window,
            muladd(distance, rays.cos, spread(window.x)),
            muladd(distance, rays.sin, spread(window.y)),
        ))


cdef inline floats peak_shift(floats before, floats middle, floats after) noexcept nogil:
    return spread(0.5) * (before - after) / ((before - middle) + (after - middle))


cdef inline Peak best_peak(
    const float* profile, int stride, int reach, const Gate* gate, floats tolerance
) noexcept nogil:
    """Find the peak of the gradient that is strongest, after a discount for its distance."""
    cdef floats sign = spread(0.5 * gate.polarity)
    cdef floats fading = spread(1) / (tolerance + spread(1))
    cdef floats before = sign * (fetch(profile + 2 * stride) - fetch(profile))
    cdef floats middle = sign * (fetch(profile + 3 * stride) - fetch(profile + stride))
    cdef floats record = spread(0)
    cdef floats place_of_best = record
    cdef floats best_before = spread(-1)
    cdef floats best = record
    cdef floats best_after = best_before
    cdef floats after, score, distance, better
    cdef int k
    for k in range(2, 2 * reach - 1):
        after = sign * (fetch(profile + (k + 2) * stride) - fetch(profile + k * stride))
        distance = spread(k - reach) * fading
        score = only(
            only(above((middle - before) * middle, spread(0)),
                 above((middle - after) * middle, spread(-1e-30))),
            greater(middle, spread(-gate.reversal) * middle) * (spread(1) - distance * distance),
        )
        better = above(score, record)
        record = either(better, score, record)
        place_of_best = either(better, spread(k - reach), place_of_best)
        best_before = either(better, before, best_before)
        best = either(better, middle, best)
        best_after = either(better, after, best_after)
        before = middle
        middle = after
    return Peak(
        place_of_best + peak_shift(best_before, best, best_after),
        best,
        spread(2) - (best_before + best_after) / best,
    )


cdef inline floats biweight(floats value, floats limit) noexcept nogil:
    """Return the root of Tukey's weight."""
    value = value / limit
    return greater(spread(1) - value * value, spread(0))


cdef inline void record_peak(
    Peak peak, floats weight, floats tolerance, const Gate* gate, Fan* fan, int first
) noexcept nogil:
    cdef floats near = biweight(peak.offset, tolerance)
    cdef floats strong = above(magnitude(peak.strength), spread(gate.weakest))
    put(fan.offset + first, peak.offset)
    put(fan.sharpness + first, peak.sharpness)
    put(fan.strength + first, peak.strength * fetch(fan.visible + first))
    put(fan.weight + first, only(strong, near * near * weight * fetch(fan.visible + first)))


cdef inline void list_terms(const Bundle* rays, floats* terms) noexcept nogil:
    """Give how far the outline moves along the rays for a step of each unknown."""
    terms[0] = rays.cos
    terms[1] = rays.sin
    terms[2] = spread(1)
    terms[3] = rays.cos2
    terms[4] = rays.sin2


cdef inline floats tolerance_of(const Gate* gate, const Bundle* rays) noexcept nogil:
    """Widen the gate where the outline is least certain."""
    cdef floats terms[TERMS]
    cdef floats variance = spread(gate.tolerance * gate.tolerance)
    cdef floats partial
    cdef const float* doubts
    cdef int row, column
    list_terms(rays, terms)
    for row in range(TERMS):
        doubts = &gate.doubt[row * (row + 1) // 2]
        partial = spread(0.5 * doubts[row]) * terms[row]
        for column in range(row):
            partial = muladd(spread(doubts[column]), terms[column], partial)
        variance = muladd(partial + partial, terms[row], variance)
    return lesser(greater(root(variance), spread(gate.tolerance)), spread(gate.widest))


cdef void probe(
    const Plane* plane, const Outline* outline, const Gate* gate, Fan* fan
) noexcept nogil:
    """Give each ray the edge that best passes the gate."""
    cdef Window window = window_of(plane, outline)
    cdef float profile[(2 * MOST_REACH + 1) * PACK]
    cdef floats tolerance, distance, x, y, tilt, limit
    cdef Peak nothing = Peak(spread(0), spread(0), spread(0))
    cdef Bundle rays
    cdef Peak peak
    cdef int vector, first, reach
    for vector in range(vectors(fan.count)):
        first = vector * WIDTH
        if not lane_bits(place(&window, outline, fan, first, &rays)):
            put(fan.tilt + first, spread(0))
            record_peak(nothing, spread(0), spread(1), gate, fan, first)
            continue
        tolerance = tolerance_of(gate, &rays) if gate.uncertain else spread(gate.tolerance)
        reach = 3  # a peak needs two samples on each side
        while reach < MOST_REACH and lane_bits(above(tolerance, spread(reach - 1.5))):
            reach += 1
        sample(&window, &rays, reach, profile, WIDTH)
        peak = best_peak(profile, WIDTH, reach, gate, tolerance)
        distance = rays.radius + peak.offset
        x = muladd(distance, rays.cos, spread(window.x))
        y = muladd(distance, rays.sin, spread(window.y))
        tilt = (
            interpolate(&window, x - rays.sin, y + rays.cos)
            - interpolate(&window, x + rays.sin, y - rays.cos)
        ) / (spread(2 * gate.polarity) * peak.strength) + rays.slope
        tilt = lesser(greater(tilt, spread(-9)), spread(9))  # no edge gives a steep one, not NaN
        put(fan.tilt + first, tilt)
        limit = spread(gate.tilt) + (tolerance - spread(gate.tolerance)) / rays.radius
        record_peak(peak, biweight(tilt, limit), tolerance, gate, fan, first)


cdef void sample_profiles(
    const Plane* plane, const Outline* outline, int reach, Fan* fan, float* profile
) noexcept nogil:
    cdef Window window = window_of(plane, outline)
    cdef Bundle rays
    cdef int vector, first
    for vector in range(vectors(fan.count)):
        first = vector * WIDTH
        place(&window, outline, fan, first, &rays)
        sample(&window, &rays, reach, profile + first, MOST_RAYS)


cdef void pick_edges(const float* profile, int reach, const Gate* gate, Fan* fan) noexcept nogil:
    """Do as `probe` does, on profiles already sampled, and without regard to tilt."""
    cdef floats tolerance = spread(gate.tolerance)
    cdef Peak peak
    cdef int vector, first
    for vector in range(vectors(fan.count)):
        first = vector * WIDTH
        peak = best_peak(profile + first, MOST_RAYS, reach, gate, tolerance)
        record_peak(peak, spread(1), tolerance, gate, fan, first)


cdef void blend_rays(float* row, int count) noexcept nogil:
    """Smooth one row of a profile around the outline."""
    cdef float ring[MOST_RAYS + 4]
    cdef int vector, i
    for vector in range(vectors(count)):
        i = vector * WIDTH
        put(ring + i + 2, fetch(row + i))
    ring[0], ring[1] = row[count - 2], row[count - 1]
    ring[count + 2], ring[count + 3] = row[0], row[1]
    for vector in range(vectors(count)):
        i = vector * WIDTH
        put(row + i, binomial_about(ring + i + 2))


cdef float weighted_sum(const float* values, const float* weights, int count) noexcept nogil:
    """Sum over positive weights only, so that the other values may be NaN."""
    cdef floats summed = spread(0)
    cdef floats weight
    cdef int vector, i
    for vector in range(vectors(count)):
        i = vector * WIDTH
        weight = fetch(weights + i)
        summed = summed + only(above(weight, spread(0)), weight * fetch(values + i))
    return lane_sum(summed)


cdef inline void sum_terms(const Fan* fan, int unknowns, Sums* sums) noexcept nogil:
    cdef floats products[TERMS][TERMS + 1]
    cdef floats terms[TERMS]
    cdef floats squares = spread(0)
    cdef floats visible = squares
    cdef floats weight, offset, weighted
    cdef Bundle rays
    cdef int vector, first, row, column
    for row in range(unknowns):
        for column in range(row + 2):
            products[row][column] = squares
    for vector in range(vectors(fan.count)):
        first = vector * WIDTH
        aim(fan, first, &rays)
        list_terms(&rays, terms)
        weight = fetch(fan.weight + first)
        offset = only(above(weight, spread(0)), fetch(fan.offset + first))
        squares = muladd(weight * offset, offset, squares)
        visible = visible + fetch(fan.visible + first)
        for row in range(unknowns):
            weighted = weight * terms[row]
            for column in range(row + 1):
                products[row][column] = muladd(weighted, terms[column], products[row][column])
            products[row][row + 1] = muladd(weighted, offset, products[row][row + 1])
    for row in range(unknowns):
        for column in range(row + 1):
            sums.products[row * (row + 1) // 2 + column] = lane_sum(products[row][column])
        sums.offsets[row] = lane_sum(products[row][row + 1])
    sums.squares = lane_sum(squares)
    sums.visible = lane_sum(visible)


cdef void sum_rays(const Fan* fan, int unknowns, Sums* sums) noexcept nogil:
    """Form the normal equations of a circle (3 unknowns) or an ellipse (5)."""
    if unknowns == TERMS:
        sum_terms(fan, TERMS, sums)
    else:
        sum_terms(fan, 3, sums)
