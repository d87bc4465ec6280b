"""Let like findings speak for each other. They are counted in bins of size and of one more trait,
and a finding's company is what its own bin and the eight around it hold.
"""

from libc.math cimport fabs, log, log2
from libc.string cimport memset

from fastfit._core.image.detect.significance cimport CHANCE_REGION
from fastfit._core.image.measure.findings cimport Finding
from fastfit._core.image.measure.outlines cimport ovality

# The kind of shape with the most evidence in the scene gains score: this much if there is one of
# it, this much more for each factor of e in their number, and this much at most.
cdef double LONE_CREDIT = 1
cdef double CREDIT_GROWTH = 1.7
MOST_CREDIT = 8
# One shape adds at most this much evidence to its kind, or a single large one would always lead.
cdef double AMPLE_EVIDENCE = 60
# When circles are asked for, an oval outline may be a letter. It loses this much score, times its
# ovality over its radius. The loss fades to none in a crowd of this many like shapes, which are
# circles in perspective.
cdef double OVALITY_COST = 90
cdef double CROWD = 12
# A highlight or a dimple inside a shape recurs in every such shape. So it gets no credit for its
# company, and loses this much score.
cdef double NESTING_COST = 8

cdef enum:
    SIZES = 64  # bins, four an octave
    TRAITS = 24
    BINS = 2 * SIZES * TRAITS


cdef inline int bin_of(bint is_dark, double radius, double trait) noexcept nogil:
    return (
        (is_dark * SIZES + <int>max(1.0, min(4 * log2(radius), SIZES - 2.0))) * TRAITS
        + <int>max(1.0, min(trait, TRAITS - 2.0))
    )


cdef inline int near_bin(int index, int k) noexcept nogil:
    return index + (k // 3 - 1) * TRAITS + k % 3 - 1


cdef inline float total_near(const float* table, int index) noexcept nogil:
    cdef float total = 0
    cdef int k
    for k in range(9):
        total += table[near_bin(index, k)]
    return total


cdef void credit_company(List* findings) noexcept nogil:
    """Raise the scores of new findings, which come best first, for their like in size and contrast.

    The k-th best of a kind gains log k, as in Benjamini and Hochberg's bound on the share of false
    finds. A kind gains more by its share of the heaviest kind's evidence: a hundred soft dots are
    what a calibration plate shows, but a few soft specks beside sharp coins are dust.
    """
    cdef Finding* items = <Finding*>findings.items
    cdef Finding* finding
    cdef float evidence[BINS]
    cdef float table[BINS]
    cdef float heaviest = 0
    cdef double rank
    cdef Py_ssize_t i
    cdef int k
    memset(table, 0, sizeof(table))
    memset(evidence, 0, sizeof(evidence))
    for i in range(findings.count):
        finding = &items[i]
        finding.kind = bin_of(
            finding.polarity > 0, finding.outline.radius,
            TRAITS - 2 + log2(finding.strength * finding.width),
        )
        evidence[finding.kind] += min(finding.evidence, AMPLE_EVIDENCE)
    for i in range(findings.count):
        heaviest = max(heaviest, total_near(evidence, items[i].kind))
    for i in range(findings.count):
        finding = &items[i]
        table[finding.kind] += 1
        if finding.fit < 0:
            rank = log(total_near(table, finding.kind))
            finding.score = finding.own_score + rank + min(
                LONE_CREDIT + CREDIT_GROWTH * rank, MOST_CREDIT
            ) * (total_near(evidence, finding.kind) / heaviest)
    memset(table, 0, sizeof(table))
    for i in range(findings.count - 1, -1, -1):  # none ends below a worse one of its kind
        finding = &items[i]
        if finding.fit < 0:
            table[finding.kind] = max(table[finding.kind], finding.score)
            for k in range(9):
                finding.score = max(finding.score, table[near_bin(finding.kind, k)])


cdef void charge_markings(List* findings) noexcept nogil:
    """Lower the scores of new circles, whose kinds are known, that may be letters or dimples."""
    cdef Finding* items = <Finding*>findings.items
    cdef Finding* finding
    cdef float counts[BINS]
    cdef Py_ssize_t i
    memset(counts, 0, sizeof(counts))
    for i in range(findings.count):
        counts[items[i].kind] += 1
    for i in range(findings.count):
        finding = &items[i]
        if finding.fit >= 0:
            continue
        if finding.nested and finding.separation < CHANCE_REGION:  # uneven, so no hole
            finding.score = finding.own_score - NESTING_COST
        finding.score -= OVALITY_COST * ovality(&finding.outline) / finding.outline.radius * max(
            0.0, 1 - total_near(counts, finding.kind) / CROWD
        )


cdef void vote_on_rings(const Levels* levels, List* findings) noexcept nogil:
    """Tell a new ring's sides apart only if most rings of its size and width allow that."""
    cdef Finding* items = <Finding*>findings.items
    cdef Finding* finding
    cdef float votes[BINS]
    cdef double gap
    cdef Py_ssize_t i
    memset(votes, 0, sizeof(votes))
    for i in range(findings.count):
        finding = &items[i]
        if finding.fit < 0 and finding.partner:
            gap = finding.partner * levels.at[finding.level].scale
            finding.kind = bin_of(
                finding.polarity * gap < 0, finding.outline.radius + gap / 2, 6 * log2(fabs(gap))
            )
            votes[finding.kind] += 1 if finding.resolved else -1
    for i in range(findings.count):
        if items[i].fit < 0 and items[i].partner:
            items[i].resolved = total_near(votes, items[i].kind) > 0
