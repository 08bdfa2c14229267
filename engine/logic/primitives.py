"""The predicates through which a theory sees a picture. Their world is its list of figures."""

from collections.abc import Callable
from operator import attrgetter

from ..shapes.values import Shapes
from . import relations
from .geometry import Figure, figures_of
from .library import PORTABLE, Primitive
from .relations import Property, Relation
from .terms import Compound, Key, show


def _of(attribute: str) -> Property:
    return Property(attrgetter(attribute))


def _measure(attribute: str, words: str) -> Primitive:
    return Primitive(_of(attribute).one, words, field=(Figure, attribute))


def _flag(attribute: str, words: str) -> Primitive:
    return Primitive(_of(attribute).flag, words, field=(Figure, attribute))


def _relation(test: Callable[[Figure, Figure], object], words: str, reverse: bool = False) -> Primitive:
    relation = Relation(test, reverse)
    return Primitive(relation.pairs, words, partners=relation.partners)


# Where two fit the examples equally well, the learner takes the earlier.
PROPERTIES: dict[Key, Primitive] = {
    ("shape", 1): Primitive(Property(bool).flag, "{0} is a shape"),
    ("sides", 2): _measure("sides", "{0} has {1} sides"),
    ("is_polygon", 1): _flag("is_polygon", "{0} is a polygon"),
    ("is_ellipse", 1): _flag("is_ellipse", "{0} is an ellipse"),
    ("colour", 2): _measure("colour", "{0} is {1}"),
    ("is_convex", 1): _flag("is_convex", "{0} is convex"),
    ("is_outline", 1): _flag("is_outline", "{0} is drawn as an outline"),
    ("dents", 2): _measure("dents", "{0} has {1} inward corners"),
    ("parallel_pairs", 2): _measure("parallel_pairs", "{0} has {1} pairs of parallel sides"),
    ("equal_pairs", 2): _measure("equal_pairs", "{0} has {1} pairs of equal sides"),
    ("irregularity", 2): _measure("irregularity", "the irregularity of {0} is {1}"),
    ("angle", 2): Primitive(_of("angles").each, "an angle of {0}, in degrees, is {1}"),
    ("angle_deviation", 2): _measure("angle_deviation", "the spread of the angles of {0} is {1}"),
    ("side_deviation", 2): _measure("side_deviation", "the spread of the sides of {0} is {1}"),
    ("proportion", 2): _measure("proportion", "the length of {0} over its width is {1}"),
    ("size", 2): _measure("size", "the size of {0}, in pixels, is {1}"),
    ("tilt", 2): _measure("tilt", "the tilt of {0}, in degrees, is {1}"),
    ("balance", 2): _measure("balance", "the share of the height of {0} below its centre is {1}"),
    ("merges_to", 3): Primitive(_of("mergers").rows, "the bend to ignore for {0} to have {1} sides is {2}"),
    ("side_length", 2): Primitive(_of("side_lengths").each, "a side of {0}, in pixels, is {1}"),
    ("angles", 2): _measure("angles", "the list of the angles of {0} is {1}"),
    ("side_lengths", 2): _measure("side_lengths", "the list of the sides of {0} is {1}"),
    ("centre", 3): Primitive(Property(lambda f: [(f.x, f.y)]).rows, "the centre of {0} is at {1}, {2}"),
    ("in_zone", 2): Primitive(_of("shape.zones").each, "{0} is in the zone {1}"),
}
RELATIONS: dict[Key, Primitive] = {
    ("contains", 2): _relation(relations.inside, "{0} contains {1}", reverse=True),
    ("inside", 2): _relation(relations.inside, "{0} is inside {1}"),
    ("supports", 2): _relation(relations.on, "{0} has {1} on top of it", reverse=True),
    ("on", 2): _relation(relations.on, "{0} is on {1}"),
    ("touching", 2): _relation(relations.touching, "{0} is touching {1}"),
    ("close_to", 2): _relation(relations.close_to, "{0} is close to {1}"),
    ("over", 2): _relation(relations.over, "{0} is straight above {1}"),
    ("under", 2): _relation(relations.over, "{0} is straight below {1}", reverse=True),
    ("above", 2): _relation(relations.above, "{0} is above {1}"),
    ("below", 2): _relation(relations.above, "{0} is below {1}", reverse=True),
    ("beside", 2): _relation(relations.beside, "{0} is beside {1}"),
    ("left_of", 2): _relation(relations.left_of, "{0} is left of {1}"),
    ("right_of", 2): _relation(relations.left_of, "{0} is right of {1}", reverse=True),
    ("same_shape", 2): _relation(relations.same_shape, "{0} is the same shape as {1}"),
    ("same_colour", 2): _relation(relations.same_colour, "{0} is the same colour as {1}"),
    ("larger", 2): _relation(relations.larger, "{0} is larger than {1}"),
    ("smaller", 2): _relation(relations.larger, "{0} is smaller than {1}", reverse=True),
    ("other", 2): _relation(lambda a, b: True, "{0} is a shape other than {1}"),
}
PRIMITIVES = PROPERTIES | RELATIONS


def export_facts(shapes: Shapes) -> str:
    """Prolog text that defines every primitive for one picture, whose whole shapes are s1, s2 and so on."""
    world = figures_of(shapes)
    lines = [PORTABLE]
    for (name, arity), primitive in PRIMITIVES.items():
        lines.append(f":- dynamic {name}/{arity}.")
        lines += (show(Compound(name, row)) + "." for row in primitive.answers(world, (None,) * arity))
    return "\n".join(lines) + "\n"
