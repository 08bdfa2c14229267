"""The pages. They only read: their buttons call the API."""

from contextlib import suppress
from functools import partial

from flask import Blueprint, redirect, render_template, request
from werkzeug.wrappers import Response

from ..part import NotFoundError, Row, Rows
from ..teaching.concepts import parsed
from .context import the_hub
from .paging import ListPage, first_row, list_page

GROUPS, PEOPLE, FACES, CONCEPTS, EXAMPLES, CAMERAS, EVENTS = 12, 18, 18, 24, 24, 20, 12  # on one page
RECENT_PEOPLE, RECENT_ROLLOUTS = 5, 3
MOST_PICTURES = 100

pages = Blueprint("pages", __name__)


def overview() -> Row:
    """What the frame round every page shows."""
    hub = the_hub()
    return {"unknown": hub.inbox.count(), "problems": hub.problems(), **hub.cameras.counts()}


def _search() -> str:
    return request.args.get("search", "")


def _group_names() -> list[str]:
    return [group["name"] for group in the_hub().camera_groups.list()]


def _pictures(most: int) -> Rows:
    """Those that the address names, and that have not expired."""
    pictures = []
    for picture in list(dict.fromkeys(request.args.getlist("picture")))[:most]:
        with suppress(NotFoundError):
            pictures.append(the_hub().pictures.get(picture))
    return pictures


@pages.get("/")
def inbox() -> str:
    hub = the_hub()
    return render_template(
        "inbox.html",
        groups=list_page(hub.inbox.groups, GROUPS),
        recent=hub.people.recent(RECENT_PEOPLE),
        knows_nobody=not hub.people.count(),
        has_cameras=hub.cameras.counts()["cameras"],
    )


@pages.get("/people")
def people() -> str:
    hub = the_hub()
    found = list_page(partial(hub.people.list, search=_search()), PEOPLE)
    return render_template("people.html", people=found, count=hub.people.count())


@pages.get("/people/<person_id>")
def person(person_id: str) -> str:
    hub, start = the_hub(), first_row()
    row = hub.people.get(person_id, start, FACES)
    longest = max(row["photos"], row["sightings"], key=len)
    leaf = ListPage(longest, start, FACES, start + FACES < max(row["faces"], row["sighting_count"]))
    asked = (sighting for sighting in row["sightings"] if sighting["sighting"] == request.args.get("why"))
    shown = next(asked, row["last_seen"])
    why = shown and hub.people.reasons(shown["sighting"])
    return render_template("person.html", person=row, leaf=leaf, shown=shown, why=why)


@pages.get("/concepts")
def concepts() -> str:
    taught = the_hub().concepts
    leaf = list_page(taught.list, CONCEPTS)
    words = {row["name"]: taught.get(row["name"], most=0)["words"] for row in leaf.rows}
    return render_template("concepts.html", concepts=leaf, words=words)


@pages.get("/concept")
def concept() -> str | Response:
    """A concept exists from its first example on, so this page is also for one that does not yet."""
    from ...engine.logic import concept_name  # a hub that is taught nothing does not load the learner

    hub, start = the_hub(), first_row()
    if not request.args.get("name", "").strip():
        return redirect("/concepts")
    name = concept_name(request.args["name"], parsed(hub.concepts.theory()))
    try:
        row = hub.concepts.get(name, start, EXAMPLES)
    except NotFoundError:
        row = {"name": name, "yes": 0, "no": 0, "state": None, "examples": []}
    examples = ListPage(row["examples"], start, EXAMPLES, start + EXAMPLES < row["yes"] + row["no"])
    bench = [(picture, hub.concepts.marks(name, picture["id"])) for picture in _pictures(MOST_PICTURES)]
    return render_template(
        "concept.html",
        concept=row,
        examples=examples,
        pictures={key: hub.pictures.get(key) for key in {example["picture"] for example in examples.rows}},
        bench=bench,
        unmarked=[
            {"picture": picture["id"]} for picture, marks in bench if not marks and not picture["camera"]
        ],
        cameras=_cameras_to_choose_from(),
        most_cameras=CAMERAS,
        groups=_group_names(),
        rolled_out=hub.rollouts.is_current(),
    )


def _cameras_to_choose_from() -> list[str]:
    """Those that are online, and one too many if that is more than a menu holds."""
    cameras = the_hub().cameras
    last = cameras.list(
        max(cameras.counts()["cameras"] - CAMERAS - 1, 0), CAMERAS + 1
    )  # the healthy come last
    return [camera["id"] for camera in last if camera["online"]]


@pages.get("/cameras")
def cameras() -> str:
    hub = the_hub()
    found = list_page(partial(hub.cameras.list, search=_search()), CAMERAS)
    return render_template(
        "cameras.html",
        cameras=found,
        counts=hub.cameras.counts(),
        rollouts=(recent := hub.rollouts.list(0, RECENT_ROLLOUTS)),
        has_news=(recent or hub.concepts.count()) and not hub.rollouts.is_current(),
        groups=_group_names(),
    )


@pages.get("/rollouts")
def all_rollouts() -> str:
    return render_template("rollouts.html", rollouts=list_page(the_hub().rollouts.list, GROUPS))


@pages.get("/rollouts/<int:number>")
def rollout(number: int) -> str:
    row = the_hub().rollouts.get(number, first_row(), CAMERAS + 1)
    return render_template("rollout.html", rollout=row, cameras=list_page(lambda *_: row["cameras"], CAMERAS))


@pages.get("/cameras/<camera_id>")
def camera(camera_id: str) -> str:
    hub, before = the_hub(), request.args.get("before", type=int)
    events = hub.events.list(camera_id, EVENTS + 1, before, request.args.get("type") or None)
    return render_template(
        "camera.html",
        camera=hub.cameras.get(camera_id),
        picture=next(iter(_pictures(1)), None),
        events=events[:EVENTS],
        latest={event["id"]: event["time"] for event in reversed(events)},
        has_older=len(events) > EVENTS,
    )
