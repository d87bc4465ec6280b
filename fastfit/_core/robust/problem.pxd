from fastfit._core.base.types cimport Options, Points
from fastfit._core.robust.pool cimport Pool
from fastfit._core.shapes.descriptor cimport Resolution, Shape
from fastfit._kernels.point_table cimport Block, Model


cdef struct Problem:
    Shape shape
    Options options
    Resolution resolution
    double reach  # an even scatter over the scene would have residuals within +- this
    double span  # half the length of an open shape that crosses the scene
    double anchor_x, anchor_y  # from which places along a shape are measured


cdef struct Candidate:
    Model model
    double threshold  # the half-width of its band
    double gain  # higher is better, and zero is no better than chance
    double inside  # points in the band
    double expected  # how many chance would put there


cdef enum Verdict:
    NOTHING  # no model was found
    DOUBTFUL  # the best model, which may be no better than chance
    CLEAR


cdef void start_problem(
    const Shape* shape, const Points* given, const Options* options, const Block* pool,
    Problem* problem,
) noexcept nogil
cdef void survey(Problem* problem, Pool* pool) noexcept nogil
cdef void measure_scene(Problem* problem, const Block* pool) noexcept nogil
cdef double half_extent(const Block* points) noexcept nogil
cdef double distance_between(
    const double** columns, int dimension, int one, int other
) noexcept nogil
cdef void select_inliers(
    const Problem* problem, const Block* pool, const Candidate* candidate, Pool* band
) noexcept nogil
cdef double spread_of(const double* values, int count) noexcept nogil
cdef double narrowest_band(const Problem* problem, const Model* model) noexcept nogil
cdef double sector_length(const Problem* problem, const Model* model) noexcept nogil


cdef inline void find_places(
    const Problem* problem, const Block* block, const Model* model, double* places
) noexcept nogil:
    problem.shape.places(block, model, problem.anchor_x, problem.anchor_y, places)
