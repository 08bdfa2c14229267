"""The JSON API: a table from addresses to the hub's functions."""

from functools import partial
from typing import NamedTuple

import msgspec
from flask import Blueprint, Response

from .calling import call
from .context import API, the_hub


class Route(NamedTuple):
    """`key` names a result that is a bare value, so that every answer is an object or a list."""

    method: str
    path: str
    function: str
    key: str | None = None


ROUTES = (
    Route("GET", "/inbox", "inbox.groups"),
    Route("GET", "/inbox/<group>", "inbox.group"),
    Route("POST", "/inbox/<group>", "inbox.label", "label"),
    Route("POST", "/labels", "labelling.label", "label"),
    Route("POST", "/photos", "people.enrol_photo", "label"),
    Route("GET", "/people", "people.list"),
    Route("GET", "/people/<person_id>", "people.get"),
    Route("GET", "/names", "people.names"),
    Route("GET", "/faces/<face>.jpg", "people.crop"),
    Route("GET", "/faces/<sighting>/why", "people.reasons"),
    Route("GET", "/cameras", "cameras.list"),
    Route("GET", "/cameras/<camera>", "cameras.get"),
    Route("DELETE", "/cameras/<camera>", "hub.remove_camera"),
    Route("POST", "/cameras/<camera>/snapshot", "pictures.snapshot"),
    Route("GET", "/events", "events.list"),
    Route("POST", "/pictures", "concepts.upload"),
    Route("GET", "/pictures/<picture>", "pictures.get"),
    Route("GET", "/pictures/<picture>.jpg", "pictures.jpeg"),
    Route("GET", "/concepts", "concepts.list"),
    Route("GET", "/concepts/<path:concept>", "concepts.get"),
    Route("DELETE", "/concepts", "concepts.remove"),
    Route("POST", "/examples", "concepts.mark", "concept"),
    Route("POST", "/learn", "concepts.learn"),
    Route("GET", "/theory", "concepts.theory", "theory"),
    Route("GET", "/rollouts", "rollouts.list"),
    Route("POST", "/rollouts", "rollouts.start"),
    Route("GET", "/rollouts/<number>", "rollouts.get"),
    Route("POST", "/rollouts/<number>/halt", "rollouts.halt"),
    Route("POST", "/rollouts/<number>/resume", "rollouts.resume"),
    Route("POST", "/rollouts/<number>/roll-back", "rollouts.roll_back"),
    Route("GET", "/groups", "camera_groups.list"),
    Route("GET", "/bundles", "bundles.list"),
)


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, mimetype="application/json")


def _answer(route: Route, **from_path: str) -> Response:
    part, name = route.function.split(".")
    result = call(getattr(the_hub().services[part], name), **from_path)
    if isinstance(result, bytes):
        return Response(result, mimetype="image/jpeg")
    return json_response({route.key: result} if route.key else {} if result is None else result)


api = Blueprint("api", __name__, url_prefix=API)
for route in ROUTES:
    api.add_url_rule(
        route.path, route.function.replace(".", "_"), partial(_answer, route), methods=[route.method]
    )
