"""Reach a closed shape by way of a simpler one.

Most ellipses are nearly round. A circle that lies along one takes far fewer samples to find, and
cannot stretch to cover two rows of clutter.
"""

from fastfit._core.base.types cimport Points, Status, default_options
from fastfit._core.data.points cimport view_block
from fastfit._core.robust.evidence cimport SECTORS, Tally, tally_band
from fastfit._core.robust.pool cimport Pool
from fastfit._core.robust.problem cimport find_places, select_inliers
from fastfit._core.robust.refit cimport draft_fit
from fastfit._kernels.point_table cimport PADDED


cdef bint simplify(const Problem* problem, const Block* pool, Problem* simpler) noexcept nogil:
    """Pose the problem for the next simpler shape; return whether that is a closed one."""
    if problem.shape.simpler == NULL:
        return False
    simpler[0] = problem[0]
    default_options(&simpler.options)
    simpler.options.threshold = problem.options.threshold
    problem.shape.simpler(&simpler.options, pool.extras, &simpler.shape)
    return simpler.shape.is_closed


cdef bint enrich(
    const Problem* problem, const Problem* simpler, const Block* pool, Candidate* found
) except -1 nogil:
    """Replace a simpler model by the problem's own, fitted to its band; return whether one fits."""
    cdef Points points
    cdef Pool band
    select_inliers(simpler, pool, found, &band)
    view_block(&band.block, &points)
    return draft_fit(problem, &points, &found.model) == Status.OK


cdef bint goes_round(
    const Problem* problem, const Block* pool, const Candidate* found
) noexcept nogil:
    """Whether a closed shape has points along over half of it. Any bend fits a shorter arc."""
    cdef double sector = problem.shape.length(&found.model) / SECTORS
    cdef double residuals[PADDED]
    cdef double places[PADDED]
    cdef int occupied = 0
    cdef Tally tally
    cdef int i
    problem.shape.residuals(pool, &found.model, residuals)
    find_places(problem, pool, &found.model, places)
    tally_band(residuals, places, pool.count, found.threshold, sector, &tally)
    for i in range(SECTORS):
        occupied += tally.inside[i] > 0
    return 2 * occupied > SECTORS
