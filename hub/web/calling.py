"""Calls one of the hub's functions with a request's values, checked against its annotations."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, get_type_hints

import msgspec
from flask import abort, request

from ...engine.errors import FovealError

T = TypeVar("T")

MAX_JSON_BYTES = 2**20


def call(function: Callable[..., T], **from_path: str) -> T:
    """Arguments come from the path, the query, and the body: JSON, or a form with a `file`."""
    given = {**request.args.to_dict(), **_body(), **from_path}
    given.pop("_", None)  # the usual key for making an address new
    try:
        arguments: object = msgspec.convert(
            given, _arguments_of(getattr(function, "__func__", function)), strict=False
        )
    except msgspec.ValidationError as error:
        raise FovealError(f"The request is not valid: {error}.") from None
    return function(**{key: getattr(arguments, key) for key in given})


@cache
def _arguments_of(function: Callable[..., Any]) -> type:
    hints = get_type_hints(function, include_extras=True)
    fields: list[Any] = [
        (name, hints[name]) if parameter.default is parameter.empty else (name, hints[name], None)
        for name, parameter in inspect.signature(function).parameters.items()
        if name in hints
    ]
    return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)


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
