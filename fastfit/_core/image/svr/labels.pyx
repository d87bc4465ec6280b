"""Reduce an image to a coarse grid of soft labels: +1 for the figure and -1 for its ground."""

from libc.math cimport INFINITY, fabsf
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate
from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._kernels.pixel_table cimport Plane

# The image's usual range is 1 to 2. A hot pixel far outside it would be taken for the figure.
cdef float DARKEST = 0
cdef float BRIGHTEST = 3
# The light is fitted this many times, each time ignoring more of what lies far from it.
cdef int LIGHT_FITS = 6
# A cell's pull on the fitted light is clipped to this many mean absolute residuals.
cdef float LIGHT_PULL = 1
# The labels cross zero at this share of the way from the ground's mean to the figure's. It is under
# half because a thin ring fills little of its cells.
cdef float CROSSING = 0.4
# A small figure must clear the ground by this many mean absolute residuals, if it reaches so far.
cdef float CLEAR_OF_NOISE = 2.2

cdef enum:
    BINS = 64  # of the histogram that splits figure from ground


cdef inline float overlap(int pixel, double start, double stop) noexcept nogil:
    return <float>(min(pixel + 0.5, stop) - max(pixel - 0.5, start))


cdef inline int pixel_at(double place, int length) noexcept nogil:
    return max(0, min(<int>(place + 0.5), length - 1))


cdef int average_cells(const Level* level, double cell, Raster* grid) except -1 nogil:
    """Average each cell's area. A cell that is partly masked out gets the mean of the rest."""
    cdef const Plane* plane = &level.plane
    cdef float* sums = <float*>allocate(plane.width * sizeof(float))
    cdef double size = cell / level.scale
    cdef double origin = -0.5 / level.scale
    cdef double total = 0
    cdef double start
    cdef float weight, height, value, width
    cdef int row, column, x, y
    cdef int known = 0
    for row in range(grid.rows):
        memset(sums, 0, plane.width * sizeof(float))
        start = origin + row * size
        height = 0
        for y in range(pixel_at(start, plane.height), pixel_at(start + size, plane.height) + 1):
            weight = max(overlap(y, start, start + size), <float>1e-3)
            height += weight
            for x in range(plane.width):
                sums[x] += weight * plane.pixels[y * plane.stride + x]
        for column in range(grid.columns):
            start = origin + column * size
            value = width = 0
            for x in range(pixel_at(start, plane.width), pixel_at(start + size, plane.width) + 1):
                weight = max(overlap(x, start, start + size), <float>1e-3)
                width += weight
                value += weight * sums[x]
            value /= width * height
            value = DARKEST if value < DARKEST else BRIGHTEST if value > BRIGHTEST else value
            grid.values[row * grid.columns + column] = value
            if value == value:
                total += value
                known += 1
    for x in range(grid.rows * grid.columns):
        value = grid.values[x]
        grid.values[x] = <float>(value - total / known) if value == value else 0
    free(sums)
    return 0


cdef inline float parabola(float place, int count) noexcept nogil:
    """Return the quadratic that is orthogonal to lines on `count` places about zero."""
    return place * place - (<float>count * count - 1) / 12


cdef inline void light_terms(const Raster* grid, int row, int column, float* terms) noexcept nogil:
    cdef float x = column - (grid.columns - 1) / <float>2
    cdef float y = row - (grid.rows - 1) / <float>2
    terms[0], terms[1], terms[2] = 1, x, y
    terms[3], terms[4], terms[5] = x * y, parabola(x, grid.columns), parabola(y, grid.rows)


