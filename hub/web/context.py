"""The hub that a request is for."""

from typing import cast

from flask import current_app

from ..hub import Hub

API = "/api/v1"


def the_hub() -> Hub:
    return cast(Hub, current_app.extensions["hub"])
