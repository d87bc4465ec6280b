# Place calipers around an outline, and form the least-squares step to the edges that they found.
from fastfit._kernels.pixel_table cimport (
    MOST_CALIPERS,
    MOST_PERIODS,
    TERMS,
    Calipers,
    Outline,
    Rim,
    Sums,
    Tally,
    Waves,
)

# The greatest tilt that counts, as a tangent. At 39 degrees a square's blurred corner begins.
cdef float STEEPEST_SIDE = 0.8


cdef void place_rim(const Outline* outline, float tolerance, Rim* rim) noexcept nogil:
    cdef Calipers* calipers = &rim.calipers
    cdef vec x = splat(<float>(outline.x - calipers.left))
    cdef vec y = splat(<float>(outline.y - calipers.top))
    cdef vec wide = splat(<float>(outline.radius + outline.oval_cos))
    cdef vec high = splat(<float>(outline.radius - outline.oval_cos))
    cdef vec skew = splat(<float>outline.oval_sin)
    cdef vec cos, sin, normal_x, normal_y, inverse
    cdef int vector, i
    for vector in range(vectors(calipers.count)):
        i = vector * LANES
        cos, sin = load(rim.cos + i), load(rim.sin + i)
        normal_x = high * cos - skew * sin
        normal_y = wide * sin - skew * cos
        inverse = splat(1) / vsqrt(fmadd(normal_x, normal_x, normal_y * normal_y))
        store(calipers.x + i, fmadd(wide, cos, fmadd(skew, sin, x)))
        store(calipers.y + i, fmadd(high, sin, fmadd(skew, cos, y)))
        store(calipers.normal_x + i, normal_x * inverse)
        store(calipers.normal_y + i, normal_y * inverse)
        store(calipers.tolerance + i, splat(tolerance))


cdef inline void list_terms(const Rim* rim, int first, vec* terms) noexcept nogil:
    """Give how far the outline moves along the calipers for a step of each unknown."""
    cdef vec cos = load(rim.cos + first)
    cdef vec sin = load(rim.sin + first)
    terms[0] = load(rim.calipers.normal_x + first)
    terms[1] = load(rim.calipers.normal_y + first)
    terms[2] = terms[0] * cos + terms[1] * sin
    terms[3] = terms[0] * cos - terms[1] * sin
    terms[4] = terms[0] * sin + terms[1] * cos


cdef void widen_rim(const float* covariance, float widest, Rim* rim) noexcept nogil:
    """Add the outline's uncertainty at each caliper to its tolerance, in quadrature."""
    cdef vec terms[TERMS]
    cdef vec tolerance, variance, partial
    cdef const float* entries
    cdef int vector, i, row, column
    for vector in range(vectors(rim.calipers.count)):
        i = vector * LANES
        list_terms(rim, i, terms)
        tolerance = load(rim.calipers.tolerance + i)
        variance = tolerance * tolerance
        entries = covariance
        for row in range(TERMS):
            partial = splat(0.5 * entries[row]) * terms[row]
            for column in range(row + 1, TERMS):
                partial = fmadd(splat(entries[column]), terms[column], partial)
            entries += TERMS - 1 - row
            variance = fmadd(partial + partial, terms[row], variance)
        store(rim.calipers.tolerance + i, vmax(vmin(vsqrt(variance), splat(widest)), tolerance))


cdef inline void sum_terms(const Rim* rim, int unknowns, Sums* sums) noexcept nogil:
    cdef const Calipers* calipers = &rim.calipers
    cdef vec products[TERMS][TERMS + 1]
    cdef vec terms[TERMS]
    cdef vec squares = splat(0)
    cdef vec visible = squares
    cdef vec weights = squares
    cdef vec weight, offset, weighted
    cdef int vector, first, row, column
    for row in range(unknowns):
        for column in range(row + 2):
            products[row][column] = squares
    for vector in range(vectors(calipers.count)):
        first = vector * LANES
        list_terms(rim, first, terms)
        weight = load(calipers.weight + first)
        offset = where(above(weight, splat(0)), load(calipers.offset + first))
        squares = fmadd(weight * offset, offset, squares)
        weights = weights + weight
        visible = visible + load(calipers.visible + first)
        for row in range(unknowns):
            weighted = weight * terms[row]
            for column in range(row + 1):
                products[row][column] = fmadd(weighted, terms[column], products[row][column])
            products[row][row + 1] = fmadd(weighted, offset, products[row][row + 1])
    first = 0
    for row in range(TERMS):
        for column in range(row, TERMS):
            sums.products[first] = total(products[column][row]) if column < unknowns else 0
            first += 1
        sums.offsets[row] = total(products[row][row + 1]) if row < unknowns else 0
    sums.squares = total(squares)
    sums.weight = total(weights)
    sums.visible = total(visible)


