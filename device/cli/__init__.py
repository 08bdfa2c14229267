"""The `foveal` command. Each command's module imports what is heavy inside the command, so help is quick."""

import gc

gc.set_threshold(80_000)  # importing makes nearly as many objects, and no garbage

from .base import CommandTable  # noqa: E402

COMMANDS = {
    "run": "run:run",
    "look": "look:look",
    "learn": "learn:learn",
    "enrol": "enrol:enrol",
    "people": "people:people",
    "sightings": "people:sightings",
    "label": "people:label",
    "rename": "people:rename",
    "merge": "people:merge",
    "undo": "people:undo",
    "forget": "people:forget",
    "why": "people:why",
    "doctor": "board:doctor",
    "bench": "board:bench",
}

main = CommandTable(__name__, COMMANDS, name="foveal", help="Make a camera know shapes and people.")
