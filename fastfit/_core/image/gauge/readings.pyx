"""Check what is to be measured, take a reading of each nominal shape, and hand them to Python."""

import numpy as np

from fastfit._core.shapes.columns import FIT

cimport cython
cimport numpy as cnp
from libc.math cimport INFINITY, M_PI, NAN, cos, fabs, fmod, hypot, isfinite, sin
from libc.string cimport memset

from fastfit._core.base.arguments cimport pair, positive_number, real_number, whole_number
from fastfit._core.base.types cimport MOST_DETAILS, Fit, Status, public_status
from fastfit._core.data.conversion cimport mask_of, real_array
from fastfit._core.image.gauge.fitting cimport Trace
from fastfit._core.image.gauge.gauge cimport (
    Gauge,
    close_gauge,
    farthest_read,
    open_gauge,
    span_of,
    take_reading,
)
from fastfit._core.image.gauge.nominal cimport Nominal, Station, length_of, onto_line
from fastfit._core.image.gauge.peaks cimport LONGEST_SEARCH
from fastfit._core.image.gauge.picking cimport Pick
from fastfit._core.image.pixels.source cimport Image
from fastfit._core.shapes.descriptor cimport Descriptor
from fastfit._kernels.point_table cimport Model

cnp.import_array()

# Limits, in pixels, far above any use. They bound one reading's memory to about 150 MB.
cdef double FARTHEST = 1e7
cdef int MOST_CALIPERS = 4096
# The default distance between calipers, in pixels, and the least and greatest default numbers.
cdef double SPACING = 4
cdef int FEWEST_CALIPERS = 16
cdef int AMPLE_CALIPERS = 2048
# The default search is this share of the radius or the half length, but from 5 to 20 pixels.
cdef double SEARCH_SHARE = 0.1
cdef double SHORT_SEARCH = 5
cdef double LONG_SEARCH = 20
# For a bar of unknown width the search starts long. It then grows by this factor until it finds the
# bar or is as long as the segment, so all the failed searches cost less than the last one.
cdef double SEARCH_GROWTH = 3

cdef dict SIGNS = {"any": 0, "dark": -1, "light": 1}
cdef dict PICKS = {
    "strongest": Pick.STRONGEST, "first": Pick.FIRST, "last": Pick.LAST, "nearest": Pick.NEAREST
}


cdef int option(dict choices, object value, str name) except? -9:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {tuple(choices)}, not {value!r}")
    return choices[value]


cdef double distance(object value, str name) except -1:
    """Return 0 for None."""
    if value is not None and positive_number(value, name) > LONGEST_SEARCH:
        raise ValueError(f"{name} must be at most {<int>LONGEST_SEARCH} pixels, not {value!r}")
    return 0 if value is None else value


cdef inline cnp.ndarray new_array(int kind, int axes, cnp.npy_intp rows):
    """Return an array of these many rows, whose other axes have two entries."""
    cdef cnp.npy_intp[3] shape = [rows, 2, 2]
    cdef cnp.ndarray array = cnp.PyArray_EMPTY(axes, shape, kind, 0)
    cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)
    return array


cdef inline double* numbers(cnp.ndarray array) noexcept:
    return <double*>cnp.PyArray_DATA(array)


cdef inline object around(double middle, double reach):
    return slice(<int>max(middle - reach, 0), <int>max(middle + reach + 2, 0))


