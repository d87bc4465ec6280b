"""Find one circle by the SVR: label a coarse grid, regress, vote, and refine the winner."""

from libc.math cimport sqrt
from libc.stdint cimport uint64_t
from libc.stdlib cimport free

from fastfit._core.base.arguments cimport choose_robust
from fastfit._core.base.lists cimport allocate, append
from fastfit._core.base.types cimport Options
from fastfit._core.image.detect.follow cimport confirm_guess
from fastfit._core.image.detect.report cimport Report
from fastfit._core.image.detect.seeds cimport Seed
from fastfit._core.image.measure.findings cimport Finding
from fastfit._core.image.measure.outlines cimport rescaled
from fastfit._core.image.pixels.pyramid cimport Levels, Pyramid
from fastfit._core.image.pixels.source cimport Image
from fastfit._core.image.svr.labels cimport Figure, Scene, label_grid
from fastfit._core.image.svr.machine cimport Kernel, Machine, Raster, choose_machine, regress
from fastfit._core.image.svr.vote cimport MOST_NOMINEES, nominate_circles

# A square image gets 32 x 32 cells, and any other about as many square ones.
cdef double FIRST_SIDE = 32
# If that shows no circle, it is labelled again as a large figure. Each further attempt has a grid
# twice as fine, while its cells hold a few pixels.
cdef int MOST_ATTEMPTS = 5
cdef double SMALLEST_CELL = 1.5
# In cells: the zero level of a thin ring lies this far from its edge.
cdef double NOMINEE_ERROR = 0.6


cdef inline double cell_size(const Levels* levels, int attempt) noexcept nogil:
    cdef double width = levels.at[0].plane.width
    cdef double height = levels.at[0].plane.height
    return max(1.0, sqrt(width * height) / FIRST_SIDE) / (1 << max(attempt - 1, 0))


cdef int nominate(
    const Levels* levels, const Machine* machine, uint64_t random, int attempt, Seed* seeds
) except -1 nogil:
    """Give the circles that one grid suggests, in the image's pixels, and return how many."""
    cdef double cell = cell_size(levels, attempt)
    cdef Raster grid = Raster(
        NULL,
        max(1, <int>(levels.at[0].plane.height / cell + 0.5)),
        max(1, <int>(levels.at[0].plane.width / cell + 0.5)),
    )
    cdef int count = 0
    cdef int figure, i
    if min(grid.rows, grid.columns) < 3:
        return 0
    grid.values = <float*>allocate(grid.rows * grid.columns * sizeof(float))
    try:
        figure = label_grid(levels, cell, <Scene><int>min(attempt, <int>Scene.SMALL_FIGURE), &grid)
        if figure != Figure.NO_FIGURE:
            regress(machine, &grid)
            count = nominate_circles(&grid, random, seeds)
    finally:
        free(grid.values)
    for i in range(count):
        seeds[i].outline = rescaled(seeds[i].outline, cell)
        seeds[i].outline.x += (cell - 1) / 2
        seeds[i].outline.y += (cell - 1) / 2
        seeds[i].polarity *= 1 if figure == Figure.BRIGHT else -1
    return count


cdef int search_grids(
    const Levels* levels, const Machine* machine, uint64_t random, Report report
) except -1 nogil:
    cdef bint separable = machine.kernel not in (Kernel.LINEAR, Kernel.POLYNOMIAL, Kernel.SIGMOID)
    cdef Seed seeds[MOST_NOMINEES]
    cdef Finding finding
    cdef int attempt, i
    for attempt in range(MOST_ATTEMPTS if separable else 2):  # the others see no finer detail
        if attempt > 1 and cell_size(levels, attempt) < SMALLEST_CELL:
            break
        for i in range(nominate(levels, machine, random, attempt, seeds)):
            if confirm_guess(
                levels, seeds[i].outline, seeds[i].polarity,
                NOMINEE_ERROR * cell_size(levels, attempt), &finding,
            ):
                (<Finding*>append(&report.findings, sizeof(Finding)))[0] = finding
        report.measure_new(levels)
        if report.findings.count:
            break
    return 0


cdef uint64_t first_state(seed) except? 0:
    cdef Options options
    choose_robust(&options, True, None, seed)
    return options.seed


def detect_circle(descriptor, pixels, kernel, bound, sigma, epsilon, seed, /):
    """Return the fit of the best circle and its other fields, in arrays of one or none."""
    cdef uint64_t random = first_state(seed)
    cdef Machine machine
    cdef Pyramid pyramid
    cdef int channel
    choose_machine(&machine, kernel, bound, sigma, epsilon)
    cdef Report report = Report(descriptor, pixels)
    cdef Image image = report.image
    pyramid = Pyramid(image) if image.channels else None
    for channel in range(image.channels):
        if not report.findings.count:
            pyramid.fill(image, channel)
            with nogil:
                search_grids(&pyramid.levels, &machine, random, report)
    return report.arrays(1)


def coarse_circle(pixels, kernel, bound, sigma, epsilon, seed, /):
    """Return the first grid's winner as (x, y, r), untested and unrefined, or None."""
    cdef Seed seeds[MOST_NOMINEES]
    cdef Image image = Image(pixels)
    cdef Machine machine
    cdef Pyramid pyramid
    choose_machine(&machine, kernel, bound, sigma, epsilon)
    if not image.channels:
        return None
    pyramid = Pyramid(image)
    pyramid.fill(image, 0)
    if not nominate(&pyramid.levels, &machine, first_state(seed), 0, seeds):
        return None
    return seeds[0].outline.x + image.left, seeds[0].outline.y + image.top, seeds[0].outline.radius
