"""10,000 bad messages, through Mosquitto, at a real hub and a real camera."""

from tests.support.hub_garbage import trial

from .harness import table


def run() -> None:
    results = trial(10_000)
    table(["To", *results["hub"]], [(f"The {who}", *row.values()) for who, row in results.items()])
