# Look for an edge along each of a set of calipers. Each lane of a vector is one caliper.
#
# A profile holds the image along the calipers, in a row of MOST_CALIPERS columns for each step.
from fastfit._kernels.pixel_table cimport MOST_CALIPERS, MOST_REACH, PACK, Calipers, Gate, Plane

# Pixels. An edge nearer than this to the image's border is biased, as samples there are clamped.
cdef float BORDER = 1.5


cdef struct Window:
    # The part of a plane that some calipers lie in. Floats counted from its corner stay precise.
    const float* pixels
    int stride
    float right, bottom  # the last place that can be interpolated
    float depth


cdef struct Bundle:
    vec x, y, normal_x, normal_y


cdef struct Peak:
    vec offset, strength, sharpness


cdef inline Window window_of(const Plane* plane, const Calipers* calipers) noexcept nogil:
    return Window(
        plane.pixels + <Py_ssize_t>calipers.top * plane.stride + calipers.left,
        plane.stride,
        <float>((plane.width - 1 - calipers.left) * (1 - 2e-7)),
        <float>((plane.height - 1 - calipers.top) * (1 - 2e-7)),
        calipers.depth,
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


cdef inline vmask take_bundle(
    const Window* window, const Calipers* calipers, int first, Bundle* bundle
) noexcept nogil:
    """Load a vector of calipers, and return the mask of those inside the image."""
    cdef vec x = load(calipers.x + first)
    cdef vec y = load(calipers.y + first)
    bundle.x, bundle.y = x, y
    bundle.normal_x = load(calipers.normal_x + first)
    bundle.normal_y = load(calipers.normal_y + first)
    return above(
        vmin(vmin(x, splat(window.right) - x), vmin(y, splat(window.bottom) - y)), splat(BORDER)
    )


cdef inline vec sample(const Window* window, const Bundle* bundle, float place) noexcept nogil:
    cdef vec along = splat(max(place, -window.depth))
    return interpolate(
        window, fmadd(along, bundle.normal_x, bundle.x), fmadd(along, bundle.normal_y, bundle.y)
    )


cdef inline vec visibility(vmask inside, vec value) noexcept nogil:
    return where(both(inside, at_most(value, value)), splat(1))  # masked pixels are NaN


cdef inline Peak best_peak(
    const float* profile, int stride, int reach, const Gate* gate, vec tolerance
) noexcept nogil:
    """Find the peak of the gradient that is strongest, after a discount for its distance.

    A lane heeds only the samples within its own tolerance, so its neighbours' reach has no effect.
    """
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
        better = both(above(score, record), above(tolerance, splat(abs(k - reach) - 0.5)))
        record = either(better, score, record)
        place_of_best = either(better, splat(k - reach), place_of_best)
        best_before = either(better, before, best_before)
        best = either(better, middle, best)
        best_after = either(better, after, best_after)
        before = middle
        middle = after
    return Peak(
        place_of_best
        + splat(0.5) * (best_before - best_after) / ((best_before - best) + (best_after - best)),
        best,
        splat(2) - (best_before + best_after) / best,
    )


cdef inline vec biweight(vec value, vec limit) noexcept nogil:
    """Return the root of Tukey's weight."""
    value = value / limit
    return vmax(splat(1) - value * value, splat(0))


cdef inline void record_peak(
    Peak peak, vec weight, const Gate* gate, Calipers* calipers, int first
) noexcept nogil:
    cdef vec near = biweight(peak.offset, load(calipers.tolerance + first))
    cdef vec visible = load(calipers.visible + first)
    cdef vmask strong = above(vabs(peak.strength), splat(gate.weakest))
    store(calipers.offset + first, peak.offset)
    store(calipers.sharpness + first, peak.sharpness)
    store(calipers.strength + first, peak.strength * visible)
    store(calipers.weight + first, where(strong, near * near * weight * visible))


cdef void probe(const Plane* plane, const Gate* gate, Calipers* calipers) noexcept nogil:
    """Give each caliper the edge that best passes the gate."""
    cdef Window window = window_of(plane, calipers)
    cdef float profile[(2 * MOST_REACH + 1) * PACK]
    cdef vec tolerance, x, y, tilt
    cdef Bundle bundle
    cdef vmask inside
    cdef Peak peak
    cdef int vector, first, reach, k
    for vector in range(vectors(calipers.count)):
        first = vector * LANES
        inside = take_bundle(&window, calipers, first, &bundle)
        tolerance = where(inside, load(calipers.tolerance + first))
        reach = 2  # a peak needs two samples on each side
        while reach < MOST_REACH and mask_bits(above(tolerance, splat(reach - 1.5))):
            reach += 1
        for k in range(2 * reach + 1):
            store(profile + k * LANES, sample(&window, &bundle, k - reach))
        store(calipers.visible + first, visibility(
            inside, load(profile + (reach - 2) * LANES) + load(profile + (reach + 2) * LANES)
        ))
        peak = best_peak(profile, LANES, reach, gate, tolerance)
        x = fmadd(peak.offset, bundle.normal_x, bundle.x)
        y = fmadd(peak.offset, bundle.normal_y, bundle.y)
        tilt = (
            interpolate(&window, x - bundle.normal_y, y + bundle.normal_x)
            - interpolate(&window, x + bundle.normal_y, y - bundle.normal_x)
        ) / (splat(2 * gate.polarity) * peak.strength)
        tilt = vmin(vmax(tilt, splat(-9)), splat(9))  # with no edge it is steep, and not NaN
        store(calipers.tilt + first, tilt)
        record_peak(peak, biweight(tilt, splat(gate.tilt)), gate, calipers, first)


cdef void sample_profiles(
    const Plane* plane, int start, int steps, Calipers* calipers, float* profile
) noexcept nogil:
    """Sample each caliper at steps of one pixel, from `start` pixels along it."""
    cdef Window window = window_of(plane, calipers)
    cdef Bundle bundle
    cdef vmask inside
    cdef int vector, first, k
    for vector in range(vectors(calipers.count)):
        first = vector * LANES
        inside = take_bundle(&window, calipers, first, &bundle)
        for k in range(steps):
            store(profile + k * MOST_CALIPERS + first, sample(&window, &bundle, start + k))
        store(
            calipers.visible + first,
            visibility(inside, load(profile + steps // 2 * MOST_CALIPERS + first)),
        )


cdef void pick_edges(
    const float* profile, int reach, const Gate* gate, Calipers* calipers
) noexcept nogil:
    """Do as `probe` does, without regard to tilt, on profiles from -reach to reach."""
    cdef Peak peak
    cdef int vector, first
    for vector in range(vectors(calipers.count)):
        first = vector * LANES
        peak = best_peak(
            profile + first, MOST_CALIPERS, reach, gate, load(calipers.tolerance + first)
        )
        record_peak(peak, splat(1), gate, calipers, first)


cdef inline void wrap_around(const float* row, int count, float* ring) noexcept nogil:
    """Copy a row to ring + 2, with two values of its other end on each side."""
    cdef int vector
    for vector in range(vectors(count)):
        store(ring + vector * LANES + 2, load(row + vector * LANES))
    ring[0], ring[1] = row[count - 2], row[count - 1]
    ring[count + 2], ring[count + 3] = row[0], row[1]


cdef void blend_around(float* row, int count) noexcept nogil:
    """Smooth one row of a profile across its calipers, of which the last is beside the first."""
    cdef float ring[MOST_CALIPERS + 4]
    cdef int vector
    wrap_around(row, count, ring)
    for vector in range(vectors(count)):
        store(row + vector * LANES, binomial_about(ring + vector * LANES + 2))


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
