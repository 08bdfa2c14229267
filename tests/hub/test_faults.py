"""Short runs of the trials whose long runs are benchmarks."""

import pytest

from tests.support import hub_faults, hub_fleet, hub_garbage


@pytest.fixture(autouse=True)
def _mosquitto(program):
    program("mosquitto")


def test_faults_lose_nothing_acknowledged_and_repeat_nothing():
    faults, audit = hub_faults.trial(12, seed=38)
    assert len(faults) == 7
    done = {what: audit.pop(what) for what in ("events", "sightings", "labels", "forgettings")}
    assert done["events"] and done["sightings"]
    assert audit == dict.fromkeys(audit, 0)


def test_bad_messages_are_each_refused_and_change_nothing():
    for row in hub_garbage.trial(500).values():
        assert row["Sent"] == row["Refused"] > row["Replies due"] == row["Replies"] > 0
        assert row["Changes to its state"] == row["Crashes"] == 0


def test_a_simulated_fleet_syncs_updates_and_outlives_its_broker():
    rows = {what.partition(",")[0]: figure for what, figure, *_ in hub_fleet.trials(20)}
    assert rows["Events lost"] == rows["Events stored twice"] == 0
