from libc.stdint cimport int32_t, uint8_t, uint64_t

from fastfit._core.shapes.descriptor cimport Shape
from fastfit._kernels.point_table cimport Model

cdef enum:
    LEAF = 28  # the most points that a node may hold without being split
    LEAST_LEAF = 3


cdef struct Disc:
    double x, y, radius


cdef struct Node:
    int start, stop  # of its points
    int second  # child; the first follows the node itself. Zero in a leaf.
    Disc bound


cdef struct Tree:
    # A copy of the points, ordered so that each node's lie together.
    int count, node_count
    double* x
    double* y
    int32_t* index  # in the input
    uint8_t* free  # 1 until a shape claims the point
    uint8_t* seeding  # 1 until a shape claims it, or passes close by
    Node* nodes


cdef struct Strip:
    # The points near a model. Every array has room for the whole tree.
    int count
    int32_t* member  # position in the tree
    double* x
    double* y
    double* residual
    double* place
    uint8_t* chosen
    double* sorted
    double* spare


cdef int build_tree(Tree* tree, uint64_t random) except -1 nogil
cdef void gather(
    const Tree* tree, const Shape* shape, const Model* model, double width, Disc around,
    Strip* strip,
) noexcept nogil
