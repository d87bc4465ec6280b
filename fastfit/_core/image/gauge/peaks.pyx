"""Find the edges along profiles: peaks of a Gaussian's derivative, placed below a pixel."""

from libc.math cimport expf, fabsf, logf
from libc.string cimport memset

from fastfit._core.base.lists cimport append
from fastfit._core.base.selection cimport quantile
from fastfit._core.image.gauge.profiles cimport stagger_of
from fastfit._core.image.pixels.source cimport scatter

cdef enum:
    NOISE_SAMPLES = 64  # enough to judge the noise to about a fifth
    MOST_STEPS = 3 * LONGEST_SEARCH + 3  # in a search to each side of the widest bar

# The noise is read from second differences between calipers, in which an edge nearly cancels. What
# remains of the edge inflates the larger differences, so a low quantile of their size is used. For
# Gaussian noise, that quantile is 0.45 sqrt(6) standard deviations.
cdef double NOISE_QUANTILE = 0.35
cdef double NOISE_AT_QUANTILE = 1.11
# The least noise, in grey levels and as a share of the image's range. With the first, the steps of
# one level in a smooth 8-bit ramp are no edges.
cdef float ROUNDING_NOISE = 0.1
cdef float FLOAT_NOISE = 1e-5
# A peak's slope must be this many times the noise, which 1 caliper in 200 reaches by chance.
cdef float NOISES = 3.5
# An opposite edge pushes a peak away if it is within this many deviations. One that is weaker than
# this share may be the halo of sharpening, which lies on both sides and so cancels.
cdef float PUSHING_DEVIATIONS = 5
cdef float PUSHING_SHARE = 0.5
# How often each of two such peaks is placed again, with the other subtracted.
cdef int UNMIXING_ROUNDS = 8
# The least distance, in their own deviations, at which two opposite peaks can be told apart.
RESOLVED = 2.55
# The least ratio of a neighbouring slope to the peak. No filtered edge falls faster, and the floor
# keeps the logarithm finite.
cdef float STEEPEST_FALL = 0.05


cdef void differentiate(const Profiles* profiles, int scale, float* slopes) noexcept nogil:
    cdef Py_ssize_t count = profiles.count
    cdef Py_ssize_t first = 3 * scale * count
    cdef Py_ssize_t stop = (2 * profiles.reach + 1) * count - first
    cdef const float* values = profiles.values
    cdef float gain = 0
    cdef float taps[3 * COARSEST + 1]
    cdef float a, b, c
    cdef Py_ssize_t i, k, group
    for k in range(1, 3 * scale + 1):
        taps[k] = k * expf(-0.5 * k * k / (scale * scale))
        gain += 2 * k * taps[k]
    memset(slopes + first, 0, (stop - first) * sizeof(float))
    for group in range(scale):  # of three taps
        k = 3 * group + 1
        a, b, c = taps[k] / gain, taps[k + 1] / gain, taps[k + 2] / gain
        for i in range(first, stop):
            slopes[i] += (
                a * (values[i - k * count] - values[i + k * count])
                + b * (values[i - (k + 1) * count] - values[i + (k + 1) * count])
                + c * (values[i - (k + 2) * count] - values[i + (k + 2) * count])
            )


cdef float slope_noise(const Profiles* profiles, const Peaks* peaks, int lag) noexcept nogil:
    """Compare calipers `lag` apart, which share no pixels. Texture counts as noise."""
    cdef int rows = 2 * (profiles.reach - 3 * peaks.scale) + 1
    cdef double bends[NOISE_SAMPLES]
    cdef const float* at
    cdef int known = 0
    cdef int i, caliper, row
    for i in range(NOISE_SAMPLES if profiles.count > 2 * lag else 0):
        scatter(i, profiles.count - 2 * lag, rows, &caliper, &row)
        row += 3 * peaks.scale
        at = peaks.slopes + <Py_ssize_t>row * profiles.count + caliper
        bends[known] = fabsf(at[0] - 2 * at[lag] + at[2 * lag])
        known += bends[known] == bends[known] and (
            profiles.seen[caliper].first <= row <= profiles.seen[caliper].last
        )
    return quantile(bends, known, NOISE_QUANTILE) / NOISE_AT_QUANTILE


cdef void flag_peaks(
    const float* slopes, Py_ssize_t stride, Py_ssize_t size, float weakest, int* flags
) noexcept nogil:
    cdef float zero = 0  # Cython writes literals as doubles
    cdef float slope
    cdef Py_ssize_t i
    for i in range(size):
        slope = slopes[i]
        flags[i] = (
            (fabsf(slope) > weakest)
            & ((slope - slopes[i - stride]) * slope > zero)
            & ((slope - slopes[i + stride]) * slope >= zero)
        )


