"""The message by which Home Assistant discovers a camera, and the topics that its entities read."""

import re
from collections.abc import Iterable
from typing import Any

from ..ids import digest
from ..protocol.topics import HEALTH, STATUS, topic

LEAF = "home-assistant"
MAX_CONCEPTS = 250  # whose counts become entities, so that the message stays under the limit of any

# For each event entity, the type that each phase becomes.
ENTITY_EVENTS = {
    "face": {"new": "arrived", "update": "recognised", "end": "left", "erased": "forgotten"},
    "shape": {"new": "appeared", "update": "changed", "end": "gone"},
    "scene": {"new": "began", "end": "ended"},
}

Component = dict[str, Any]


def key_of(text: str) -> str:
    """Safe in a topic, a template and a discovery id, and different for different texts."""
    return text if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text) else f"{_slug(text)[:40]}-{digest(text)[:8]}"


def _slug(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))


def config_topic(prefix: str, camera: str) -> str:
    return f"{prefix}/device/foveal_{key_of(camera)}/config"


def birth_topic(prefix: str) -> str:
    return f"{prefix}/status"


def entity_topic(camera: str, leaf: str) -> str:
    return topic(camera, f"{LEAF}/{leaf}")


def _reading(platform: str, name: str, source: str, value: str, **more: Any) -> Component:
    return {
        "platform": platform,
        "name": name,
        "state_topic": source,
        "value_template": f"{{{{ {value} }}}}",
        **more,
    }


def _events(camera: str, kind: str) -> Component:
    return {
        "platform": "event",
        "name": kind.capitalize(),
        "state_topic": entity_topic(camera, kind),
        "event_types": list(ENTITY_EVENTS[kind].values()),
    }


def _of_health(camera: str) -> dict[str, Component]:
    health, measured = topic(camera, HEALTH), {"state_class": "measurement"}
    components = {
        "bundle": _reading("sensor", "Bundle", health, "value_json.bundle or 'own'"),
        "frame_rate": _reading("sensor", "Frame rate", health, "value_json.fps", unit_of_measurement="fps"),
        "backlog": _reading("sensor", "Backlog", health, "value_json.backlog", **measured),
        "temperature": _reading("sensor", "Temperature", health, "value_json.temperature", **measured),
        "problem": _reading("binary_sensor", "Problem", health, "'ON' if value_json.problems else 'OFF'"),
    }
    components["temperature"] |= {"device_class": "temperature", "unit_of_measurement": "°C"}
    components["problem"] |= {
        "device_class": "problem",
        "json_attributes_topic": health,
        "json_attributes_template": "{{ {'problems': value_json.problems} | tojson }}",
    }
    return {key: component | {"entity_category": "diagnostic"} for key, component in components.items()}


def _of_faces(camera: str) -> dict[str, Component]:
    state = entity_topic(camera, "state")
    names = {
        "json_attributes_topic": state,
        "json_attributes_template": "{{ {'names': value_json.names} | tojson }}",
    }
    present = "'ON' if value_json.names or value_json.strangers else 'OFF'"
    return {
        "people": _reading(
            "sensor", "People", state, "value_json.people", icon="mdi:account-multiple", **names
        ),
        "strangers": _reading(
            "sensor", "Strangers", state, "value_json.strangers", state_class="measurement"
        ),
        "occupancy": _reading("binary_sensor", "Occupancy", state, present, device_class="occupancy"),
        "last_person": _reading("sensor", "Last person", state, "value_json.last_person", icon="mdi:account"),
        "last_face": {
            "platform": "image",
            "name": "Last face",
            "image_topic": entity_topic(camera, "image"),
            "content_type": "image/jpeg",
        },
        "face": _events(camera, "face"),
    }


def _of_shapes(camera: str, concepts: Iterable[str]) -> dict[str, Component]:
    counts = {
        f"count_{key_of(concept)}": _reading(
            "sensor",
            f"{concept[:64].replace('_', ' ').capitalize()} count",
            entity_topic(camera, "state"),
            f"value_json.counts.get('{key_of(concept)}', 0)",
            state_class="measurement",
        )
        for concept in list(concepts)[-MAX_CONCEPTS:]  # learned concepts come last
    }
    return {"shape": _events(camera, "shape"), "scene": _events(camera, "scene"), **counts}


def components_of(camera: str, faces: bool, concepts: Iterable[str] | None) -> dict[str, Component]:
    """`concepts` is None if the camera does not look for shapes."""
    components = _of_health(camera) | (_of_faces(camera) if faces else {})
    components |= {} if concepts is None else _of_shapes(camera, concepts)
    for key, component in components.items():
        component["unique_id"] = topic(camera, key)
        component["default_entity_id"] = f"{component['platform']}.{_slug(f'{camera} ' + component['name'])}"
    return components


def discovery(camera: str, version: str, components: dict[str, Component]) -> dict[str, Any]:
    """A component that holds only its platform removes an entity."""
    return {
        "device": {
            "identifiers": [f"foveal_{camera}"],
            "name": camera,
            "model": "Foveal camera",
            "sw_version": version,
        },
        "origin": {"name": "Foveal", "sw_version": version},
        "availability_topic": topic(camera, STATUS),
        "components": components,
    }
