"""Find the zero level of a surface, and vote on circles through three of its points."""

from libc.math cimport fabs, sqrt
from libc.stdint cimport uint8_t
from libc.stdlib cimport free

from fastfit._core.base.lists cimport allocate
from fastfit._core.base.random cimport random_below
from fastfit._core.base.types cimport Fit, Options, Points, default_options
from fastfit._core.data.points cimport plain_column, start_points
from fastfit._core.image.detect.seeds cimport Facet
from fastfit._core.robust.fit cimport fit_robust
from fastfit._core.shapes.circle.algebraic cimport circle_through
from fastfit._core.shapes.circle.descriptor cimport describe_circle
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._kernels.pixel_table cimport Outline
from fastfit._kernels.point_table cimport PLANE, UNWEIGHTED, Model, X, Y

# The published number, for a grid of 32 x 32. A finer grid gets as many for each such part.
cdef int TRIPLES = 50
cdef int CELLS_PER_VOTE = 1024
# Draws of a second point for each triple wanted, and of a third for each good pair.
cdef int PAIR_DRAWS = 100
cdef int THIRD_DRAWS = 24
# In cells. A circle wider than a finer grid's span was plain on the grid before.
cdef double SMALLEST_RADIUS = 1.2
cdef int SPAN = 36
# The first two points are 60 degrees apart, and their normals meet to within 11. The circle that
# they suggest is good to this share of its radius.
cdef double LEAST_OPENING = 1
cdef double MOST_SKEW = 0.2
cdef double ROUGH = 0.15
# Nominees whose x, y and radius differ by less than this in all are the same.
cdef double SAME = 1.5
# A supporter lies within this many cells, and its normal within 26 degrees of the radius.
cdef double NEAR = 0.45
cdef double RADIAL = 0.9
# The last vote takes the points within this many cells of the nominee.
cdef double HEARD = 0.9

cdef enum:
    MOST_VOTERS = 512


cdef struct Contour:
    Facet* points  # by rows
    int* row_starts
    int rows


cdef struct Nominee:
    Model circle
    float polarity
    double score


cdef void trace_zero(const Raster* surface, Contour* contour) noexcept nogil:
    """Give each square of four cells that the zero level cuts the nearest point of that level."""
    cdef const float* top
    cdef float a, b, c, d, across, down, slope, distance
    cdef int row, column
    cdef int count = 0
    for row in range(contour.rows):
        contour.row_starts[row] = count
        for column in range(surface.columns - 1):
            top = surface.values + row * surface.columns + column
            a, b, c, d = top[0], top[1], top[surface.columns], top[surface.columns + 1]
            across, down = (b - a + d - c) / 2, (c - a + d - b) / 2
            slope = sqrt(across * across + down * down)
            if min(a, b, c, d) < 0 <= max(a, b, c, d) and fabs(a + b + c + d) < 3 * slope:
                across, down = across / slope, down / slope
                distance = -(a + b + c + d) / (4 * slope)
                contour.points[count] = Facet(
                    column + 0.5 + distance * across, row + 0.5 + distance * down, across, down
                )
                count += 1
    contour.row_starts[contour.rows] = count


cdef inline int first_from(const Contour* contour, double y) noexcept nogil:
    return contour.row_starts[<int>max(0.0, min(y, <double>contour.rows))]


cdef inline bint supports(const Facet* point, const Nominee* nominee, double near) noexcept nogil:
    cdef double dx = point.x - nominee.circle.x
    cdef double dy = point.y - nominee.circle.y
    cdef double distance = sqrt(dx * dx + dy * dy)
    return (fabs(distance - nominee.circle.level) < near) & (
        nominee.polarity * (dx * point.normal_x + dy * point.normal_y) > RADIAL * distance
    )


cdef inline const Facet* draw_near(
    const Contour* contour, double y, double reach, uint64_t* random
) noexcept nogil:
    cdef int first = first_from(contour, y - reach - 2)
    return contour.points + first + random_below(random, first_from(contour, y + reach + 2) - first)


cdef inline int facing_circle(const Facet* a, const Facet* b, Model* circle) noexcept nogil:
    """Find the circle to which both are tangent; return its polarity, or 0 if there is none.

    On a circle the chord is the radius times the difference of the normals. The opening is the
    square of that difference, and the skew the tangent of its angle to the chord.
    """
    cdef double turn_x = b.normal_x - a.normal_x
    cdef double turn_y = b.normal_y - a.normal_y
    cdef double opening = turn_x * turn_x + turn_y * turn_y
    cdef double chord = (b.x - a.x) * turn_x + (b.y - a.y) * turn_y
    cdef double skew = (b.x - a.x) * turn_y - (b.y - a.y) * turn_x
    if not (opening > LEAST_OPENING) & (fabs(skew) < MOST_SKEW * fabs(chord)):
        return 0
    circle.x = (a.x + b.x - chord / opening * (a.normal_x + b.normal_x)) / 2
    circle.y = (a.y + b.y - chord / opening * (a.normal_y + b.normal_y)) / 2
    circle.level = fabs(chord) / opening
    return 1 if chord > 0 else -1


