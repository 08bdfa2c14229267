"""A real hub, broker and two cameras at work, under seeded random faults. Then the books are checked."""

from tests.support.hub_faults import trial

from .harness import table


def run() -> None:
    faults, audit = trial(200, seed=1)
    table(["Fault", "Times"], sorted(faults.items()))
    table(
        ["", "Acknowledged", "Lost", "Applied twice"],
        [
            (what.capitalize(), audit[what], audit[f"{what} lost"], audit.get(f"{what} twice"))
            for what in ("labels", "events", "sightings")
        ],
    )
    checks = ("forgettings", "forgotten names on disk", "replicas that differ", "crashes")
    table([check.capitalize() for check in checks], [[audit[check] for check in checks]])
