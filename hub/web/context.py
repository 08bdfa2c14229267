"""The hub that a request is for, and the parts that were added to it."""

from typing import TYPE_CHECKING, cast

from flask import current_app

if TYPE_CHECKING:
    from ..hub import Hub
    from ..rollout_groups import CameraGroups
    from ..rollouts import Rollouts
    from .admission import Admission

API = "/api/v1"


def the_hub() -> "Hub":
    return cast("Hub", current_app.extensions["hub"])


def admission() -> "Admission":
    return cast("Admission", the_hub().parts["admission"])


def group_names() -> list[str]:
    return [group["name"] for group in cast("CameraGroups", the_hub().parts["camera_groups"]).list()]


def rollouts() -> "Rollouts":
    return cast("Rollouts", the_hub().parts["rollouts"])
