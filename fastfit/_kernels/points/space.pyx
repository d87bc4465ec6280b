# Sums over points in space, and their distances to each shape and places on it.
from cpython.pycapsule cimport PyCapsule_New
from libc.float cimport DBL_MIN

from fastfit._kernels.jacobi cimport MOST_SWEEPS, sweep_pairs
from fastfit._kernels.point_table cimport RUN, WEIGHTED, Block, Model, X, Y, Z, planar, weights_of
from fastfit._kernels.space_table cimport (
    Frame,
    JacobiRun,
    Powers,
    ScatterSums,
    SpaceKernels,
    axes_about,
)


cdef struct WideSpace:
    vec origin[3]
    vec offset[3]
    vec axes[3][3]


ctypedef void (*SpaceStep)(void* state, int index, const vec* point, vec w) noexcept nogil


cdef inline void step_space(
    const Block* block, const WideSpace* frame, int index, int left, bint weighted, SpaceStep step,
    void* state,
) noexcept nogil:
    cdef vec w = splat(1) if left >= LANES else first_ones(left)
    cdef vec p[3]
    cdef vec point[3]
    cdef int k
    for k in range(3):
        p[k] = (lanes_at(block.values[k], index, left) - frame.origin[k]) - frame.offset[k]
    for k in range(3):
        point[k] = fmadd(
            frame.axes[k][X], p[X], fmadd(frame.axes[k][Y], p[Y], frame.axes[k][Z] * p[Z])
        )
    if weighted:
        w = w * lanes_at(weights_of(block), index, left)
    step(state, index, point, w)


cdef inline void walk_space(
    const Block* block, const Frame* frame, bint weighted, SpaceStep step, void* state
) noexcept nogil:
    """Hand the step each vector of points, in the frame's coordinates."""
    cdef Block own = block[0]
    cdef WideSpace wide
    cdef int i, k
    for i in range(3):
        wide.origin[i], wide.offset[i] = splat(frame.origin[i]), splat(frame.offset[i])
        for k in range(3):
            wide.axes[i][k] = splat(frame.axes[i][k])
    i = 0
    while i + LANES <= own.count:
        step_space(&own, &wide, i, LANES, weighted, step, state)
        i += LANES
    if i < own.count:
        step_space(&own, &wide, i, own.count - i, weighted, step, state)


cdef inline void sum_in_space(
    const Block* block, const Frame* frame, SpaceStep step, vec* sums, int count, double* out
) noexcept nogil:
    clear_vectors(sums, count)
    if block.extras == WEIGHTED:
        walk_space(block, frame, True, step, sums)
    else:
        walk_space(block, frame, False, step, sums)
    add_totals(sums, count, out)


cdef inline void add_scatter(void* state, int _index, const vec* p, vec w) noexcept nogil:
    cdef vec* sums = <vec*>state
    cdef int k
    sums[0] = sums[0] + w
    for k in range(3):
        sums[1 + k] = fmadd(w, p[k], sums[1 + k])
    add_outer_product(sums + 4, w, p)


cdef void scatter_sums(const Block* block, const Frame* frame, ScatterSums* out) noexcept nogil:
    cdef vec sums[10]
    out.count += block.count
    sum_in_space(block, frame, add_scatter, sums, 10, &out.weight)


cdef void diagonalise_run(JacobiRun* run) noexcept nogil:
    """The compiler turns the loop over the matrices into vector code."""
    cdef double values[3]
    cdef double off[3]
    cdef double axes[3][3]
    cdef long long turned
    cdef int lane, i, k, _
    for _ in range(MOST_SWEEPS):
        turned = 0
        for lane in range(RUN):
            for i in range(3):
                values[i], off[i] = run.values[i][lane], run.off[i][lane]
                for k in range(3):
                    axes[i][k] = run.axes[i][k][lane]
            turned |= sweep_pairs(values, off, axes)
            for i in range(3):
                run.values[i][lane], run.off[i][lane] = values[i], off[i]
                for k in range(3):
                    run.axes[i][k][lane] = axes[i][k]
        if not turned:
            return


cdef inline void add_powers(void* state, int _index, const vec* p, vec w) noexcept nogil:
    cdef vec* third = <vec*>state
    cdef vec* fourth = third + 10
    cdef vec pair
    cdef int i, j, k, m
    for i in range(3):
        for j in range(i, 3):
            pair = w * p[i] * p[j]
            for k in range(j, 3):
                third[0] = fmadd(pair, p[k], third[0])
                third += 1
                for m in range(k, 3):
                    fourth[0] = fmadd(pair, p[k] * p[m], fourth[0])
                    fourth += 1


cdef void power_sums(const Block* block, const Frame* frame, Powers* out) noexcept nogil:
    cdef vec sums[25]
    sum_in_space(block, frame, add_powers, sums, 25, <double*>out)


include "surfaces.pyx"


cdef struct Measuring:
    vec level
    double* out


