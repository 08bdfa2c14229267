"""Calls one of the hub's functions with a request's values, checked against its annotations."""

from collections.abc import Callable
from typing import Any

import msgspec
from flask import abort, request

from ...device.system.control import call_checked
from ...engine.errors import FovealError

MAX_JSON_BYTES = 2**20


def call(function: Callable[..., Any], **from_path: str) -> Any:
    """Arguments come from the path, the query, and the body: JSON, or a form with a `file`."""
    given = {**request.args.to_dict(), **_body(), **from_path}
    given.pop("_", None)  # the usual key for making an address new
    return call_checked(function, given)


def _body() -> dict[str, Any]:
    if request.mimetype == "multipart/form-data":
        return _upload()
    request.max_content_length = MAX_JSON_BYTES
    try:
        return msgspec.json.decode(request.get_data() or b"{}", type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        abort(400, f"The body is not a JSON object: {error}.")


def _upload() -> dict[str, Any]:
    files = request.files.getlist("file")
    if len(files) != 1:
        raise FovealError('Send one picture a request, as the form\'s field "file".')
    fields: dict[str, Any] = request.form.to_dict()
    if "box" in fields:
        fields["box"] = [number.strip() for number in fields["box"].split(",")]
    return {**fields, "data": files[0].read(), "filename": files[0].filename or "upload"}
