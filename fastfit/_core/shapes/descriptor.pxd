# All that the rest of the library knows of a shape. Only its own folder knows which shape it is.
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from fastfit._core.base.types cimport Fit, Fitter, Options, Points, RunFitter
from fastfit._core.data.layout cimport Layout
from fastfit._core.shapes.columns cimport MOST_COLUMNS, Columns, Member
from fastfit._kernels.point_table cimport Block, Extras, Model, PlaceKernel, ResidualKernel

cdef enum:
    LARGEST_SAMPLE = 9  # points: room for any shape's minimal sample

cdef extern from *:
    # How far a line or a plane reaches within the scene, in the scene's widths. It is over one
    # because it may lie along a diagonal, or through a Gaussian cloud's dense middle.
    const double FLAT_EXTENT "1.25"
    # The radius of a noisy sample may miss the allowed radii by this factor, and still be tried.
    const double RADIUS_SLACK "1.5"

cdef enum Metric:  # what a residual measures
    DISTANCE
    VERTICAL
    STANDARDISED


cdef struct Resolution:
    double rounding_x, rounding_y  # the error of storing a coordinate
    double step_x, step_y  # of the grid that the values were rounded to; 0 if none
    double step  # of the grid that limits a residual in any direction


cdef struct BandLimits:  # on the half-width of a band around a model
    double rounding  # residuals under this are exact
    double step  # of the grid that the residuals come from
    double widest  # that still describes this shape
    double length  # of the model within the scene, over the scene's width


cdef struct Shape

# Fills in a Shape for these options, and for points with these extra columns.
ctypedef void (*Describer)(const Options*, Extras, Shape*) noexcept nogil


cdef struct Shape:
    int dimension
    int codimension  # a band's share of the scene goes with its width to this power
    int parameters  # that the options leave free
    int sample_size
    Metric metric
    bint is_closed
    bint has_drafts  # whether Options.draft makes a fit much cheaper
    float cost  # a fit's time, over a plain line's
    Describer simpler  # the rival that wins if it explains the points as well; or NULL
    Fitter fit
    RunFitter fit_run  # or NULL
    # Solve for the block's chosen points; return false if they fix no model that is allowed.
    bint (*through_sample)(const Block*, const int* chosen, const Options*, Model*) noexcept nogil
    ResidualKernel residuals
    ResidualKernel rough_residuals  # cheaper, and accurate only near the model
    PlaceKernel places  # along the shape; on a closed one, from -length / 2 to length / 2
    double (*size)(const Model*) noexcept nogil  # radius or minor semi-axis; inf if it is open
    double (*length)(const Model*) noexcept nogil  # the perimeter; inf if it is open
    BandLimits (*band_limits)(const Model*, const Resolution*, double reach) noexcept nogil
    void (*translate)(Model*, const double* offset) noexcept nogil
    # Give the nearest point to (x, y). Only open shapes in the plane have it, for their ends.
    void (*project)(const Model*, double x, double y, double* out) noexcept nogil


# A batch's shortcuts write straight into its columns. They leave NaN in the squares of a row that
# must go through the Fitter, and return whether there is any.
ctypedef bint (*RowFitter)(
    const Points* source, const Block* run, const Options*, const Columns*, Py_ssize_t row
) noexcept nogil


cdef class Shortcut:  # for a whole batch, whose groups have something in common
    cdef Fit common  # what all the rows share
    cdef uint64_t varying  # a bit for each column in which they differ
    cdef double nanoseconds  # the rough cost of a point

    cdef bint fit_rows(self, const Columns* out, Py_ssize_t row, Py_ssize_t count) noexcept nogil


cdef class Descriptor:
    cdef readonly str name
    cdef readonly tuple methods, fields, estimates
    cdef readonly object record
    cdef readonly dict held  # how many parameters each of Fit.flags holds fixed
    cdef public type result
    cdef readonly str twin_in_space  # the public class of this shape in three dimensions; or None
    cdef Descriptor twin
    cdef dict causes
    cdef uint64_t form_methods  # a bit for each method that the extreme points decide
    cdef Describer describe
    cdef Shape shape  # under the default options
    cdef int column_count
    cdef uint64_t robust_columns, vote_column  # a bit for each
    cdef uint64_t optional_columns  # that only some methods fill, and `derive` does not
    cdef Member members[MOST_COLUMNS]
    cdef void (*derive)(Fit*) noexcept nogil

    cdef int choose(
        self, Options* options, object method, object constraint, tuple errors, bint is_cloud
    ) except -1
    cdef uint64_t derivable(self, const Options* options, Extras extras) noexcept
    cdef RowFitter row_fitter(self, const Options* options, Extras extras) noexcept
    cdef Shortcut shortcut(self, const Options* options, const Layout* layout)
    cpdef Descriptor in_space(self)
    cdef uint64_t column_bits(self, names) except? 0
    cdef int needs(self, const Fit* fit) noexcept
    cdef int refuse(self, int status, const Points* points, const Fit* fit) except -1


cdef inline void move_anchor(Model* model, const double* offset) noexcept nogil:
    model.x += offset[0]
    model.y += offset[1]
    model.z += offset[2]


cdef inline void move_flat(Model* model, const double* offset) noexcept nogil:
    """Move a line or a plane. The anchor's rounding error is kept in `level`."""
    cdef Model old = model[0]
    move_anchor(model, offset)
    model.level += (
        old.normal_x * rounded_off(old.x, offset[0], model.x)
        + old.normal_y * rounded_off(old.y, offset[1], model.y)
        + old.normal_z * rounded_off(old.z, offset[2], model.z)
    )


cdef inline double rounded_off(double a, double b, double total) noexcept nogil:
    """Return a + b - total exactly, where total is their rounded sum (Knuth's two-sum)."""
    cdef double b_kept = total - a
    return (a - (total - b_kept)) + (b - b_kept)


cdef inline double endless(const Model* _model) noexcept nogil:
    return INFINITY
