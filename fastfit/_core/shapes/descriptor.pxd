from fastfit._core.base.types cimport Fitter, Options, RunFitter
from fastfit._kernels.point_table cimport Model, PlaceKernel, ResidualKernel

cdef enum:
    LARGEST_SAMPLE = 3

cdef enum Metric:  # what a residual measures
    DISTANCE
    VERTICAL
    STANDARDISED


cdef struct Resolution:
    double rounding_x, rounding_y  # the error of storing a coordinate
    double step_x, step_y  # of the grid that the values were rounded to; 0 if none
    double step  # the one that limits any residual


cdef struct BandLimits:  # on the half-width of a band around a model
    double rounding  # residuals under this are exact
    double step  # of the grid that the residuals come from
    double widest
    double length  # of the model within the scene, over the scene's width


cdef struct Shape:
    # All that the consensus loop knows of a shape.
    int sample_size
    Metric metric
    bint is_closed
    bint (*through_sample)(const double*, const double*, const Options*, Model*) noexcept nogil
    BandLimits (*band_limits)(const Model*, const Resolution*, double reach) noexcept nogil
    ResidualKernel residuals
    ResidualKernel rough_residuals  # cheaper; true near the model, and in step with area beyond
    PlaceKernel places
    Fitter fit
    RunFitter fit_run  # or NULL
    bint has_drafts  # that are much cheaper than a full fit


cdef Shape choose_shape(const Options* options, int columns) noexcept nogil
