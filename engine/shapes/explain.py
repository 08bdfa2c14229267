# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Decides what a trail is the outline of: a polygon, an ellipse, several shapes that touch, or nothing."""

import cython
from cython.cimports.foveal.engine.shapes.ellipses import (
    find_facets,
    may_be_round,
    partial_ellipse,
    whole_ellipse,
)
from cython.cimports.foveal.engine.shapes.forms import beyond, corner, enlarge, shortest_side, thickness
from cython.cimports.foveal.engine.shapes.frame import Frame, peek_at
from cython.cimports.foveal.engine.shapes.gather import add
from cython.cimports.foveal.engine.shapes.necks import pinch_off
from cython.cimports.foveal.engine.shapes.pieces import fit, join, settle, split
from cython.cimports.foveal.engine.shapes.polygons import (
    close_polygon,
    drop_hidden,
    drop_weak,
    is_on_frame,
    mark_frame,
)
from cython.cimports.foveal.engine.shapes.probes import refit
from cython.cimports.foveal.engine.shapes.records import (
    Form,
    Forms,
    Pieces,
    Seam,
    Stairs,
    Trail,
    contrast,
    cross,
    distance,
    heading,
    minus,
    moved,
    one_if,
    whole,
)
from cython.cimports.foveal.engine.shapes.seams import cut_along, find_seam
from cython.cimports.foveal.engine.shapes.stairs import find_stairs, shrink
from cython.cimports.libc.math import sqrt


def explain(frame: Frame, trail: Trail, spare: Trail, forms: Forms) -> int:
    """Adds the shapes that the trail outlines. Gives how many of its sides need no more walks: 0, 1 or 2.

    `spare` is room for two more trails.
    """
    pieces = cython.declare(Pieces)
    is_cut = one_if(_cut_up(trail, cython.address(pieces)))
    stairs = find_stairs(cython.address(pieces)) if trail.alone and _is_loop(trail) else Stairs(0, False)
    settled, before = 0, forms.count
    if stairs.certain:
        settled = _explain_shrunk(frame, trail, stairs.height, spare, forms)
    if is_cut and not settled and forms.count == before:
        settled = _explain_parts(frame, trail, cython.address(pieces), spare, forms)
    if stairs.height and not stairs.certain and not settled and forms.count == before:
        settled = _explain_shrunk(frame, trail, stairs.height, spare, forms)
    return settled


def _explain_shrunk(frame: Frame, trail: Trail, height: float, spare: Trail, forms: Forms) -> int:
    """Explains a trail in a view where its steps are a pixel high, or a coarser one: blur lowers them."""
    pieces = cython.declare(Pieces)
    small, scale, before = cython.address(spare[1]), frame.scale, forms.count
    times, settled = max(whole(1.2 * height + 0.5), 2), 0
    for _ in range(2):
        shrink(trail, times, small)
        if small.count < 48 or min(frame.width, frame.height) < 8 * times:
            break
        if _cut_up(small, cython.address(pieces)):
            frame.coarsen(scale * times)
            settled = _explain_parts(frame, small, cython.address(pieces), spare, forms)
            frame.coarsen(scale)
        if settled or forms.count > before:
            break
        times += (times + 1) // 2
    return settled


def _explain_parts(frame: Frame, trail: Trail, pieces: Pieces, spare: Trail, forms: Forms) -> int:
    """Parts the shapes that touch, at a seam or at necks, and explains each."""
    seam = cython.declare(Seam)
    if (
        _is_loop(trail)
        and find_seam(frame, trail, pieces, cython.address(seam))
        and _explain_halves(frame, trail, cython.address(seam), spare, forms)
    ):
        return 2 * one_if(seam.colours == 2)
    for necks in range(16):
        if not pinch_off(trail, pieces, spare):
            return _explain_one(frame, trail, pieces, forms) * one_if(necks == 0)
        if _cut_up(spare, pieces):
            _explain_one(frame, spare, pieces, forms)
        if not _cut_up(trail, pieces):
            break
    return 0


def _explain_halves(frame: Frame, trail: Trail, seam: Seam, half: Trail, forms: Forms) -> bool:
    """Adds a shape on each side of the seam, or neither: one alone may be a shape that is partly covered."""
    pieces = cython.declare(Pieces)
    before = forms.count
    for side in range(2):
        if not (
            cut_along(trail, seam, side, half)
            and _cut_up(half, cython.address(pieces))
            and _explain_one(frame, half, cython.address(pieces), forms)
        ):
            forms.count = before
            return False
    return True


