"""Search one level for circles, a tile at a time: edges, arcs, and then each promising seed."""

from libc.math cimport fabs
from libc.stdint cimport uint16_t
from libc.stdlib cimport free
from libc.string cimport memset

from fastfit._core.base.lists cimport allocate, append, release
from fastfit._core.base.workers cimport run_tasks
from fastfit._core.image.arcs cimport (
    Links,
    arc_length,
    find_arcs,
    join_arcs,
    middle_of,
    stands_alone,
)
from fastfit._core.image.findings cimport Facet, Finding, Seed, distance_outside, rescaled
from fastfit._core.image.follow cimport confirm_seed
from fastfit._core.image.pyramid cimport Level
from fastfit._core.image.source cimport pixel_kernels
from fastfit._kernels.pixel_table cimport MAP_STRIDE, MOST_EDGES, MOST_TILE, Box, Edge, Outline

# Tiles overlap by twice this, so that the smallest circles lie whole in one.
cdef int OVERLAP = 4
# Gradients are compared with their neighbours', so edges keep this far from the border.
cdef int BORDER = 2
cdef double NANOSECONDS_PER_PIXEL = 4
# A seed's radius may be wrong by this factor.
cdef double SLACK = 1.5
# A level shows no circle under this radius that a finer one did not.
cdef double SMALLEST_RADIUS = 2.5
# A finding with this much support claims the seeds within these pixels of it.
cdef double CLAIMING_SUPPORT = 0.5
cdef double CLAIMED = 1.2
# An edge this many times the weakest may be a small circle at twice the resolution.
cdef float CLEAR = 2
# Arcs are paired from this length and radius, each with this many partners at most.
cdef double SHORTEST_PAIRED = 5
cdef double SMALLEST_PAIRED = 4
cdef int MOST_PARTNERS = 2

cdef enum:
    MOST_PAIRED = 64  # in a tile, which bounds the time; a coarser level has fewer rivals


cdef struct Search:
    const Levels* levels
    int level
    double smallest, largest  # radius of a seed, in the level's pixels
    bint any_sign
    int across, down  # tiles
    const List* earlier  # findings of finer levels and other channels
    List* found  # for each tile


cdef struct Workspace:
    uint16_t cells[(MOST_TILE + 2) * MAP_STRIDE]
    Links links
    Edge edges[MOST_EDGES + 1]


cdef struct Tile:
    const Search* search
    List arcs, claims
    List* found


