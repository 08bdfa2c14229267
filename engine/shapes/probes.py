# cython: infer_types=True, annotation_typing=False, initializedcheck=False, auto_pickle=False
# mypy: disable-error-code="import-not-found, attr-defined, no-any-return, misc, valid-type"
"""Sub-pixel refinement: tests a shape with a few short probes across its outline, and refits it."""

import cython
from cython.cimports.foveal.engine.shapes.ellipses import fit_oval
from cython.cimports.foveal.engine.shapes.forms import corner, measure, on_oval, oval_normal, thickness
from cython.cimports.foveal.engine.shapes.frame import FrameView, holds, peek, prefetch_rows
from cython.cimports.foveal.engine.shapes.polygons import intersection
from cython.cimports.foveal.engine.shapes.records import (
    MAX_REACH,
    OUTSIDE,
    Colour,
    Colours,
    Crossing,
    Form,
    Line,
    Numbers,
    Point,
    Tally,
    agreement,
    apart,
    between,
    change,
    colour_of,
    contrast,
    distance,
    dot,
    heading,
    minus,
    moved,
    nearest,
    one_if,
    outward,
    point,
    whole,
)
from cython.cimports.libc.math import M_PI, cos, fabs, sin, sqrt


def probe(frame: FrameView, form: Form, place: Point, normal: Point, reach: int) -> Crossing:
    """Reads a row or a column across `place`, and finds the edge that best suits the form."""
    colours = cython.declare(Colour[50])
    crossing = Crossing(False, 0, 0, 0, form.tone, form.tone)
    level = one_if(abs(normal.x) > abs(normal.y))
    step_x, step_y = level * (1 if normal.x > 0 else -1), (1 - level) * (1 if normal.y > 0 else -1)
    x = nearest(place.x + (0.5 - reach) * step_x)
    y = nearest(place.y + (0.5 - reach) * step_y)
    if not holds(frame, x + reach * step_x, y + reach * step_y):
        return crossing
    peak, best, falloff, facing, position = -1, 0.0, 0.8 / reach, 1.0 * form.facing, -1.0 * reach
    for index in range(2 * reach):
        colours[index] = peek(frame, x + index * step_x, y + index * step_y)
    last = contrast(colours[0], form.tone)
    for index in range(1, 2 * reach):
        away = contrast(colours[index], form.tone)
        position += 1
        rise = max(facing * (away - last), -0.39 * facing * (away - last)) * (1 - falloff * fabs(position))
        peak, best, last = index if rise > best else peak, max(rise, best), away
    if peak < 0:
        return crossing
    crossing = _locate(colours, 2 * reach, peak)
    across = crossing.offset
    crossing.offset = dot(minus(point(x + across * step_x, y + across * step_y), place), normal)
    crossing.width *= max(abs(normal.x), abs(normal.y))
    return crossing


def _locate(colours: Colours, count: int, peak: int) -> Crossing:
    """The centre of the ramp that is steepest just before `peak`."""
    steepest = change(colours[peak - 1], colours[peak])
    least = 0.06 * agreement(steepest, steepest)
    low, high = peak - 1, peak
    while low > 0 and agreement(change(colours[low - 1], colours[low]), steepest) > least:
        low -= 1
    while high + 1 < count and agreement(change(colours[high], colours[high + 1]), steepest) > least:
        high += 1
    rise = change(colours[low], colours[high])
    total = agreement(rise, rise) + 1e-9
    risen = 0.0
    for index in range(low + 1, high):
        risen += min(max(1.0 * agreement(change(colours[low], colours[index]), rise), 0.0), total)
    across = high - 0.5 - risen / total
    width = sqrt(total / agreement(steepest, steepest))
    return Crossing(True, across, sqrt(total), width, colours[low], colours[high])


def _is_edge(form: Form, crossing: Crossing) -> bool:
    """Whether the colour changes nearly as fast here as elsewhere on the outline."""
    return crossing.found and crossing.contrast * form.width > 0.17 * form.contrast * crossing.width