cdef void remove_light(Raster* grid) noexcept nogil:
    """Subtract a quadratic surface, fitted by Huber's method.

    The terms are orthogonal on a grid, so each step only projects the clipped residuals.
    """
    cdef int count = grid.rows * grid.columns
    cdef float limit = INFINITY
    cdef float terms[6]
    cdef float pulls[6]
    cdef float norms[6]
    cdef float pull, spread
    cdef float* value
    cdef int _, row, column, k
    for _ in range(LIGHT_FITS):
        for k in range(6):
            pulls[k], norms[k] = 0, 1e-9
        for row in range(grid.rows):
            for column in range(grid.columns):
                light_terms(grid, row, column, terms)
                pull = max(-limit, min(grid.values[row * grid.columns + column], limit))
                for k in range(6):
                    pulls[k] += pull * terms[k]
                    norms[k] += terms[k] * terms[k]
        for k in range(6):  # clipping shortens the step by about this much
            pulls[k] *= (1 if limit == INFINITY else 1.5) / norms[k]
        spread = 0
        for row in range(grid.rows):
            for column in range(grid.columns):
                light_terms(grid, row, column, terms)
                value = &grid.values[row * grid.columns + column]
                for k in range(6):
                    value[0] -= pulls[k] * terms[k]
                spread += fabsf(value[0])
        limit = LIGHT_PULL * spread / count


cdef bint split_classes(const Raster* grid, double* ground, double* figure) noexcept nogil:
    """Find the means of Otsu's two classes. The figure is on the side of the longer tail."""
    cdef int count = grid.rows * grid.columns
    cdef double low = INFINITY
    cdef double high = -INFINITY
    cdef double total = 0, skew = 0, below = 0, below_sum = 0, record = 0
    cdef double counts[BINS]
    cdef double sums[BINS]
    cdef double value, dark, bright, between
    cdef int i, index
    for i in range(count):
        value = grid.values[i]
        low, high = min(low, value), max(high, value)
        total += value
        skew += value * value * value
    if not low < high:
        return False
    memset(counts, 0, sizeof(counts))
    memset(sums, 0, sizeof(sums))
    for i in range(count):
        index = <int>((grid.values[i] - low) / (high - low) * (BINS - 1))
        counts[index] += 1
        sums[index] += grid.values[i]
    for index in range(BINS - 1):
        below += counts[index]
        below_sum += sums[index]
        dark, bright = below_sum / below, (total - below_sum) / (count - below)
        between = below * (count - below) * (bright - dark) * (bright - dark)
        if between > record:
            record = between
            ground[0], figure[0] = (dark, bright) if skew >= 0 else (bright, dark)
    return record > 0


cdef double clear_of_noise(const Raster* grid, double side) noexcept nogil:
    """Return how far toward the figure's side a value must lie not to be noise."""
    cdef int count = grid.rows * grid.columns
    cdef double spread = 0
    cdef double extreme = 0
    cdef int i
    for i in range(count):
        spread += fabsf(grid.values[i])
        extreme = max(extreme, side * grid.values[i])
    return min(CLEAR_OF_NOISE * spread / count, CROSSING * extreme)


cdef int label_grid(const Levels* levels, double cell, Scene scene, Raster* grid) except -1 nogil:
    """Fill the grid, whose cells are this many pixels wide, and return the kind of Figure."""
    cdef double ground, figure, half, side, clear
    cdef int level = 0
    cdef int i
    while level + 1 < levels.count and 4 * levels.at[level + 1].scale <= cell:
        level += 1
    average_cells(&levels.at[level], cell, grid)
    if scene != Scene.LARGE_FIGURE:
        remove_light(grid)
    if not split_classes(grid, &ground, &figure):
        return Figure.NO_FIGURE
    half = CROSSING * (figure - ground)
    side = 1 if figure > ground else -1
    clear = clear_of_noise(grid, side) if scene == Scene.SMALL_FIGURE else 0
    if clear > max(side * (ground + half), 0):
        ground, half = 0, side * clear
    for i in range(grid.rows * grid.columns):
        grid.values[i] = max(-1.0, min((grid.values[i] - ground - half) / half, 1.0))
    return Figure.BRIGHT if side > 0 else Figure.DARK