cdef inline int split(int length, int parts, int index) noexcept nogil:
    return BORDER + <int>(<Py_ssize_t>(length - 2 * BORDER) * index // parts)


cdef inline int tile_count(int length) noexcept nogil:
    return (length - 2 * BORDER - 1) // (MOST_TILE - 2 * OVERLAP) + 1


cdef Box tile_box(const Search* search, Py_ssize_t index) noexcept nogil:
    cdef int width = search.levels.at[search.level].plane.width
    cdef int height = search.levels.at[search.level].plane.height
    cdef int column = index % search.across
    cdef int row = index // search.across
    return Box(
        max(split(width, search.across, column) - OVERLAP, BORDER),
        max(split(height, search.down, row) - OVERLAP, BORDER),
        min(split(width, search.across, column + 1) + OVERLAP, width - BORDER),
        min(split(height, search.down, row + 1) + OVERLAP, height - BORDER),
    )


cdef int stake_claim(Tile* tile, const Finding* finding) except -1 nogil:
    cdef double scale = tile.search.levels.at[tile.search.level].scale
    (<Outline*>append(&tile.claims, sizeof(Outline)))[0] = rescaled(finding.outline, 1 / scale)
    return 0


cdef int inherit_claims(Tile* tile, Box box) except -1 nogil:
    """A circle that a finer level saw well need not be found again."""
    cdef double scale = tile.search.levels.at[tile.search.level].scale
    cdef const Finding* earlier = <const Finding*>tile.search.earlier.items
    cdef const Outline* outline
    cdef Py_ssize_t i
    for i in range(tile.search.earlier.count):
        outline = &earlier[i].outline
        if (
            box.top * scale - outline.radius < outline.y < box.bottom * scale + outline.radius
            and box.left * scale - outline.radius < outline.x < box.right * scale + outline.radius
            and outline.radius > scale
            and earlier[i].support > CLAIMING_SUPPORT
        ):
            stake_claim(tile, &earlier[i])
    return 0


cdef bint is_claimed(const Tile* tile, const Seed* seed) noexcept nogil:
    cdef const Outline* claims = <const Outline*>tile.claims.items
    cdef const Outline* outline
    cdef Py_ssize_t i
    cdef double reach
    cdef int k
    for i in range(tile.claims.count - 1, -1, -1):
        outline = &claims[i]
        reach = 1.4 * outline.radius + CLAIMED  # the flattest ellipse lies within
        if max(fabs(seed.anchor_x[1] - outline.x), fabs(seed.anchor_y[1] - outline.y)) > reach:
            continue
        for k in range(seed.anchors):
            if fabs(distance_outside(outline, seed.anchor_x[k], seed.anchor_y[k])) > CLAIMED:
                break
        else:
            return True
    return False


cdef int try_seed(Tile* tile, const Seed* seed) except -1 nogil:
    """Return whether the seed now lies on a circle."""
    cdef Finding finding
    if not tile.search.smallest <= seed.outline.radius <= tile.search.largest:
        return False
    if is_claimed(tile, seed):
        return True
    if not confirm_seed(tile.search.levels, tile.search.level, seed, &finding):
        return False
    (<Finding*>append(tile.found, sizeof(Finding)))[0] = finding
    stake_claim(tile, &finding)
    return True


cdef inline double pairing_worth(const Seed* arc) noexcept nogil:
    return arc_length(arc) * arc.strength


cdef int list_spares(const Tile* tile, const Seed** spares) noexcept nogil:
    """List the unclaimed arcs that are most worth pairing, best first, and return how many."""
    cdef const Seed* arc
    cdef int count = 0
    cdef int i, place
    for i in range(tile.arcs.count):
        arc = <const Seed*>tile.arcs.items + i
        if (
            arc_length(arc) < SHORTEST_PAIRED
            or arc.outline.radius < SMALLEST_PAIRED
            or count == MOST_PAIRED and pairing_worth(arc) <= pairing_worth(spares[count - 1])
            or is_claimed(tile, arc)
        ):
            continue
        count = min(count + 1, <int>MOST_PAIRED)
        place = count - 1
        while place and pairing_worth(spares[place - 1]) < pairing_worth(arc):
            spares[place] = spares[place - 1]
            place -= 1
        spares[place] = arc
    return count


cdef int try_arcs(Tile* tile) except -1 nogil:
    """Try each arc that stands alone, and then pairs of those that are left."""
    cdef Seed* arcs = <Seed*>tile.arcs.items
    cdef const Seed* spares[MOST_PAIRED]
    cdef Facet middles[MOST_PAIRED]
    cdef Seed joined
    cdef int i, j, count, tries
    for i in range(tile.arcs.count):
        if stands_alone(&arcs[i]) and try_seed(tile, &arcs[i]):
            arcs[i].turn = 0  # spent
    count = list_spares(tile, spares)
    for i in range(count):
        middles[i] = middle_of(spares[i])
    for i in range(count):
        tries = 0
        for j in range(i + 1, count):
            if join_arcs(spares[i], spares[j], &middles[i], &middles[j], &joined):
                tries += 1
                if try_seed(tile, &joined) or tries == MOST_PARTNERS:
                    break
    return 0


cdef bint has_clear_edge(const Edge* edges, int count, const Level* level) noexcept nogil:
    cdef int i
    for i in range(1, count + 1):
        if edges[i].strength > CLEAR * level.weakest:
            return True
    return False


cdef int search_tile(void* context, Py_ssize_t index) except -1 nogil:
    cdef const Search* search = <const Search*>context
    cdef const Level* level = &search.levels.at[search.level]
    cdef Box box = tile_box(search, index)
    cdef Workspace* room = <Workspace*>allocate(sizeof(Workspace))
    cdef Tile tile = Tile(search, List(NULL, 0, 0), List(NULL, 0, 0), &search.found[index])
    cdef int count
    try:
        count = pixel_kernels.find_edges(
            &level.plane, level.brightness, box, level.weakest, room.cells, room.edges
        )
        if search.any_sign and level.scale == 1 and has_clear_edge(room.edges, count, level):
            return True
        find_arcs(room.edges, count, room.cells, &room.links, box, &tile.arcs)
        if tile.arcs.count:
            inherit_claims(&tile, box)
            try_arcs(&tile)
    finally:
        free(room)
        release(&tile.arcs)
        release(&tile.claims)
    return search.any_sign and tile.found.count > 0


cdef int search_level(
    const Levels* levels, int level, const Wanted* wanted, List* findings
) except -1 nogil:
    """Append the circles of about these radii, in the image's pixels, that this level shows.

    Return true, having appended none, only for the sign that `wanted` may ask about.
    """
    cdef const Level* here = &levels.at[level]
    cdef Search search = Search(
        levels, level, wanted.smallest / here.scale / SLACK, wanted.largest / here.scale * SLACK,
        wanted.any_sign, tile_count(here.plane.width), tile_count(here.plane.height), findings,
        NULL,
    )
    cdef Py_ssize_t tiles = <Py_ssize_t>search.across * search.down
    cdef double pixels = <double>here.plane.width * here.plane.height
    cdef Py_ssize_t tile, i
    if wanted.largest < SMALLEST_RADIUS * here.scale and level:
        return 0
    search.found = <List*>allocate(tiles * sizeof(List))
    memset(search.found, 0, tiles * sizeof(List))
    try:
        if run_tasks(search_tile, &search, tiles, NANOSECONDS_PER_PIXEL * pixels):
            return True
        for tile in range(tiles):
            for i in range(search.found[tile].count):
                (<Finding*>append(findings, sizeof(Finding)))[0] = (
                    <Finding*>search.found[tile].items
                )[i]
    finally:
        for tile in range(tiles):
            release(&search.found[tile])
        free(search.found)
    return 0