cdef inline void measure_in_space(
    const Block* block, const Model* model, double unit, SpaceStep step, double* out
) noexcept nogil:
    """The step sees each point about the model's anchor and normal, in this unit."""
    cdef Measuring job = Measuring(splat(model.level), out)
    cdef Frame frame
    cdef int i, k
    frame.origin[X], frame.origin[Y], frame.origin[Z] = model.x, model.y, model.z
    axes_about(model, frame.axes)
    for i in range(3):
        frame.offset[i] = 0
        for k in range(3):
            frame.axes[i][k] *= 1 / unit
    walk_space(block, &frame, False, step, &job)


cdef inline vec off_axis(const vec* p) noexcept nogil:
    return vsqrt(fmadd(p[X], p[X], p[Y] * p[Y]))


cdef inline void give(void* job, int index, vec value) noexcept nogil:
    store((<Measuring*>job).out + index, value)


cdef inline void give_in_radii(void* job, int index, vec value) noexcept nogil:
    give(job, index, value * (<Measuring*>job).level)


cdef inline void to_plane(void* job, int index, const vec* p, vec _w) noexcept nogil:
    give(job, index, p[Z] - (<Measuring*>job).level)


cdef inline void to_line(void* job, int index, const vec* p, vec _w) noexcept nogil:
    """A line has no size to take as the unit, so each point is scaled by its own."""
    cdef vec size = vabs(p[X]) + vabs(p[Y]) + splat(DBL_MIN)
    cdef vec shrink = splat(1) / size
    cdef vec small[2]
    small[X], small[Y] = p[X] * shrink, p[Y] * shrink
    give(job, index, off_axis(small) * size)


cdef inline void to_sphere(void* job, int index, const vec* p, vec _w) noexcept nogil:
    give_in_radii(job, index, vsqrt(fmadd(p[X], p[X], fmadd(p[Y], p[Y], p[Z] * p[Z]))) - splat(1))


cdef inline void to_cylinder(void* job, int index, const vec* p, vec _w) noexcept nogil:
    give_in_radii(job, index, off_axis(p) - splat(1))


cdef inline void to_circle(void* job, int index, const vec* p, vec _w) noexcept nogil:
    cdef vec radial = off_axis(p) - splat(1)
    give_in_radii(job, index, vsqrt(fmadd(radial, radial, p[Z] * p[Z])))


cdef inline vec azimuth(const vec* p) noexcept nogil:
    cdef Model unit = planar(0, 0, 1, 0, 1)
    cdef WideModel circle = widened(&unit, 1)
    return arc_length(&circle, p[X], p[Y])


cdef inline void place_across(void* job, int index, const vec* p, vec _w) noexcept nogil:
    give(job, index, p[X])


cdef inline void place_along(void* job, int index, const vec* p, vec _w) noexcept nogil:
    give(job, index, p[Z])


cdef inline void place_around(void* job, int index, const vec* p, vec _w) noexcept nogil:
    give_in_radii(job, index, azimuth(p))


cdef inline void along_parallel(void* job, int index, const vec* p, vec _w) noexcept nogil:
    give_in_radii(job, index, azimuth(p) * vmin(off_axis(p), splat(1)))


cdef void plane_residuals(const Block* block, const Model* plane, double* out) noexcept nogil:
    measure_in_space(block, plane, 1, to_plane, out)


cdef void axis_residuals(const Block* block, const Model* line, double* out) noexcept nogil:
    measure_in_space(block, line, 1, to_line, out)


cdef void sphere_residuals(const Block* block, const Model* sphere, double* out) noexcept nogil:
    measure_in_space(block, sphere, sphere.level, to_sphere, out)


cdef void cylinder_residuals(const Block* block, const Model* cylinder, double* out) noexcept nogil:
    measure_in_space(block, cylinder, cylinder.level, to_cylinder, out)


cdef void circle3d_residuals(const Block* block, const Model* circle, double* out) noexcept nogil:
    measure_in_space(block, circle, circle.level, to_circle, out)


# In space, places are taken from the model's own anchor.
cdef void places_across(
    const Block* block, const Model* plane, double _x, double _y, double* out
) noexcept nogil:
    measure_in_space(block, plane, 1, place_across, out)


cdef void places_along(
    const Block* block, const Model* line, double _x, double _y, double* out
) noexcept nogil:
    measure_in_space(block, line, 1, place_along, out)


cdef void places_around(
    const Block* block, const Model* model, double _x, double _y, double* out
) noexcept nogil:
    measure_in_space(block, model, model.level, place_around, out)


cdef void places_on_sphere(
    const Block* block, const Model* sphere, double _x, double _y, double* out
) noexcept nogil:
    measure_in_space(block, sphere, sphere.level, along_parallel, out)


cdef SpaceKernels space_kernels = SpaceKernels(
    diagonalise_run, scatter_sums, power_sums, surface_sums, plane_residuals, axis_residuals,
    sphere_residuals, cylinder_residuals, circle3d_residuals, places_across, places_along,
    places_around, places_on_sphere,
)
space_table = PyCapsule_New(&space_kernels, NULL, NULL)