def _share_near(colours: Colours, count: int, colour: Colour, limit: float) -> float:
    near = 0.0
    for index in range(count):
        near += one_if(apart(colours[index], colour) < limit * limit)
    return near / count


def _count(tally: Tally, crossing: Crossing) -> None:
    """Keeps the colours of the first probes that agree, so that the most typical can be chosen."""
    tally.inside[tally.hits % 64], tally.outside[tally.hits % 64] = crossing.inside, crossing.outside
    tally.hits += 1
    tally.contrast += crossing.contrast
    tally.width += crossing.width


def typical(colours: Colours, count: int) -> Colour:
    """Of some colours, the one that is nearest to their mean."""
    total = colour_of(0, 0, 0)
    for index in range(count):
        colour = colours[index]
        total = colour_of(total.luma + colour.luma, total.blue + colour.blue, total.red + colour.red)
    mean = colour_of(total.luma // count, total.blue // count, total.red // count)
    best, least = 0, whole(OUTSIDE)
    for index in range(count):
        if apart(colours[index], mean) < least:
            best, least = index, apart(colours[index], mean)
    return colours[best]


def _refit_side(frame: FrameView, form: Form, index: int, search: float, tally: Tally) -> Line:
    """Moves a side onto the edge that its probes agree on. Only a search may turn it."""
    offsets = cython.declare(cython.double[16])
    places = cython.declare(cython.double[16])
    crossings = cython.declare(Crossing[16])
    start, end = form.corners[index], corner(form, index + 1)
    length = distance(start, end)
    line = Line(between(start, end, 0.5), heading(start, end), 0)
    if form.frame_sides >> index & 1:
        return line
    probes = min(whole(2 + length / 8), whole(5 if search else 8))
    usable = max(length - 2 * (1.5 + form.width), 0.4 * length) * 0.94
    count, reach = 0, reach_of(form, search)
    rows = reach if abs(line.along.x) > abs(line.along.y) else 0  # a probe is a column, or a row
    for number in range(probes):
        places[number] = usable * (number / (probes - 1.0) - 0.5)
        place = moved(line.centre, line.along, places[number])
        prefetch_rows(frame, nearest(place.x), nearest(place.y), rows)
    for number in range(probes):
        along = places[number]
        crossings[count] = probe(
            frame, form, moved(line.centre, line.along, along), outward(line.along), reach
        )
        if _is_edge(form, crossings[count]):
            offsets[count], places[count] = crossings[count].offset, along
            count += 1
    tally.length += length
    agreed = _consensus(places, offsets, count, 0.8 + 2 * form.error + 0.1 * form.width, search > 0)
    hits = x = y = xx = xy = 0.0
    for number in range(count):
        if agreed >> number & 1:
            _count(tally, crossings[number])
            hits, x, y = hits + 1, x + places[number], y + offsets[number]
            xx, xy = xx + places[number] * places[number], xy + places[number] * offsets[number]
    tally.confirmed += length * hits / probes
    if hits < 0.75 * probes and probes > 3:
        tally.doubted |= 1 << index
    if hits < 2:
        tally.lost += 1
        return line
    x, y = x / hits, y / hits
    spread = xx - hits * x * x
    slope = (xy - hits * x * y) / (spread + (0.02 if search else 0.5) * usable * usable)
    normal = outward(line.along)
    line.centre = moved(moved(line.centre, line.along, x), normal, y)
    line.along = heading(point(0, 0), moved(line.along, normal, slope))
    return line


def reach_of(form: Form, search: float) -> int:
    return min(whole(1.8 + form.width + 2 * form.error + search), MAX_REACH)


def _consensus(places: Numbers, offsets: Numbers, count: int, allowed: float, anywhere: bool) -> int:
    """The inliers, a bit each: on the side where expected or, if `anywhere`, on any one line."""
    best = most = 0
    for attempt in range(count - count // 2 if anywhere else 1):
        base = slope = 0.0
        if anywhere and count > 1:
            other = attempt + count // 2
            slope = (offsets[other] - offsets[attempt]) / (places[other] - places[attempt])
            base = offsets[attempt] - slope * places[attempt]
        agreed = hits = 0
        for index in range(count):
            if abs(offsets[index] - base - slope * places[index]) < allowed + 0.4 * one_if(not anywhere):
                agreed, hits = agreed | 1 << index, hits + 1
        if hits > most and abs(slope) < 0.35:
            best, most = agreed, hits
        if most == count:
            break
    return best


def _refit_polygon(frame: FrameView, form: Form, search: float, tally: Tally) -> None:
    lines = cython.declare(Line[32])
    for index in range(form.count):
        lines[index] = _refit_side(frame, form, index, search, tally)
    for index in range(form.count):
        before, after = lines[(index + form.count - 1) % form.count], lines[index]
        place = intersection(before, after)
        if distance(place, form.corners[index]) < 4 + form.width + 3 * search:
            form.corners[index] = place
        else:
            tally.lost += 1


def _refit_ellipse(frame: FrameView, form: Form, search: float, tally: Tally) -> None:
    """A search fits the probes afresh. Otherwise the ellipse only shifts and grows to suit them."""
    points = cython.declare(Point[32])
    probes = min(whole(8 + form.perimeter / 12), 32)
    step, phase = point(cos(2 * M_PI / probes), sin(2 * M_PI / probes)), point(1, 0)
    allowed = 1.2 + 2 * form.error + 0.1 * form.width + search
    growth, drift = 0.0, point(0, 0)
    for _ in range(probes):
        place, normal = on_oval(form.oval, phase), oval_normal(form.oval, phase)
        phase = point(phase.x * step.x - phase.y * step.y, phase.x * step.y + phase.y * step.x)
        if not holds(frame, nearest(place.x), nearest(place.y)):
            continue
        tally.length += 1
        crossing = probe(frame, form, place, normal, reach_of(form, search))
        if _is_edge(form, crossing) and abs(crossing.offset) < allowed:
            points[tally.hits] = moved(place, normal, crossing.offset)
            growth, drift = growth + crossing.offset, moved(drift, normal, crossing.offset)
            _count(tally, crossing)
    tally.confirmed = tally.hits
    if tally.hits < 6:
        tally.lost += 1
    elif search:
        oval = fit_oval(points, tally.hits)
        if abs(oval.major - form.oval.major) + abs(oval.minor - form.oval.minor) < 1 + 0.1 * oval.minor:
            form.oval = oval
        else:
            tally.lost += 1
    else:
        form.oval.centre = moved(form.oval.centre, drift, 2.0 / probes * one_if(tally.hits == probes))
        form.oval.major = max(form.oval.major + growth / tally.hits, 1.0)
        form.oval.minor = max(form.oval.minor + growth / tally.hits, 1.0)


def refit(frame: FrameView, form: Form, search: float) -> bool:
    """Moves the outline onto edges up to `search` pixels away, and sets its support and colours.

    False if a side, or the whole ellipse, was not found.
    """
    tally = cython.declare(Tally)
    tally.hits = tally.lost = tally.doubted = 0
    tally.length = tally.confirmed = tally.contrast = tally.width = 0
    if form.count:
        _refit_polygon(frame, form, search, cython.address(tally))
    else:
        _refit_ellipse(frame, form, search, cython.address(tally))
    if tally.hits < 4:
        return False
    measure(form)
    form.support = min(tally.confirmed / tally.length, 1.0)
    form.inferred_sides |= tally.doubted
    form.contrast, form.width = tally.contrast / tally.hits, tally.width / tally.hits
    form.colour = form.inside = typical(tally.inside, min(tally.hits, 64))
    form.outside = typical(tally.outside, min(tally.hits, 64))
    form.plain_in = _share_near(tally.inside, min(tally.hits, 64), form.inside, 0.3 * form.contrast)
    form.plain_out = _share_near(tally.outside, min(tally.hits, 64), form.outside, 0.3 * form.contrast)
    if (
        min(form.low.x, form.low.y) < -1.5
        or form.high.x > frame.width + 0.5
        or form.high.y > frame.height + 0.5
    ):
        form.cut = True
    return tally.lost == 0 and thickness(form) > 3