@cython.final
cdef class Calipers:
    """An image, and how its edges are to be measured. One thread may use it."""

    cdef Gauge gauge
    cdef Nominal arc
    cdef object pixels, mask
    cdef double search, least_contrast
    cdef int count
    cdef int left, top  # of the part of the image that the gauge's places count from
    cdef double scale  # of its values

    def __init__(
        self, Descriptor descriptor not None, image, mask, search, polarity, pick, count, arc,
        threshold, min_contrast, int sides=1, width=None, /,
    ):
        cdef Gauge* gauge = &self.gauge
        gauge.shape, gauge.sides = descriptor.shape, sides
        gauge.choice.sign = option(SIGNS, polarity, "polarity")
        gauge.choice.pick = <Pick>option(PICKS, pick, "pick")
        gauge.choice.width, self.search = distance(width, "width"), distance(search, "search")
        if threshold is not None:
            gauge.threshold = positive_number(threshold, "threshold")
        if min_contrast is not None:
            self.least_contrast = positive_number(min_contrast, "min_contrast")
        if count is not None:
            self.count = whole_number(count, "calipers", gauge.shape.parameters + 2, MOST_CALIPERS)
        self.choose_arc(arc)
        self.pixels = real_array(image, "image")
        if self.pixels.ndim not in (2, 3) or not self.pixels.size:
            Image(self.pixels)  # which says what is wrong
        if (hidden := mask_of(image)) is not None:
            self.pixels = np.ma.MaskedArray(self.pixels, hidden)
        if mask is not None:
            self.mask = real_array(mask, "mask")
            if self.mask.shape != self.pixels.shape[:2]:
                Image(self.pixels, self.mask)  # likewise

    def __dealloc__(self):
        close_gauge(&self.gauge)

    cdef int choose_arc(self, arc) except -1:
        self.arc.start, self.arc.turn = 0, 2 * M_PI
        if arc is None:
            return 0
        start, end = pair(arc, "arc must be (start, end), in radians")
        self.arc.start = real_number(start, "arc")
        self.arc.turn = real_number(end, "arc") - self.arc.start
        if not 0 < fabs(self.arc.turn) <= 2 * M_PI * (1 + 1e-6) or self.arc.turn <= -2 * M_PI:
            raise ValueError(f"arc must span more than 0 and at most 2 pi radians, not {arc!r}")
        self.arc.turn += 2 * M_PI if self.arc.turn < 0 else 0
        self.arc.start = fmod(self.arc.start, 2 * M_PI)
        return 0

    def across_arc(self, double x, double y, double major, double minor, double angle, /):
        """Measure near an ellipse. See `reading`."""
        cdef Nominal arc = self.arc
        if not (fabs(x) <= FARTHEST and fabs(y) <= FARTHEST and isfinite(angle)):
            raise ValueError(
                f"center and angle must be finite, and within {FARTHEST:g}: not {x, y}, {angle}"
            )
        if not (1 <= major <= FARTHEST and 1 <= minor <= FARTHEST):
            raise ValueError(
                f"a radius or semi-axis must be from 1 to {FARTHEST:g} pixels, "
                f"not {minor if 1 <= major <= FARTHEST else major}"
            )
        if major < minor:
            major, minor, angle = minor, major, angle + M_PI / 2
        arc.x, arc.y, arc.major, arc.minor = x, y, major, minor
        arc.cos, arc.sin = cos(angle), sin(angle)
        if length_of(&arc) < 1:
            raise ValueError(f"arc must be at least a pixel long, not {length_of(&arc):.3g}")
        return self.reading(arc)

    def across_line(self, double x, double y, double end_x, double end_y, /):
        """Measure near a segment. See `reading`."""
        cdef double length = hypot(end_x - x, end_y - y)
        if not (hypot(x, y) <= FARTHEST and hypot(end_x, end_y) <= FARTHEST and length >= 1):
            raise ValueError(
                f"start and end must be finite, within {FARTHEST:g} and at least a pixel apart: "
                f"not {x, y} and {end_x, end_y}"
            )
        return self.reading(Nominal(
            True, (x + end_x) / 2, (y + end_y) / 2, (end_x - x) / length, (end_y - y) / length,
            length / 2, length / 2, 0, 0,
        ))

    cdef Image surroundings(self):
        """Return the part of the image near the nominal shape, or None if that is none of it."""
        cdef Nominal* nominal = &self.gauge.nominal
        cdef double across = 0 if nominal.is_straight else nominal.minor
        cdef double margin = farthest_read(&self.gauge)
        cdef Image image
        box = (
            around(nominal.y, hypot(nominal.major * nominal.sin, across * nominal.cos) + margin),
            around(nominal.x, hypot(nominal.major * nominal.cos, across * nominal.sin) + margin),
        )
        part = self.pixels[box]
        if not part.size:
            return None
        image = Image(part, None if self.mask is None else self.mask[box])
        image.top += box[0].start
        image.left += box[1].start
        return image

    cdef list reading(self, Nominal nominal):
        """Return for each side its Fit as an array of one, its inliers, and its other fields."""
        cdef Gauge* gauge = &self.gauge
        cdef bint is_open = gauge.sides == 2 and not (gauge.choice.width or self.search)
        cdef double longest = 0
        if is_open:
            longest = min(length_of(&nominal), LONGEST_SEARCH)
            longest = min(longest, <double>max(self.pixels.shape[:2]))
        gauge.count = self.count or <int>min(
            max(length_of(&nominal) / SPACING + 0.5, FEWEST_CALIPERS), AMPLE_CALIPERS
        )
        gauge.choice.search = self.search or (
            LONG_SEARCH if is_open
            else min(max(SEARCH_SHARE * nominal.minor, SHORT_SEARCH), LONG_SEARCH)
        )
        gauge.choice.extension = 0
        cdef int status = self.search_near(nominal)
        cdef double reach = LONG_SEARCH
        while status == Status.TOO_FEW and reach < longest:  # the bar may be wider
            reach = min(SEARCH_GROWTH * reach, longest)
            gauge.choice.extension = reach - LONG_SEARCH
            status = self.search_near(nominal)
        return [self.report(&gauge.traces[side], status) for side in range(gauge.sides)]

    cdef int search_near(self, Nominal nominal) except -1:
        """Take a reading in brightness or, failing that, in colour. Return a Status."""
        cdef Gauge* gauge = &self.gauge
        cdef int status = Status.TOO_FEW
        cdef int channel
        gauge.nominal = nominal
        cdef Image image = self.surroundings()
        cdef int channels = 0 if image is None else image.channels
        self.left, self.top, self.scale = 0, 0, 1
        if channels:
            self.left, self.top, self.scale = image.left, image.top, image.source.scale
            gauge.nominal.x -= image.left
            gauge.nominal.y -= image.top
            gauge.least_contrast = self.least_contrast * self.scale
        close_gauge(gauge)
        open_gauge(gauge)
        # An edge of colour alone is neither dark nor light.
        for channel in range(min(channels, 1) if gauge.choice.sign else channels):
            image.choose_channel(channel)
            gauge.profiles.suspect = False
            with nogil:
                status = take_reading(&image.source, gauge)
            if gauge.profiles.suspect:
                image.check_finite()
            if not status:
                break
        return status

    cdef tuple report(self, const Trace* trace, int status):
        cdef int count = self.gauge.count
        cdef cnp.ndarray record = np.zeros(1, FIT)
        cdef cnp.ndarray inliers = new_array(cnp.NPY_BOOL, 1, count)
        cdef cnp.ndarray points = new_array(cnp.NPY_DOUBLE, 2, count)
        cdef cnp.ndarray contrasts = new_array(cnp.NPY_DOUBLE, 1, count)
        cdef Fit* fit = <Fit*>cnp.PyArray_DATA(record)
        cdef double low = INFINITY, high = -INFINITY, summed = 0
        cdef double lost = NAN if status else 0
        cdef double gain = self.gauge.contrast_per_slope / self.scale + lost
        cdef int i
        memset(cnp.PyArray_DATA(inliers), 0, count)
        for i in range(count):
            numbers(points)[2 * i] = trace.x[i] + self.left + lost
            numbers(points)[2 * i + 1] = trace.y[i] + self.top + lost
            numbers(contrasts)[i] = trace.slopes[i] * gain
            if trace.inliers[i] and not status:
                cnp.PyArray_BYTES(inliers)[i] = True
                low, high = min(low, trace.residuals[i]), max(high, trace.residuals[i])
                summed += trace.slopes[i]
        if status:
            fail(fit, status)
        else:
            fit[0] = trace.fit
            fit.model.x += self.left
            fit.model.y += self.top
        fields = {
            "contrast": summed * gain / fit.n,
            "coverage": <double>fit.n / count,
            "form_error": high - low + lost,
            "edge_points": points,
            "edge_contrasts": contrasts,
            "calipers": self.caliper_ends(),
        }
        if self.gauge.nominal.is_straight:
            fields["endpoints"] = self.endpoints(&fit.model)
        return record, inliers, fields

    cdef cnp.ndarray caliper_ends(self):
        cdef cnp.ndarray ends = new_array(cnp.NPY_DOUBLE, 3, self.gauge.count)
        cdef double span = span_of(&self.gauge)
        cdef double* out = numbers(ends)
        cdef const Station* station
        cdef double along
        cdef int i
        for i in range(2 * self.gauge.count):
            station = &self.gauge.stations[i // 2]
            along = station.home + (span if i & 1 else -span)
            out[2 * i] = station.x + along * station.normal_x + self.left
            out[2 * i + 1] = station.y + along * station.normal_y + self.top
        return ends

    cdef cnp.ndarray endpoints(self, const Model* line):
        """Return the points of the fitted line that are nearest the nominal ends."""
        cdef cnp.ndarray ends = new_array(cnp.NPY_DOUBLE, 2, 2)
        cdef const Nominal* nominal = &self.gauge.nominal
        cdef double* point
        cdef int end
        for end in range(2):
            point = numbers(ends) + 2 * end
            point[0] = nominal.x + self.left + (2 * end - 1) * nominal.major * nominal.cos
            point[1] = nominal.y + self.top + (2 * end - 1) * nominal.major * nominal.sin
            onto_line(line, point)
        return ends

    @property
    def shared(self):
        """How many of the last reading's calipers share their noise."""
        return self.gauge.shared


cdef void fail(Fit* fit, int status) noexcept:
    cdef int i
    fit.model = Model(NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN)
    fit.weight = fit.squares = fit.variance = fit.threshold = NAN
    fit.status = public_status(status)
    for i in range(MOST_DETAILS):
        fit.details[i] = NAN