def _is_loop(trail: Trail) -> bool:
    """Whether it is closed, or nearly: walks in both directions often end at the same sharp tip."""
    return trail.closed or distance(trail.points[0], trail.points[trail.count - 1]) < 8 + 2 * trail.width


def _cut_up(trail: Trail, pieces: Pieces) -> bool:
    return split(trail, 0.8 + 0.05 * trail.width, pieces)


def _is_promising(trail: Trail, pieces: Pieces) -> bool:
    """Whether the chords enclose some area, and little of their length is in short ones that turn back."""
    length = ragged = area = 0.0
    origin = pieces.at[0].start
    for index in range(pieces.count):
        piece = cython.address(pieces.at[index])
        length += piece.length
        area += 0.5 * cross(minus(piece.start, origin), minus(piece.end, origin))
        before = cython.address(pieces.at[index - 1 if index else pieces.count - 1])
        if cross(before.line.along, piece.line.along) < -0.2 and (index or trail.closed):
            ragged += max(10 - min(piece.length, before.length), 0.0)
    gap = distance(origin, pieces.at[pieces.count - 1].end)
    allowed = 0.26 * (2 if trail.closed and area > 1000 else 1)
    thinnest = 6 if trail.closed and pieces.count <= 4 else 8.5  # a triangle is thin for its width
    return 4 * area > thinnest * (length + gap) and gap < 0.26 * length and ragged < allowed * length


def _explain_one(frame: Frame, trail: Trail, pieces: Pieces, forms: Forms) -> int:
    polygon = cython.declare(Form)
    ellipse = cython.declare(Form)
    if not _is_promising(trail, pieces):
        return 0
    is_round = one_if(trail.closed and may_be_round(pieces) and whole_ellipse(trail, cython.address(ellipse)))
    if is_round and ellipse.error < min(0.13, 0.012 * ellipse.oval.minor):
        return _confirm(frame, trail, cython.address(ellipse), forms)
    mark_frame(frame, trail, pieces)
    _best_polygon(frame, trail, pieces, cython.address(polygon))
    if is_round and not (polygon.support > 0.9 and polygon.error < 0.6 * ellipse.error):
        find_facets(trail, cython.address(ellipse))
        return _confirm(frame, trail, cython.address(ellipse), forms)
    if polygon.support > 0.9 and polygon.error < 0.33 and polygon.count < 7:
        return _confirm(frame, trail, cython.address(polygon), forms)
    if partial_ellipse(trail, pieces, cython.address(ellipse)) and (
        polygon.support < ellipse.support or polygon.error > 0.6 * ellipse.error
    ):
        _confirm(frame, trail, cython.address(ellipse), forms)
        if not _drop_arc(pieces, cython.address(ellipse)):
            return 0
        _best_polygon(frame, trail, pieces, cython.address(polygon))
    return _confirm(frame, trail, cython.address(polygon), forms) if polygon.support else 0


def _drop_arc(pieces: Pieces, ellipse: Form) -> bool:
    """Leaves what is not on the ellipse. True if that is enough for a polygon that touches it."""
    kept, length = 0, 0.0
    for index in range(pieces.count):
        piece = cython.address(pieces.at[index])
        if max(beyond(ellipse, piece.start), beyond(ellipse, piece.end)) > 3:
            length += piece.length
            pieces.at[kept] = piece[0]
            kept += 1
    pieces.count = kept
    return kept >= 3 and length > 40


def _best_polygon(frame: Frame, trail: Trail, pieces: Pieces, form: Form) -> None:
    """A polygon with exact sides or, failing that, with rough ones. Its support is 0 if there is none."""
    rough = cython.declare(Form)
    sides = cython.declare(Pieces)
    sides.count, length = pieces.count, 0.0
    for index in range(pieces.count):
        sides.at[index] = pieces.at[index]
        length += pieces.at[index].length
    if not _polygon(frame, trail, cython.address(sides), 1, form):
        form.support = 0
    elif (form.count <= 4 and form.support > 0.95 and form.error < 0.45) or _is_crisp(trail, form):
        return
    slack = 0.011 * length
    if not trail.closed or slack < 1.6 or not split(trail, slack, cython.address(sides)) or sides.count > 14:
        return
    mark_frame(frame, trail, cython.address(sides))
    if _polygon(frame, trail, cython.address(sides), slack, cython.address(rough)) and _is_better(
        cython.address(rough), form
    ):
        form[0] = rough


