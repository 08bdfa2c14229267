"""Who the demo's drawn people are.

Lengths are in hundredths of a typical face's width, from between the eyes; widths are half widths. Shades are
opacities, and a negative one lightens. Face models see most cartoons as one person, so these four differ in
the things that the models attend to.
"""

from typing import Literal, NamedTuple

from .canvas import Colour, rgb


class Colours(NamedTuple):
    skin: Colour
    hair: Colour
    iris: Colour
    shirt: Colour


class Head(NamedTuple):
    width: float
    jaw: float
    chin: float
    hairline: float


class Eyes(NamedTuple):
    gap: float
    width: float
    upper: float
    lower: float
    tilt: float
    iris: float
    lashes: float
    crease: float


class Brows(NamedTuple):
    gap: float
    length: float
    height: float
    weight: float
    tilt: float
    arch: float
    shade: float


class Nose(NamedTuple):
    length: float
    width: float
    bridge: float
    tip: float
    flanks: float
    nostrils: float


class Mouth(NamedTuple):
    height: float
    width: float
    upper: float
    lower: float
    smile: float
    teeth: float
    red: float


class Shades(NamedTuple):
    sockets: float
    lids: float
    bags: float
    cheeks: float
    hollows: float
    folds: float
    frown: float
    lip: float


class Actor(NamedTuple):
    style: Literal["long", "curly", "bearded", "bun and glasses"]
    colours: Colours
    head: Head
    eyes: Eyes
    brows: Brows
    nose: Nose
    mouth: Mouth
    shades: Shades


CAST = (
    Actor(
        "long",
        Colours(rgb(0xF2C9AC), rgb(0x9C4722), rgb(0x24503A), rgb(0x2A9D8F)),
        Head(width=49.6, jaw=33.4, chin=68.4, hairline=1.6),
        Eyes(gap=22.4, width=12.5, upper=5.5, lower=4.9, tilt=-1, iris=5.4, lashes=2, crease=3.4),
        Brows(gap=13, length=27.8, height=12.3, weight=2.2, tilt=0.3, arch=3.2, shade=0.75),
        Nose(length=21.9, width=8, bridge=2.7, tip=1.6, flanks=0.08, nostrils=1.1),
        Mouth(height=39.9, width=18.6, upper=3.7, lower=5.4, smile=3.4, teeth=3, red=0.72),
        Shades(
            sockets=0.22, lids=0.08, bags=0.17, cheeks=-0.12, hollows=-0.06, folds=0, frown=-0.07, lip=0.02
        ),
    ),
    Actor(
        "curly",
        Colours(rgb(0x9A6444), rgb(0x221A18), rgb(0x2C1A0E), rgb(0xE9A23B)),
        Head(width=49.4, jaw=38.8, chin=80.5, hairline=0.6),
        Eyes(gap=25, width=9.4, upper=4.3, lower=2.3, tilt=2.5, iris=4.6, lashes=1.2, crease=2.5),
        Brows(gap=13, length=30.5, height=17.2, weight=2.9, tilt=0.2, arch=2.9, shade=0.83),
        Nose(length=29.7, width=16, bridge=5, tip=0.6, flanks=0.13, nostrils=1.8),
        Mouth(height=45.1, width=21.7, upper=4.8, lower=7.2, smile=5.9, teeth=4.9, red=0.41),
        Shades(
            sockets=0.15, lids=0.27, bags=-0.05, cheeks=-0.27, hollows=0.11, folds=0.19, frown=-0.16, lip=0.04
        ),
    ),
    Actor(
        "bearded",
        Colours(rgb(0xE3AC8C), rgb(0x6B4A30), rgb(0x5F86A8), rgb(0x3D5A98)),
        Head(width=49.5, jaw=46.6, chin=79.2, hairline=-5.4),
        Eyes(gap=22.5, width=10.8, upper=3.7, lower=2.8, tilt=-1, iris=3.9, lashes=0.8, crease=0.7),
        Brows(gap=5.8, length=26.1, height=8, weight=5.8, tilt=1.4, arch=1.8, shade=0.99),
        Nose(length=29.8, width=12.8, bridge=3.7, tip=2.8, flanks=0.39, nostrils=1.2),
        Mouth(height=48.4, width=19, upper=1.7, lower=4.6, smile=3.7, teeth=0, red=0.29),
        Shades(
            sockets=0.51, lids=0.37, bags=0.06, cheeks=-0.04, hollows=0.1, folds=0.17, frown=0.08, lip=0.01
        ),
    ),
    Actor(
        "bun and glasses",
        Colours(rgb(0xE8C29C), rgb(0xB9B7BC), rgb(0x33221A), rgb(0x9B4F7F)),
        Head(width=46.7, jaw=30.5, chin=75.8, hairline=3),
        Eyes(gap=18.5, width=9.1, upper=3.8, lower=1.9, tilt=-2, iris=4.4, lashes=1, crease=3.5),
        Brows(gap=8.3, length=27.1, height=17.3, weight=2.4, tilt=-0.7, arch=3.2, shade=0.36),
        Nose(length=35, width=9.3, bridge=2.8, tip=3.6, flanks=0.21, nostrils=1),
        Mouth(height=52.5, width=23.6, upper=1.2, lower=3, smile=5, teeth=0, red=0.62),
        Shades(
            sockets=0.25, lids=0.08, bags=0.44, cheeks=-0.14, hollows=0.1, folds=0.34, frown=0.11, lip=-0.02
        ),
    ),
)
