# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return"
"""Fits a contour with a polygon, an ellipse, several shapes that touch, or nothing."""

import cython
from cython.cimports.foveal.engine.shapes.aliasing import find_staircase, shrink
from cython.cimports.foveal.engine.shapes.deduplicate import add
from cython.cimports.foveal.engine.shapes.ellipses import (
    find_facets,
    may_be_round,
    partial_ellipse,
    whole_ellipse,
)
from cython.cimports.foveal.engine.shapes.forms import (
    corner,
    enlarge,
    shortest_side,
    signed_distance,
    thickness,
)
from cython.cimports.foveal.engine.shapes.frame import FrameView, peek_at
from cython.cimports.foveal.engine.shapes.necks import pinch_off
from cython.cimports.foveal.engine.shapes.polygons import (
    close_polygon,
    drop_occluding,
    drop_weak,
    is_on_frame,
    mark_frame,
)
from cython.cimports.foveal.engine.shapes.probes import refit
from cython.cimports.foveal.engine.shapes.records import (
    Contour,
    Form,
    Forms,
    Seam,
    Segments,
    Staircase,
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
from cython.cimports.foveal.engine.shapes.segments import fit, join, settle, split
from cython.cimports.libc.math import sqrt


def fit_shapes(frame: FrameView, contour: Contour, spare: Contour, forms: Forms) -> int:
    """Adds the shapes that the contour outlines. Gives how many of its sides need no more traces: 0, 1 or 2.

    `spare` is room for two more contours.
    """
    segments = cython.declare(Segments)
    is_cut = one_if(_simplify(contour, cython.address(segments)))
    stairs = (
        find_staircase(cython.address(segments))
        if contour.alone and _is_loop(contour)
        else Staircase(0, False)
    )
    settled, before = 0, forms.count
    if stairs.certain:
        settled = _fit_shrunk(frame, contour, stairs.height, spare, forms)
    if is_cut and not settled and forms.count == before:
        settled = _fit_parts(frame, contour, cython.address(segments), spare, forms)
    if stairs.height and not stairs.certain and not settled and forms.count == before:
        settled = _fit_shrunk(frame, contour, stairs.height, spare, forms)
    return settled


def _fit_shrunk(frame: FrameView, contour: Contour, height: float, spare: Contour, forms: Forms) -> int:
    """Fits a contour in a view where its steps are a pixel high, or a coarser one: blur lowers them."""
    segments = cython.declare(Segments)
    small, scale, before = cython.address(spare[1]), frame.scale, forms.count
    times, settled = max(whole(1.2 * height + 0.5), 2), 0
    for _ in range(2):
        shrink(contour, times, small)
        if small.count < 48 or min(frame.width, frame.height) < 8 * times:
            break
        if _simplify(small, cython.address(segments)):
            frame.coarsen(scale * times)
            settled = _fit_parts(frame, small, cython.address(segments), spare, forms)
            frame.coarsen(scale)
        if settled or forms.count > before:
            break
        times += (times + 1) // 2
    return settled


def _fit_parts(frame: FrameView, contour: Contour, segments: Segments, spare: Contour, forms: Forms) -> int:
    """Splits shapes that touch, at a seam or at necks, and fits each."""
    seam = cython.declare(Seam)
    if (
        _is_loop(contour)
        and find_seam(frame, contour, segments, cython.address(seam))
        and _fit_halves(frame, contour, cython.address(seam), spare, forms)
    ):
        return 2 * one_if(seam.colours == 2)
    for necks in range(16):
        if not pinch_off(contour, segments, spare):
            return _fit_one(frame, contour, segments, forms) * one_if(necks == 0)
        if _simplify(spare, segments):
            _fit_one(frame, spare, segments, forms)
        if not _simplify(contour, segments):
            break
    return 0


def _fit_halves(frame: FrameView, contour: Contour, seam: Seam, half: Contour, forms: Forms) -> bool:
    """Adds a shape on each side of the seam, or neither: one alone may be a partly occluded shape."""
    segments = cython.declare(Segments)
    before = forms.count
    for side in range(2):
        if not (
            cut_along(contour, seam, side, half)
            and _simplify(half, cython.address(segments))
            and _fit_one(frame, half, cython.address(segments), forms)
        ):
            forms.count = before
            return False
    return True


def _is_loop(contour: Contour) -> bool:
    """Whether it is closed, or nearly: traces in both directions often end at the same sharp tip."""
    last = contour.count - 1
    return contour.closed or distance(contour.points[0], contour.points[last]) < 8 + 2 * contour.width


def _simplify(contour: Contour, segments: Segments) -> bool:
    return split(contour, 0.8 + 0.05 * contour.width, segments)


def _is_promising(contour: Contour, segments: Segments) -> bool:
    """Whether the chords enclose some area, and little of their length is in short ones that turn back."""
    length = ragged = area = 0.0
    origin = segments.at[0].start
    for index in range(segments.count):
        segment = cython.address(segments.at[index])
        length += segment.length
        area += 0.5 * cross(minus(segment.start, origin), minus(segment.end, origin))
        before = cython.address(segments.at[index - 1 if index else segments.count - 1])
        if cross(before.line.along, segment.line.along) < -0.2 and (index or contour.closed):
            ragged += max(10 - min(segment.length, before.length), 0.0)
    gap = distance(origin, segments.at[segments.count - 1].end)
    allowed = 0.26 * (2 if contour.closed and area > 1000 else 1)
    thinnest = 6 if contour.closed and segments.count <= 4 else 8.5  # a triangle is thin for its width
    return 4 * area > thinnest * (length + gap) and gap < 0.26 * length and ragged < allowed * length


def _fit_one(frame: FrameView, contour: Contour, segments: Segments, forms: Forms) -> int:
    polygon = cython.declare(Form)
    ellipse = cython.declare(Form)
    if not _is_promising(contour, segments):
        return 0
    is_round = one_if(
        contour.closed and may_be_round(segments) and whole_ellipse(contour, cython.address(ellipse))
    )
    if is_round and ellipse.error < min(0.13, 0.012 * ellipse.oval.minor):
        return _confirm(frame, contour, cython.address(ellipse), forms)
    mark_frame(frame, contour, segments)
    _best_polygon(frame, contour, segments, cython.address(polygon))
    if is_round and not (polygon.support > 0.9 and polygon.error < 0.6 * ellipse.error):
        find_facets(contour, cython.address(ellipse))
        return _confirm(frame, contour, cython.address(ellipse), forms)
    if polygon.support > 0.9 and polygon.error < 0.33 and polygon.count < 7:
        return _confirm(frame, contour, cython.address(polygon), forms)
    if partial_ellipse(contour, segments, cython.address(ellipse)) and (
        polygon.support < ellipse.support or polygon.error > 0.6 * ellipse.error
    ):
        _confirm(frame, contour, cython.address(ellipse), forms)
        if not _drop_arc(segments, cython.address(ellipse)):
            return 0
        _best_polygon(frame, contour, segments, cython.address(polygon))
    return _confirm(frame, contour, cython.address(polygon), forms) if polygon.support else 0


def _drop_arc(segments: Segments, ellipse: Form) -> bool:
    """Leaves what is not on the ellipse. True if that is enough for a polygon that touches it."""
    kept, length = 0, 0.0
    for index in range(segments.count):
        segment = cython.address(segments.at[index])
        if max(signed_distance(ellipse, segment.start), signed_distance(ellipse, segment.end)) > 3:
            length += segment.length
            segments.at[kept] = segment[0]
            kept += 1
    segments.count = kept
    return kept >= 3 and length > 40


def _best_polygon(frame: FrameView, contour: Contour, segments: Segments, form: Form) -> None:
    """A polygon with exact sides or, failing that, with rough ones. Its support is 0 if there is none."""
    rough = cython.declare(Form)
    sides = cython.declare(Segments)
    sides.count, length = segments.count, 0.0
    for index in range(segments.count):
        sides.at[index] = segments.at[index]
        length += segments.at[index].length
    if not _polygon(frame, contour, cython.address(sides), 1, form):
        form.support = 0
    elif (form.count <= 4 and form.support > 0.95 and form.error < 0.45) or _is_crisp(contour, form):
        return
    slack = 0.011 * length
    if not contour.closed or slack < 1.6:
        return
    if not split(contour, slack, cython.address(sides)) or sides.count > 14:
        return
    mark_frame(frame, contour, cython.address(sides))
    if _polygon(frame, contour, cython.address(sides), slack, cython.address(rough)) and _is_better(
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


def _polygon(frame: FrameView, contour: Contour, segments: Segments, slack: float, form: Form) -> bool:
    for index in range(segments.count):
        fit(contour, cython.address(segments.at[index]), 16)
    join(contour, segments, slack)
    if settle(contour, segments):
        join(contour, segments, slack)
    drop_occluding(frame, contour, segments)
    drop_weak(contour, segments, 3.5 + 0.5 * contour.width + 4 * (slack - 1))
    least_kink = 1.3 if contour.shrunk == 1 else 2.8  # shrinking makes a curve's chords look like sides
    return close_polygon(contour, segments, form) and form.kink >= least_kink and _is_plausible(form)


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
    """Corners that raise the size needed, as enough will fit any blob. An exact fit counts at most six."""
    corners = form.count or 4
    return min(corners, 6) if form.error < 0.17 else corners


def _is_crisp(contour: Contour, form: Form) -> bool:
    return form.kink > (5 if contour.jagged else 2.5) and form.error < 0.33 and form.support > 0.8


def _confirm(frame: FrameView, contour: Contour, form: Form, forms: Forms) -> int:
    """Adds the form if probes bear it out. Returns as `fit_shapes` does."""
    form.tone, form.facing = contour.tone, contour.facing
    form.width, form.contrast = contour.width, contour.contrast
    form.stroke, form.fresh, form.track = False, True, -1
    followed = form.support
    found = one_if(refit(frame, form, 0))
    if not found or form.support < max(0.8 * followed, 0.0 if form.count or form.cut else 0.7):
        return 0
    form.support = min(form.support, followed) if form.count else form.support
    form.cut = form.cut and (not contour.closed or _touches_frame(frame, contour))
    if not _stands_out(form):
        return 0
    settled = _settled_sides(frame, contour, form)
    kept = form[0]
    if contour.shrunk > 1:
        enlarge(cython.address(kept), contour.shrunk)
    add(forms, cython.address(kept))
    return settled


def _settled_sides(frame: FrameView, contour: Contour, form: Form) -> int:
    if not contour.closed or form.support < 0.9 or (form.facing < 0 and form.plain_in < 0.97):
        return 0
    return 2 if form.facing < 0 or _is_surrounded(frame, form) else 1


def _touches_frame(frame: FrameView, contour: Contour) -> bool:
    """A rounded shape near the edge is whole, even if its sides would meet beyond it."""
    for index in range(contour.count):  # noqa: SIM110
        if is_on_frame(frame, contour.points[index]):
            return True
    return False


def _is_surrounded(frame: FrameView, form: Form) -> bool:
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
    evidence = sqrt(form.area) * form.contrast / (form.contrast + 40) * (form.plain_in + form.plain_out + 0.5)
    return evidence * form.support * form.support > 9 * (1 + 4 * form.error) * (1 + 0.1 * (corners - 4))