def _is_better(rough: Form, exact: Form) -> bool:
    """Whether a polygon with rough sides is to be preferred to the exact one, which may have no support."""
    if rough.support <= 0.88:
        return False
    if (
        exact.support
        and rough.count < exact.count
        and (rough.error < 1.2 * exact.error or shortest_side(exact) < 9)
    ):
        return True
    return rough.count <= 6 and (not exact.support or rough.count < exact.count - 1 or exact.error > 0.33)


def _polygon(frame: Frame, trail: Trail, pieces: Pieces, slack: float, form: Form) -> bool:
    for index in range(pieces.count):
        fit(trail, cython.address(pieces.at[index]), 16)
    join(trail, pieces, slack)
    if settle(trail, pieces):
        join(trail, pieces, slack)
    drop_hidden(frame, trail, pieces)
    drop_weak(trail, pieces, 3.5 + 0.5 * trail.width + 4 * (slack - 1))
    least_kink = 1.3 if trail.shrunk == 1 else 2.8  # shrinking smooths a curve's chords, and so flatters them
    return close_polygon(trail, pieces, form) and form.kink >= least_kink and _is_plausible(form)


def _is_plausible(form: Form) -> bool:
    """The more corners and the fewer pixels a polygon has, the more exactly it must fit."""
    side = form.perimeter / form.count
    if form.support < (0.72 if form.count <= 6 else 0.9) or side < 7 + 0.4 * _doubtful_corners(form):
        return False
    on_frame, inferred = 0.0, 0
    for index in range(form.count):
        on_frame += distance(form.corners[index], corner(form, index + 1)) * (form.frame_sides >> index & 1)
        inferred += form.inferred_corners >> index & 1
    if inferred > (1 if form.cut or form.count == 3 else 2):
        return False
    if on_frame > 0.4 * form.perimeter:
        return False
    return form.error < 0.14 + 0.05 * side / form.count


def _doubtful_corners(form: Form) -> int:
    """Enough corners will fit any blot, so each asks for more pixels. Past six, an exact fit is excused."""
    corners = form.count or 4
    return min(corners, 6) if form.error < 0.17 else corners


def _is_crisp(trail: Trail, form: Form) -> bool:
    return form.kink > (5 if trail.jagged else 2.5) and form.error < 0.33 and form.support > 0.8


def _confirm(frame: Frame, trail: Trail, form: Form, forms: Forms) -> int:
    """Adds the form if probes bear it out. Gives what `explain` does."""
    form.tone, form.facing, form.width, form.contrast = trail.tone, trail.facing, trail.width, trail.contrast
    form.stroke, form.fresh, form.track = False, True, -1
    followed = form.support
    found = one_if(refit(frame, form, 0))
    if not found or form.support < max(0.8 * followed, 0.0 if form.count or form.cut else 0.7):
        return 0
    form.support = min(form.support, followed) if form.count else form.support
    form.cut = form.cut and (not trail.closed or _touches_frame(frame, trail))
    if not _stands_out(form):
        return 0
    settled = _settled_sides(frame, trail, form)
    kept = form[0]
    if trail.shrunk > 1:
        enlarge(cython.address(kept), trail.shrunk)
    add(forms, cython.address(kept))
    return settled


def _settled_sides(frame: Frame, trail: Trail, form: Form) -> int:
    if not trail.closed or form.support < 0.9 or (form.facing < 0 and form.even < 0.97):
        return 0
    return 2 if form.facing < 0 or _is_surrounded(frame, form) else 1


def _touches_frame(frame: Frame, trail: Trail) -> bool:
    """A rounded shape near the edge is whole, even if its sides would meet beyond it."""
    for index in range(trail.count):  # noqa: SIM110
        if is_on_frame(frame, trail.points[index]):
            return True
    return False


def _is_surrounded(frame: Frame, form: Form) -> bool:
    """Whether the colour beside it goes round its corners too. On a chessboard it does not."""
    odd = 0
    for index in range(form.count):
        place = moved(form.corners[index], heading(form.centre, form.corners[index]), 2 + form.width)
        odd += one_if(contrast(peek_at(frame, place), form.outside) > 0.7 * form.contrast)
    return 2 * odd < max(form.count, 1)


def _stands_out(form: Form) -> bool:
    """Whether the evidence is more than foliage, fur or shadows give by chance."""
    size = thickness(form)
    corners = form.count or 4
    if (
        size < 3.5 + 0.7 * _doubtful_corners(form)
        or size < 2.5 * form.width
        or form.area < 25 * min(form.count, 4)
    ):
        return False
    evidence = sqrt(form.area) * form.contrast / (form.contrast + 40) * (form.even + form.calm + 0.5)
    return evidence * form.support * form.support > 9 * (1 + 4 * form.error) * (1 + 0.1 * (corners - 4))
