"""Puts the page and the API together, and turns errors into answers."""

from http import HTTPStatus
from pathlib import Path

from flask import Flask, Response, g, make_response, render_template, request
from werkzeug.exceptions import HTTPException

from ...device.ids import digest
from ...device.store.database import DamagedStoreError, StoreError
from ...engine.errors import FovealError
from ...engine.faces.values import NoFaceError, PoorFaceError, SeveralFacesError
from ..hub import Hub
from ..part import NotFoundError
from .api import api, json_response
from .context import API
from .guards import PAGE_HEADER, guard, protect
from .pages import overview, pages
from .signin import signin
from .throttle import Throttle
from .wording import FILTERS, FUNCTIONS

MAX_UPLOAD_BYTES = 64 * 2**20
YEAR = 365 * 86_400


def make_app(hub: Hub) -> Flask:
    files = sorted(Path(__file__).with_name("static").iterdir())
    static = f"/static/{digest(*map(Path.read_bytes, files))}"  # so that they can be cached for good
    app = Flask(__name__, static_url_path=static)
    app.config.update(MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, SEND_FILE_MAX_AGE_DEFAULT=YEAR)
    app.extensions.update(hub=hub, throttle=Throttle())
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(FILTERS)
    app.jinja_env.globals.update(FUNCTIONS, STATIC=static, overview=overview, request=request)
    app.before_request(guard)
    app.after_request(protect)
    app.register_error_handler(FovealError, _refused)
    app.register_error_handler(HTTPException, _failed)
    for blueprint in (signin, pages, api):
        app.register_blueprint(blueprint)
    return app


def _refused(error: FovealError) -> Response:
    if isinstance(error, NotFoundError):
        return _error(HTTPStatus.NOT_FOUND, str(error))
    if isinstance(error, StoreError | DamagedStoreError):
        return _error(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
    if isinstance(error, NoFaceError | PoorFaceError | SeveralFacesError):
        boxes = {"boxes": error.boxes} if isinstance(error, SeveralFacesError) else {}
        cause = f"{request.files['file'].filename}: {error}" if request.files else str(error)
        return json_response({"error": cause, **boxes}, HTTPStatus.BAD_REQUEST)
    return _error(HTTPStatus.BAD_REQUEST, str(error))


def _failed(error: HTTPException) -> Response:
    status = HTTPStatus(error.code or 500)
    causes = {
        HTTPStatus.NOT_FOUND: "There is nothing at this address.",
        HTTPStatus.REQUEST_ENTITY_TOO_LARGE: f"That is over the limit of {request.max_content_length} bytes.",
    }
    response = _error(status, causes.get(status) or str(error.description))
    response.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
    return response


def _error(status: HTTPStatus, message: str) -> Response:
    if request.path.startswith(API) or PAGE_HEADER in request.headers:
        return json_response({"error": message}, status)
    # The usual frame tells of the hub's state, and reads the store to do so.
    framed = g.get("admitted") and status < HTTPStatus.INTERNAL_SERVER_ERROR
    template = "error.html" if framed else "refusal.html"
    return make_response(render_template(template, title=status.phrase.capitalize(), message=message), status)