cdef int list_peaks(
    Profiles* profiles, const Station* stations, float search, float beyond, int lag, float quantum,
    Peaks* peaks,
) except -1 nogil:
    """List the peaks that stand out from the noise, within `beyond` of each caliper's home."""
    cdef Py_ssize_t count = profiles.count
    cdef int reach = profiles.reach, margin = margin_for(peaks.scale)
    cdef int clearance = peaks.scale + 1  # nearer to a mask or a border, an edge is bent by it
    cdef float weakest, home, slope, before, after
    cdef const float* slopes
    cdef int steps[MOST_STEPS]
    cdef int* flags = <int*>profiles.values  # which are not needed once they are differentiated
    cdef int i, k, step, first, last, found
    differentiate(profiles, peaks.scale, peaks.slopes)
    peaks.stagger = profiles.stagger
    lag += lag & 1 if profiles.stagger else 0
    peaks.noise = max(
        slope_noise(profiles, peaks, lag), max(ROUNDING_NOISE * quantum, FLOAT_NOISE) / peaks.scale
    )
    weakest = NOISES * peaks.noise
    flag_peaks(
        peaks.slopes + margin * count, count, (2 * (reach - margin) + 1) * count, weakest,
        flags + margin * count,
    )
    peaks.all.count = peaks.visible = 0
    for i in range(count):
        peaks.starts[i], slopes, home = peaks.all.count, peaks.slopes + i, reach + stations[i].home
        first = max(margin, profiles.seen[i].first + clearance, <int>(home - beyond + 0.5))
        last = min(2 * reach - margin, profiles.seen[i].last - clearance)
        last = min(last, <int>(home + beyond + 0.5))
        found = 0
        peaks.visible += first <= reach <= last
        for step in range(first, last + 1):  # listed without a branch, which would be unpredictable
            steps[found] = step
            found += flags[step * count + i]
        for k in range(found):
            step = steps[k]
            slope = slopes[step * count]
            before, after = slopes[(step - 1) * count], slopes[(step + 1) * count]
            (<Peak*>append(&peaks.all, sizeof(Peak)))[0] = Peak(
                step - reach, slope, before, after, fabsf(step - home) <= search + <float>0.5
            )
    peaks.starts[count] = peaks.all.count
    return 0


cdef inline Bump through(int step, float before, float slope, float after) noexcept nogil:
    """The logarithm of a Gaussian is a parabola."""
    cdef float rise = -logf(max(before / slope, STEEPEST_FALL))
    cdef float fall = -logf(max(after / slope, STEEPEST_FALL))
    cdef float sharpness = max(rise + fall, <float>1e-6)
    cdef float shift = min(max((rise - fall) / (2 * sharpness), -1), 1)
    return Bump(step + shift, slope * (1 + sharpness * shift * shift / 2), sharpness, False)


cdef inline float slope_at(Bump bump, int step) noexcept nogil:
    return bump.slope * expf(-bump.sharpness * (step - bump.offset) * (step - bump.offset) / 2)


cdef inline Bump without(const Peak* peak, Bump other) noexcept nogil:
    return through(
        peak.step, peak.before - slope_at(other, peak.step - 1),
        peak.slope - slope_at(other, peak.step), peak.after - slope_at(other, peak.step + 1),
    )


cdef Bump locate(const Peaks* peaks, int caliper, int index) noexcept nogil:
    """Place a peak. The two edges of a thin bar push each other apart, so each is taken in turn
    from the other's slopes.
    """
    cdef const Peak* listed = <const Peak*>peaks.all.items
    cdef const Peak* peak = &listed[index]
    cdef Bump bump = through(peak.step, peak.before, peak.slope, peak.after)
    cdef float nearest = PUSHING_DEVIATIONS * PUSHING_DEVIATIONS / bump.sharpness
    cdef const Peak* partner = NULL
    cdef Bump other
    cdef int i, _
    cdef int stop = min(index + 2, peaks.starts[caliper + 1])
    for i in range(max(index - 1, peaks.starts[caliper]), stop):
        if listed[i].slope / peak.slope < -PUSHING_SHARE and (
            (listed[i].step - peak.step) ** 2 < nearest
        ):
            partner, nearest = &listed[i], (listed[i].step - peak.step) ** 2
    if partner != NULL:
        other = through(partner.step, partner.before, partner.slope, partner.after)
        for _ in range(UNMIXING_ROUNDS):
            bump.sharpness = other.sharpness = (bump.sharpness + other.sharpness) / 2
            bump, other = without(peak, other), without(partner, bump)
        bump.is_merged = (bump.offset - other.offset) ** 2 * bump.sharpness < RESOLVED ** 2
    bump.offset += stagger_of(peaks.stagger, caliper)
    return bump
