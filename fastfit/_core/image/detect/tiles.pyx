"""Search one level, a tile at a time: loops, then single arcs, then pairs of arcs."""

from libc.math cimport fabs
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate, append, release
from fastfit._core.base.workers cimport run_tasks
from fastfit._core.image.detect.arcs cimport (
    ARC_ANCHORS,
    FEWEST_EDGES,
    TELLING_TURN,
    Arc,
    anchor_loop,
    cut_into_arcs,
    fit_loop,
    seed_from_arc,
    seed_from_pair,
)
from fastfit._core.image.detect.follow cimport confirm_seed
from fastfit._core.image.detect.seeds cimport Facet, Seed
from fastfit._core.image.edges.chains cimport MARGIN, Chain, trace_chains
from fastfit._core.image.measure.findings cimport Finding
from fastfit._core.image.measure.outlines cimport is_near, ovality, rescaled
from fastfit._core.image.pixels.pyramid cimport Level
from fastfit._kernels.pixel_table cimport Box, Outline

# Pixels a side: a tile and its edges stay in the second-level cache.
cdef int TILE = 320
# Tiles overlap by twice this, so that the smallest circles lie whole in one.
cdef int OVERLAP = 6
cdef double NANOSECONDS_PER_PIXEL = 4
# A seed's radius may be wrong by this factor.
cdef double SLACK = 1.5
# A finding with this much support claims the edges within this many pixels of it, so that they seed
# nothing more. With less support, it may be one end of something larger.
cdef double CLAIMING_SUPPORT = 0.65
cdef double CLAIMED = 1.2
# An arc is tried with this many partners at most.
cdef int MOST_PARTNERS = 2

cdef enum:
    MOST_PAIRED = 128  # arcs in a tile, which bounds the time; a coarser level has fewer rivals


cdef struct Claim:
    Outline outline
    double reach  # from its centre


cdef struct Tile:
    const Levels* levels
    int level
    const Wanted* wanted
    Box box
    List claims, arcs, found


