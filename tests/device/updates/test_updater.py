"""The camera's side of an update, driven message by message."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foveal.device.protocol.signing import SigningKey
from foveal.device.protocol.updates import PIECE_BYTES, REPORT, Ask, Job, Order, UpdateReport, piece
from foveal.device.store.database import Database, StoreError
from foveal.device.updates.bundle import Bundle, parcel_of
from foveal.device.updates.storage import BundleStorage
from foveal.device.updates.updater import TRIAL_FRAMES, Updater
from foveal.engine.errors import FovealError
from tests.support.updates import MemoryStorage

KEY = SigningKey()
MODEL = bytes(range(251)) * 1000


class Crash(BaseException):
    """Stands for the process dying."""


class Bench:
    """Plays the hub to one updater. `using` is the number of the bundle that is installed."""

    def __init__(self, storage=None, key=KEY.public):
        self.storage, self.files, self.troubles = storage or MemoryStorage(), {}, {}
        self.now, self.asks = 0.0, []
        self.restart(key)

    def restart(self, key=KEY.public):
        self.updater = Updater("porch", key, self.storage, self._install)
        self.updater.start()
        self.step()

    def _install(self, bundle):
        if bundle and bundle.number in self.troubles:
            raise self.troubles[bundle.number]
        self.using = bundle.number if bundle else None

    def job(self, number, trial=10, model=None):
        files = (self.offer(model, "model.onnx"),) if model else ()
        return Job(f"job-{number}", self.offer(msgspec.json.encode(Bundle(1, number, files=files))), trial)

    def offer(self, data, name="bundle.json"):
        self.files[parcel_of(data).sha256] = data
        return parcel_of(data, name)

    def signed(self, job, key=KEY, handovers=()):
        return key.sign(Order("porch", self.report.challenge, job), handovers)

    def step(self, seconds=0, frames=0):
        """Returns what was asked for."""
        self.now += seconds
        for _ in range(frames):
            self.updater.on_frame()
        ask = None
        for leaf, payload, _ in self.updater.step(self.now):
            if leaf == REPORT:
                self.report = msgspec.json.decode(payload, type=UpdateReport)
            else:
                self.asks.append(ask := msgspec.json.decode(payload, type=Ask))
        return ask

    def answer(self, ask):
        self.updater.on_piece(piece(ask, self.files[ask.sha256][ask.offset : ask.offset + PIECE_BYTES]))

    def serve(self):
        while ask := self.step():
            self.answer(ask)
        self.step()

    def send(self, job):
        self.updater.on_order(self.signed(job))
        self.serve()

    def prove(self, job):
        self.send(job)
        self.step(job.trial, TRIAL_FRAMES)
        assert (self.report.job, self.report.state) == (job.id, "done")

    def refuses(self, payload, cause):
        before = self.updater.status
        with pytest.raises(FovealError, match=cause):
            self.updater.on_order(payload)
        self.step()
        assert self.updater.status == before and self.report.refused


@pytest.fixture
def disk(tmp_path):
    with Database(tmp_path / "store") as database:
        yield BundleStorage(tmp_path, database)


def test_a_trial_needs_both_its_time_and_some_frames():
    bench = Bench()
    bench.send(bench.job(1))
    for seconds, frames in ((1000, 0), (9, 100)):
        bench.step(seconds, frames)
        assert (bench.using, bench.report.state) == (1, "trying")
    bench.step(1)
    assert bench.report.state == "done"


def test_orders_that_are_unsigned_altered_or_meant_for_another_are_refused():
    bench = Bench()
    job = bench.job(1)
    good = json.loads(bench.signed(job))
    bench.refuses(good["order"].encode(), "not valid")
    bench.refuses(bench.signed(job, SigningKey()), "not signed with this camera's hub key")
    altered = good["order"].replace(job.bundle.sha256, bench.job(2).bundle.sha256)
    bench.refuses(json.dumps(good | {"order": altered}).encode(), "altered")
    bench.refuses(KEY.sign(Order("gate", bench.report.challenge, job)), "another camera")
    bench.prove(job)
    assert bench.report.refused is None


def test_an_order_cannot_be_replayed_even_to_a_camera_that_was_wiped():
    bench = Bench()
    bench.updater.on_order(old := bench.signed(bench.job(1)))
    bench.serve()
    bench.prove(bench.job(2))
    bench.refuses(old, "used before")
    held_back = bench.signed(bench.job(1))
    bench.updater.on_connect()
    bench.refuses(held_back, "out of date")
    bench.restart()
    bench.refuses(old, "used before")
    Bench().refuses(old, "used before")


def test_the_first_key_is_pinned_until_the_configuration_gives_another(disk):
    bench, other = Bench(disk, key=None), SigningKey()
    bench.send(None)
    bench.restart(None)
    assert bench.report.key == KEY.public
    bench.refuses(bench.signed(None, other), "not signed")
    bench.restart(other.public)
    bench.refuses(bench.signed(None), "not signed")
    bench.updater.on_order(bench.signed(None, other))


def test_after_a_handover_the_old_key_is_worth_nothing():
    bench, new, stranger = Bench(), SigningKey(), SigningKey()
    bench.refuses(bench.signed(None, stranger, (stranger.hand_over(stranger.public),)), "not signed")
    bench.updater.on_order(bench.signed(None, new, (KEY.hand_over(new.public),)))
    bench.restart()
    assert bench.report.key == new.public
    bench.refuses(bench.signed(bench.job(1)), "not signed")
    bench.refuses(bench.signed(None, stranger, (KEY.hand_over(stranger.public),)), "not signed")


@pytest.mark.parametrize("which", ["bundle.json", "model.onnx"])
def test_an_altered_file_is_never_installed(which):
    bench = Bench()
    job = bench.job(1, model=MODEL)
    sha256 = job.bundle.sha256 if which == "bundle.json" else parcel_of(MODEL).sha256
    bench.files[sha256] = bench.files[sha256].replace(b"1", b"2")
    bench.send(job)
    assert (bench.using, bench.report.state) == (None, "failed")
    assert f"{which} was altered" in bench.report.error


def test_a_fetch_goes_on_from_where_a_restart_cut_it(disk):
    bench = Bench(disk)
    bench.updater.on_order(bench.signed(bench.job(1, model=MODEL)))
    for _ in range(3):
        bench.answer(ask := bench.step())
        bench.answer(ask)
    bench.restart()
    assert bench.step(1) is None
    bench.answer(bench.step(5))
    bench.serve()
    assert bench.using == 1
    assert [ask.offset // PIECE_BYTES for ask in bench.asks] == [0, 0, 1, 2, 2, 3]


def test_only_the_last_two_bundles_are_kept_and_a_shared_file_is_fetched_once(disk, tmp_path):
    bench = Bench(disk)
    for number in range(1, 5):
        bench.prove(bench.job(number, model=MODEL))
    assert sorted(path.name for path in tmp_path.glob("updates/*/*")) == [*["bundle.json"] * 2, "model.onnx"]
    assert len(bench.asks) == 4 + 4


@pytest.mark.parametrize("error", [FovealError("Wrong."), ZeroDivisionError("Wrong."), Crash()])
def test_a_bundle_that_fails_its_test_leaves_the_last_in_use(error):
    bench = Bench()
    bench.prove(bench.job(1))
    bench.troubles[2] = error
    try:
        bench.send(bench.job(2))
    except Crash:
        bench.restart()
    assert (bench.using, bench.report.job, bench.report.state) == (1, "job-2", "failed")
    bench.restart()
    assert (bench.using, bench.report.state) == (1, "failed")


def test_an_unproven_bundle_is_never_the_one_to_go_back_to():
    bench = Bench()
    bench.prove(bench.job(1))
    bench.send(bench.job(2))
    bench.send(bench.job(3))
    assert bench.updater.on_failure(FovealError("Wrong."))
    assert bench.using == 1


def test_a_crash_after_the_trial_keeps_the_bundle():
    bench = Bench()
    bench.prove(bench.job(1))
    bench.restart()
    assert (bench.using, bench.report.state) == (1, "done")


def test_a_bundle_damaged_on_disk_is_fetched_again(disk):
    bench = Bench(disk)
    bench.prove(job := bench.job(1))
    (disk.folder_of(job.bundle) / "bundle.json").write_text("x" * job.bundle.size)
    bench.restart()
    assert (bench.using, bench.report.job) == (None, None)
    bench.prove(job)
    assert bench.using == 1


def test_a_start_that_fails_for_another_reason_loses_no_bundle():
    bench = Bench()
    bench.send(bench.job(1))
    bench.updater.close()

    def no_camera_models(_bundle):
        raise FovealError("The models are missing.")

    with pytest.raises(FovealError, match="missing"):
        Updater("porch", KEY.public, bench.storage, no_camera_models).start()
    bench.restart()
    assert (bench.using, bench.report.state) == (1, "trying")


def test_a_report_is_repeated_in_case_the_broker_dropped_it():
    bench = Bench()
    assert bench.updater.step(59) == []
    assert [message.leaf for message in bench.updater.step(61)] == [REPORT]


def test_on_a_full_disk_it_takes_no_order_but_still_goes_back():
    bench = Bench()
    bench.prove(bench.job(1))
    bench.send(bench.job(2))
    bench.storage.full = True
    bench.updater.on_failure(FovealError("Wrong."))
    assert bench.using == 1
    bench.refuses(bench.signed(bench.job(3)), "disk is full")
    bench.restart()
    assert (bench.using, bench.report.state) == (1, "failed")


HAPPENINGS = ("answer", "lose", "time", "fail", "crash", "stop", "connect", "disk", 0, 1, 2, 3)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(HAPPENINGS), max_size=40))
def test_whatever_happens_it_ends_on_the_last_order_and_never_uses_a_bad_bundle(happenings):
    bench = Bench()
    bench.troubles[3] = FovealError("Wrong.")
    for happening in happenings:
        try:
            if isinstance(happening, int):
                bench.updater.on_order(bench.signed(bench.job(happening) if happening else Job("own")))
            elif happening == "fail":
                bench.updater.on_failure(FovealError("Wrong."))
            elif happening == "connect":
                bench.updater.on_connect()
            elif happening == "disk":
                bench.storage.full = not bench.storage.full
            elif happening in ("crash", "stop"):
                if happening == "stop":
                    bench.updater.close()
                bench.restart()
            elif happening == "answer" and bench.asks:
                bench.answer(bench.asks[-1])
        except StoreError:
            pass
        bench.step(*((10, TRIAL_FRAMES) if happening == "time" else ()))
        assert bench.using != 3
        claimed = bench.updater.status.bundle
        assert bench.using == (claimed and json.loads(bench.files[claimed.sha256])["number"])
        if bench.report.job and bench.report.state in ("trying", "done"):
            assert bench.report.job == (f"job-{bench.using}" if bench.using else "own")
    bench.storage.full = False
    bench.prove(bench.job(4))
    assert bench.using == 4