cdef void sum_rim(const Rim* rim, int unknowns, Sums* sums) noexcept nogil:
    """Form the normal equations of a circle (3 unknowns) or an ellipse (5)."""
    if unknowns == TERMS:
        sum_terms(rim, TERMS, sums)
    else:
        sum_terms(rim, 3, sums)


cdef Tally tally_rim(Rim* rim) noexcept nogil:
    """Sum what the calipers saw. One whose neighbours both saw nothing loses its weight."""
    cdef Calipers* calipers = &rim.calipers
    cdef float weights[MOST_CALIPERS + 4]
    cdef float tilts[MOST_CALIPERS + 4]
    cdef vec zero = splat(0)
    cdef vec seen = zero, strength = zero, sharpness = zero, sizes = zero, offsets = zero
    cdef vec pairs = zero, turning = zero, visible = zero
    cdef vmask here, paired, counted
    cdef vec tilt
    cdef int vector, i
    wrap_around(calipers.weight, calipers.count, weights)
    wrap_around(calipers.tilt, calipers.count, tilts)
    for vector in range(vectors(calipers.count)):
        i = vector * LANES
        tilt = load(calipers.tilt + i)
        here = above(load(calipers.weight + i), zero)
        paired = both(here, above(load(weights + i + 1), zero))
        counted = one_of(paired, both(here, above(load(weights + i + 3), zero)))
        store(calipers.weight + i, where(counted, load(calipers.weight + i)))
        seen = seen + where(counted, splat(1))
        strength = strength + where(counted, vabs(load(calipers.strength + i)))
        sharpness = sharpness + where(counted, load(calipers.sharpness + i))
        sizes = sizes + where(counted, vabs(tilt))
        offsets = offsets + where(counted, vabs(load(calipers.offset + i)))
        pairs = pairs + where(paired, splat(1))
        turning = turning + where(paired, load(tilts + i + 1) - tilt)
        visible = visible + load(calipers.visible + i)
    return Tally(
        total(seen), total(strength), total(sharpness), total(sizes), total(offsets),
        total(pairs), total(turning), total(visible),
    )


cdef Waves find_waves(const Rim* rim, float weakest) noexcept nogil:
    """Take the Fourier series of the tilts of the edges that are stronger than this."""
    cdef vec along[MOST_PERIODS + 1]
    cdef vec across[MOST_PERIODS + 1]
    cdef vec squares = splat(0)
    cdef vec found = squares
    cdef vec tilt, cos, sin, real_part, imaginary_part
    cdef vmask usable
    cdef Waves waves
    cdef float count
    cdef int vector, i, k
    for k in range(MOST_PERIODS + 1):
        along[k] = across[k] = squares
    for vector in range(vectors(rim.calipers.count)):
        i = vector * LANES
        tilt, cos, sin = load(rim.calipers.tilt + i), load(rim.cos + i), load(rim.sin + i)
        usable = both(
            above(splat(STEEPEST_SIDE), vabs(tilt)),
            above(load(rim.calipers.strength + i), splat(weakest)),
        )
        real_part, imaginary_part = where(usable, tilt), splat(0)
        squares = fmadd(real_part, real_part, squares)
        found = found + where(usable, splat(1))
        for k in range(1, MOST_PERIODS + 1):
            real_part, imaginary_part = (
                real_part * cos - imaginary_part * sin, fmadd(real_part, sin, imaginary_part * cos)
            )
            along[k], across[k] = along[k] + real_part, across[k] + imaginary_part
    count = max(total(found), 1)
    waves.mean_square = total(squares) / count
    waves.squared_heights[0] = waves.squared_heights[1] = 0
    for k in range(2, MOST_PERIODS + 1):
        waves.squared_heights[k] = (total(along[k]) ** 2 + total(across[k]) ** 2) * 4 / count ** 2
    return waves