cdef bint draw_triple(const Contour* contour, uint64_t* random, Nominee* nominee) noexcept nogil:
    """Try for three points whose normals all point along the radii of their circle."""
    cdef const Facet* a = contour.points + random_below(random, contour.row_starts[contour.rows])
    cdef const Facet* b = draw_near(contour, a.y, SPAN, random)
    cdef const Facet* c
    cdef Nominee rough
    cdef double x[3]
    cdef double y[3]
    cdef int _
    nominee.polarity = rough.polarity = facing_circle(a, b, &rough.circle)
    if not (rough.polarity and SMALLEST_RADIUS < rough.circle.level < SPAN):
        return False
    for _ in range(THIRD_DRAWS):
        c = draw_near(contour, rough.circle.y, rough.circle.level, random)
        if supports(c, &rough, NEAR + ROUGH * rough.circle.level):
            x[:] = [a.x, b.x, c.x]
            y[:] = [a.y, b.y, c.y]
            return (
                circle_through(x, y, &nominee.circle)
                and nominee.circle.level > SMALLEST_RADIUS
                and supports(a, nominee, NEAR) and supports(b, nominee, NEAR)
                and supports(c, nominee, NEAR)
            )
    return False


cdef int gather(
    const Contour* contour, const Nominee* nominee, double near, double* x, double* y
) noexcept nogil:
    cdef double reach = nominee.circle.level + near + 2
    cdef int count = 0
    cdef int i
    for i in range(
        first_from(contour, nominee.circle.y - reach), first_from(contour, nominee.circle.y + reach)
    ):
        x[count], y[count] = contour.points[i].x, contour.points[i].y
        count += supports(&contour.points[i], nominee, near) & (count < MOST_VOTERS - 1)
    return count


cdef int shortlist(Nominee* best, int count, const Nominee* nominee) noexcept nogil:
    """Keep the best distinct nominees in order, and return how many there are now."""
    cdef int place
    for place in range(count):
        if best[place].polarity == nominee.polarity and (
            fabs(best[place].circle.x - nominee.circle.x)
            + fabs(best[place].circle.y - nominee.circle.y)
            + fabs(best[place].circle.level - nominee.circle.level)
        ) < SAME:
            break
    else:
        place = min(count, MOST_NOMINEES - 1)
        if count < MOST_NOMINEES:
            best[count].score = 0
            count += 1
    if nominee.score > best[place].score:
        while place and best[place - 1].score < nominee.score:
            best[place] = best[place - 1]
            place -= 1
        best[place] = nominee[0]
    return count


cdef int elect(const Contour* contour, uint64_t random, Nominee* nominee) except -1 nogil:
    """Put the nominee's neighbours to the library's vote, which also refits the winner."""
    cdef double x[MOST_VOTERS]
    cdef double y[MOST_VOTERS]
    cdef uint8_t inliers[MOST_VOTERS + 8]
    cdef Options options
    cdef Points voters
    cdef Shape circle
    cdef Fit fit
    start_points(&voters, PLANE, UNWEIGHTED, gather(contour, nominee, HEARD, x, y))
    voters.values[X], voters.values[Y] = plain_column(x), plain_column(y)
    default_options(&options)
    describe_circle(&options, UNWEIGHTED, &circle)
    options.robust, options.samples, options.threshold, options.seed = True, TRIPLES, NEAR, random
    if not fit_robust(&circle, &voters, &options, &fit, inliers) and (
        0.5 < fit.model.level / nominee.circle.level < 2
    ):
        nominee.circle = fit.model
    return 0


cdef int nominate_circles(const Raster* surface, uint64_t random, Seed* seeds) except -1 nogil:
    """Give the likeliest circles in cells, best first, with +1 for a surface that rises outward."""
    cdef int cells = surface.rows * surface.columns
    cdef int wanted = TRIPLES * max(1, (cells + CELLS_PER_VOTE // 2) // CELLS_PER_VOTE)
    cdef Facet* memory = <Facet*>allocate((cells + surface.rows) * sizeof(Facet))
    cdef Contour contour = Contour(memory, <int*>(memory + cells), surface.rows - 1)
    cdef double x[MOST_VOTERS]
    cdef double y[MOST_VOTERS]
    cdef Nominee best[MOST_NOMINEES]
    cdef Nominee nominee
    cdef Model circle
    cdef int count = 0
    cdef int i, _
    trace_zero(surface, &contour)
    memory[contour.row_starts[contour.rows]] = Facet(0, 0, 0, 0)  # drawn from empty rows
    for _ in range(PAIR_DRAWS * wanted if contour.row_starts[contour.rows] >= 3 else 0):
        if draw_triple(&contour, &random, &nominee):
            nominee.score = gather(&contour, &nominee, NEAR, x, y) / sqrt(nominee.circle.level)
            count = shortlist(best, count, &nominee)
            wanted -= 1
            if not wanted:
                break
    try:
        for i in range(count):
            elect(&contour, random, &best[i])
            circle = best[i].circle
            seeds[i].outline = Outline(circle.x, circle.y, circle.level, 0, 0)
            seeds[i].polarity = best[i].polarity
    finally:
        free(memory)
    return count
