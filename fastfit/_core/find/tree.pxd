from libc.stdint cimport int32_t, int64_t

from fastfit._core.shapes.descriptor cimport Shape
from fastfit._kernels.band_table cimport BandKernels
from fastfit._kernels.point_table cimport Model

cdef BandKernels bands

cdef enum:
    LEAF = 16  # the most points in a node of the last level


cdef struct Disc:
    double x, y, radius


cdef struct Tree:
    # A balanced k-d tree. Node 1 is the root, node k has the children 2k and 2k + 1, and the
    # nodes of a level share the points equally, in order.
    int count
    int depth  # the level of the leaves
    double* x
    double* y
    int32_t* index  # of each point in whatever it was copied from
    double* centre_x  # of a disc that holds each node
    double* centre_y
    double* radius


cdef struct Strip:
    # Points near a model. Every array has room for the whole tree.
    int count
    int32_t* member  # position in the tree
    double* x
    double* y
    double* residual
    double* place


cdef inline int node_start(const Tree* tree, int level, int node) noexcept nogil:
    return (<int64_t>(node - (1 << level)) * tree.count) >> level


cdef int build_tree(Tree* tree) except -1 nogil
cdef void gather_strip(
    const Tree* tree, const Shape* shape, const Model* model, double width, Disc around,
    Strip* strip,
) noexcept nogil
cdef int sample_disc(const Tree* tree, Disc disc, int stride, int most, int32_t* out) noexcept nogil
