"""One hub and 1,000 simulated cameras through Mosquitto, all on this machine."""

from tests.support.hub_fleet import trials

from .harness import table


def run() -> None:
    table(["Trial", "Foveal", "Bare paho", "Ratio"], trials(1000))
