from fastfit._core.base.types cimport Options
from fastfit._core.find.old.pool cimport Pool, Scene
from fastfit._core.shapes.descriptor cimport Shape
from fastfit._kernels.point_table cimport Block, Model


cdef struct Problem:
    Shape shape
    Options options
    Scene scene
    double contrast  # a band must be this many times as crowded as chance would make it
    double widest  # band allowed
    # A model is exact if over this share of the points are, and at most this many others lie
    # within a step of the grid.
    double exact_share
    int near_misses
    bint allows_clumps
    bint is_whole  # the points being judged are all that there are


cdef struct Candidate:
    Model model
    double gain  # how well it does; higher is better, and zero is no better than chance
    double threshold  # the half-width of its band
    double narrowest  # that the data's resolution allows
    double count  # of points in the band
    double spread_count  # the same, less those in clumps
    double expected  # share of the points that chance would put there
    double common  # the same, by the one measure that ranks all models


cdef void judge(
    const Problem* problem, const Block* block, Candidate* candidate, double* residuals
) noexcept nogil
cdef void select_band(
    const Problem* problem, const Block* block, const Candidate* shape, bint inside, Pool* out
) noexcept nogil
cdef bint is_piece_of(
    const Problem* problem, const Block* band, const Candidate* inner, const Candidate* outer
) noexcept nogil
cdef void discount_clumps(
    const Problem* problem, const Block* block, const double* residuals, Candidate* candidate
) noexcept nogil
cdef double chance_gain(double inside, double count, double expected) noexcept nogil
cdef double surprise_of(
    const Problem* problem, const Block* block, const Candidate* best
) noexcept nogil
cdef double surprise(const Problem* problem, const Candidate* candidate, int count) noexcept nogil
