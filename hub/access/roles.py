"""Which topics each kind of client may read and write."""

from typing import Literal, NamedTuple, TypeAlias

from ...device.mqtt.discovery import birth_topic, config_topic, entity_topic
from ...device.protocol.sync import HUB_STATUS, TO_ALL, to_camera
from ...device.protocol.topics import EVENTS, HEALTH, LABEL, REPLY, STATUS, topic

Role: TypeAlias = Literal["hub", "camera", "viewer", "labeller", "home-assistant"]


class Rights(NamedTuple):
    read: list[str]
    write: list[str]


def rights_of(role: Role, name: str, prefix: str) -> Rights:
    """`prefix` is Home Assistant's, for discovery."""
    presence = [topic("+", STATUS), topic("+", HEALTH)]
    own = topic(name, "#")
    return {
        "hub": Rights([topic("+", "#")], [topic("+", "#")]),
        "camera": Rights(
            [own, HUB_STATUS, TO_ALL, to_camera(name), birth_topic(prefix)], [own, config_topic(prefix, name)]
        ),
        "viewer": Rights([*presence, topic("+", EVENTS)], []),
        "labeller": Rights([*presence, topic("+", EVENTS), topic("+", REPLY)], [topic("+", LABEL)]),
        "home-assistant": Rights([*presence, entity_topic("+", "#"), f"{prefix}/#"], [birth_topic(prefix)]),
    }[role]