cdef inline int split(int length, int parts, int index) noexcept nogil:
    return MARGIN + <int>(<Py_ssize_t>(length - 2 * MARGIN) * index // parts)


cdef inline int part_at(int length, int parts, double place) noexcept nogil:
    return <int>max(0.0, min((place - MARGIN) * parts / (length - 2 * MARGIN), parts - 1.0))


cdef inline Claim claim_of(const Finding* finding, double scale) noexcept nogil:
    cdef Outline outline = rescaled(finding.outline, 1 / scale)
    return Claim(outline, outline.radius + ovality(&outline) + CLAIMED)


cdef bint is_claimed(const Tile* tile, const Facet* anchors, int count) noexcept nogil:
    cdef const Claim* claim
    cdef Py_ssize_t i
    cdef int k
    for i in range(tile.claims.count - 1, -1, -1):
        claim = <const Claim*>tile.claims.items + i
        if max(
            fabs(anchors[1].x - claim.outline.x), fabs(anchors[1].y - claim.outline.y)
        ) > claim.reach:
            continue
        for k in range(count):
            if not is_near(&claim.outline, anchors[k].x, anchors[k].y, CLAIMED):
                break
        else:
            return True
    return False


cdef int try_seed(Tile* tile, const Seed* seed) except -1 nogil:
    """Return whether the seed leads to a shape that accounts for it."""
    cdef double scale = tile.levels.at[tile.level].scale
    cdef Finding finding
    if not tile.wanted.smallest / SLACK <= seed.outline.radius * scale <= (
        tile.wanted.largest * SLACK
    ):
        return False
    if not confirm_seed(tile.levels, tile.level, seed, &finding) or (
        finding.evidence < tile.wanted.least_evidence
    ):
        return False
    (<Finding*>append(&tile.found, sizeof(Finding)))[0] = finding
    if finding.support < CLAIMING_SUPPORT:
        return finding.score > tile.wanted.least_score
    (<Claim*>append(&tile.claims, sizeof(Claim)))[0] = claim_of(&finding, scale)
    return True


cdef int take_chain(const Chain* chain, void* context) except -1 nogil:
    cdef Tile* tile = <Tile*>context
    cdef Seed seed
    if not (anchor_loop(chain, &seed) and (
        is_claimed(tile, seed.anchors, seed.count) or fit_loop(&seed) and try_seed(tile, &seed)
    )):
        cut_into_arcs(chain, &tile.arcs)
    return False


cdef inline double worth(const Arc* arc) noexcept nogil:
    return arc.length * arc.strength


cdef int list_spares(const Tile* tile, const Arc** spares) noexcept nogil:
    """List the unclaimed arcs that are most worth pairing, best first, and return how many."""
    cdef const Arc* arc
    cdef int count = 0
    cdef int i, place
    for i in range(tile.arcs.count):
        arc = <const Arc*>tile.arcs.items + i
        if (
            not arc.length
            or count == MOST_PAIRED and worth(arc) <= worth(spares[count - 1])
            or is_claimed(tile, arc.anchors, ARC_ANCHORS)
        ):
            continue
        count = min(count + 1, <int>MOST_PAIRED)
        place = count - 1
        while place and worth(spares[place - 1]) < worth(arc):
            spares[place] = spares[place - 1]
            place -= 1
        spares[place] = arc
    return count


cdef inline bint is_within_reach(const Arc* a, const Arc* b) noexcept nogil:
    """Return whether two arcs are long enough to seed an outline that spans their distance."""
    cdef bint one_circle = (a.polarity == b.polarity) & (
        (a.x - b.x) ** 2 + (a.y - b.y) ** 2 < a.radius * b.radius
    )
    return (a.anchors[1].x - b.anchors[1].x) ** 2 + (a.anchors[1].y - b.anchors[1].y) ** 2 < (
        (1 + one_circle) * 2 / TELLING_TURN * (a.length + b.length)
    ) ** 2


cdef int try_pairs(Tile* tile) except -1 nogil:
    cdef const Arc* spares[MOST_PAIRED]
    cdef int count = list_spares(tile, spares)
    cdef Py_ssize_t claims = tile.claims.count
    cdef const Arc* a
    cdef const Arc* b
    cdef Seed seed
    cdef int i, j, tries
    for i in range(count):
        a, tries = spares[i], 0
        if tile.claims.count > claims and is_claimed(tile, a.anchors, ARC_ANCHORS):
            continue
        for j in range(i + 1, count):
            b = spares[j]
            if is_within_reach(a, b) and seed_from_pair(a, b, &seed):
                tries += 1
                if try_seed(tile, &seed) or tries == MOST_PARTNERS:
                    break
    return 0


cdef int search_tile(void* context, Py_ssize_t index) except -1 nogil:
    cdef Tile* tile = <Tile*>context + index
    cdef Arc* arc
    cdef Seed seed
    cdef Py_ssize_t i
    trace_chains(&tile.levels.at[tile.level], tile.box, FEWEST_EDGES, take_chain, tile)
    for i in range(tile.arcs.count):
        arc = <Arc*>tile.arcs.items + i
        if seed_from_arc(arc, &seed) and (
            is_claimed(tile, seed.anchors, seed.count) or try_seed(tile, &seed)
        ):
            arc.length = 0  # spent
    try_pairs(tile)
    release(&tile.arcs)
    for i in range(tile.found.count if tile.wanted.any_sign else 0):
        if (<Finding*>tile.found.items)[i].score > tile.wanted.least_score:
            return True
    return False


cdef int share_claims(
    const List* findings, const Level* level, Tile* tiles, int across, int down
) except -1 nogil:
    """Tell each tile what finer levels and other channels found in it."""
    cdef int width = level.plane.width
    cdef int height = level.plane.height
    cdef const Finding* items = <const Finding*>findings.items
    cdef Claim claim
    cdef double x, y, reach
    cdef Py_ssize_t i
    cdef int row, column
    for i in range(findings.count):
        claim = claim_of(&items[i], level.scale)
        x, y, reach = claim.outline.x, claim.outline.y, claim.reach + OVERLAP
        if items[i].score < tiles.wanted.least_score or items[i].support < CLAIMING_SUPPORT:
            continue  # this level may show it better
        if claim.outline.radius < 1:
            continue
        for row in range(part_at(height, down, y - reach), part_at(height, down, y + reach) + 1):
            for column in range(
                part_at(width, across, x - reach), part_at(width, across, x + reach) + 1
            ):
                (<Claim*>append(&tiles[row * across + column].claims, sizeof(Claim)))[0] = claim
    return 0


cdef int search_level(
    const Levels* levels, int level, const Wanted* wanted, List* findings
) except -1 nogil:
    """Append the shapes of about these radii, in the image's pixels, that this level shows.

    Return true, having appended none, if there is one and that is all that is wanted.
    """
    cdef int width = levels.at[level].plane.width
    cdef int height = levels.at[level].plane.height
    cdef int across = (width - 2 * MARGIN - 1) // TILE + 1
    cdef int down = (height - 2 * MARGIN - 1) // TILE + 1
    cdef Py_ssize_t count = <Py_ssize_t>across * down
    cdef Tile* tiles = <Tile*>allocate(count * sizeof(Tile))
    cdef Py_ssize_t i, k
    memset(tiles, 0, count * sizeof(Tile))
    for i in range(count):
        tiles[i].levels, tiles[i].level, tiles[i].wanted = levels, level, wanted
        tiles[i].box = Box(
            max(split(width, across, i % across) - OVERLAP, <int>MARGIN),
            max(split(height, down, i // across) - OVERLAP, <int>MARGIN),
            min(split(width, across, i % across + 1) + OVERLAP, width - MARGIN),
            min(split(height, down, i // across + 1) + OVERLAP, height - MARGIN),
        )
    try:
        share_claims(findings, &levels.at[level], tiles, across, down)
        if run_tasks(search_tile, tiles, count, NANOSECONDS_PER_PIXEL * width * height):
            return True
        for i in range(count):
            for k in range(tiles[i].found.count):
                (<Finding*>append(findings, sizeof(Finding)))[0] = (
                    <Finding*>tiles[i].found.items
                )[k]
    finally:
        for i in range(count):
            release(&tiles[i].claims)
            release(&tiles[i].arcs)
            release(&tiles[i].found)
        free(tiles)
    return False
