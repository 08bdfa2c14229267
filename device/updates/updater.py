"""What a camera does about updates, free of I/O: messages and times in, messages out.

A job is `fetching` until its files are whole. The bundle is then tested and swapped in, and is `trying` until
it has seen frames for the length of its trial. It ends as `done`, or as `failed` with the bundle before it
back in use.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from ...engine.errors import FovealError
from ..ids import new_id
from ..protocol.signing import verified
from ..protocol.updates import ASK, MAX_REASON, REPORT, Ask, Job, Parcel, UpdateReport, decode_piece
from ..store.database import StoreError
from .bundle import Bundle, decode_bundle, parcel_of
from .storage import BundleStorage

log = logging.getLogger(__name__)

ASK_AGAIN_SECONDS = 5
REPORT_AGAIN_SECONDS = 60  # a broker whose queue is full drops messages without a word
TRIAL_FRAMES = 10  # a trial proves nothing while the source is stalled
FETCHES = 3  # of files that turn out not to match their hash


class Outgoing(NamedTuple):
    """A message for one of the camera's own topics."""

    leaf: str
    payload: bytes
    retain: bool = False


def read_bundle(storage: BundleStorage, parcel: Parcel) -> Bundle:
    data = storage.read(parcel)
    if parcel_of(data, parcel.name) != parcel:
        raise FovealError("The stored bundle is missing or damaged.")
    return decode_bundle(data)


class StaleOrderError(FovealError):
    """Sound, but an answer to an earlier report. Reconnecting brings these about by itself."""


class Updater:
    """`install` tests a bundle and starts to use it, or raises and changes nothing. None is no bundle.

    Call `start` first, then `step` between frames. `key` is the hub's, if the configuration gives it.
    """

    def __init__(
        self, camera: str, key: str | None, storage: BundleStorage, install: Callable[[Bundle | None], None]
    ) -> None:
        self._camera, self._storage, self._install = camera, storage, install
        self.status = storage.load()
        if key and key != self.status.configured_key:
            self.status = replace(self.status, configured_key=key, key=key)
        self._challenge = new_id()
        self._refused: str | None = None
        self._reported: UpdateReport | None = None
        self._reported_at = 0.0
        self._wanted: list[Parcel] | None = None  # the job's files that are not yet whole
        self._asked: tuple[Ask, float] | None = None
        self._spoiled = 0
        self._trial_frames, self._trial_began = 0, 0.0

    def start(self) -> None:
        """Installs the bundle that was in use, unless the last run died trying it."""
        if self.status.exposed:
            self._go_back("The camera stopped without warning while it was trying this bundle.")
            return
        if self.status.state == "trying":
            self._note(exposed=True)
        try:
            self._install_stored()
        except (FovealError, SystemExit, KeyboardInterrupt):
            self.close()
            raise

    def close(self) -> None:
        """After a clean stop, a trial starts again at the next run."""
        if self.status.exposed:
            self._note(exposed=False)

    def on_connect(self) -> None:
        """Orders that waited at the broker are out of date, and the hub will answer the report afresh."""
        self._challenge, self._asked = new_id(), None

    def on_order(self, payload: bytes) -> None:
        """Raises if the order is refused. The next report says why."""
        try:
            order, key = verified(payload, self.status.key)
            if order.camera != self._camera:
                raise FovealError("The order is for another camera.")
            if order.challenge != self._challenge:
                raise StaleOrderError("The order was used before, or is out of date.")
            if key != self.status.key:
                self._save(key=key)
                log.info("Updates must now be signed with the hub key %s.", key)
            if order.job and order.job != self.status.job:
                self._take(order.job)
        except FovealError as error:
            self._refused, self._reported = str(error)[:MAX_REASON], None
            raise
        self._challenge, self._refused = new_id(), None

    def on_piece(self, payload: bytes) -> None:
        ask, data = decode_piece(payload)
        if not (self._wanted and self._asked and self._asked[0] == ask):
            return  # a repeat, or for a job that is over
        self._asked = None
        try:
            self._storage.append(self._wanted[0], data)
        except StoreError as error:
            self._fail(str(error))

    def on_frame(self) -> None:
        """A frame was seen without a failure."""
        self._trial_frames += 1

    def on_failure(self, error: Exception) -> bool:
        """Goes back if a bundle is in use, and says whether it did."""
        if self.status.bundle is None:
            return False
        self._go_back(_reason(error))
        return True

    def step(self, now: float) -> list[Outgoing]:
        """`now` is in steady seconds. Returns what to publish."""
        outgoing = []
        status = self.status
        if status.job and status.state == "fetching":
            outgoing += self._fetch(status.job, now)
        elif status.job and status.state == "trying":
            if not self._trial_frames:
                self._trial_began = now
            elif self._trial_frames >= TRIAL_FRAMES and now - self._trial_began >= status.job.trial:
                self._save(state="done", exposed=False)
                self._tidy()
        if (report := self._report()) != self._reported or now - self._reported_at > REPORT_AGAIN_SECONDS:
            self._reported, self._reported_at = report, now
            outgoing.append(Outgoing(REPORT, msgspec.json.encode(report), retain=True))
        return outgoing

    def _report(self) -> UpdateReport:
        status = self.status
        job = status.job.id if status.job else None
        return UpdateReport(self._challenge, status.key, job, status.state, status.error, self._refused)

    def _save(self, **changes: Any) -> None:
        status = replace(self.status, **changes)
        self._storage.save(status)
        self.status = status

    def _note(self, **changes: Any) -> None:
        """For what must happen even on a full disk, such as going back."""
        self.status = replace(self.status, **changes)
        with suppress(StoreError):
            self._storage.save(self.status)

    def _take(self, job: Job) -> None:
        self._wanted, self._asked, self._spoiled = None, None, 0
        unproven = self.status.state == "trying"
        if job.bundle == self.status.bundle:
            self._save(job=job, state="trying" if unproven else "done", error=None)
            return
        if unproven:  # it must not become the one to go back to
            self._note(bundle=self.status.previous, previous=None, job=None, state="done", exposed=False)
            self._install_stored()
        self._save(job=job, state="done" if job.bundle == self.status.bundle else "fetching", error=None)

    def _fetch(self, job: Job, now: float) -> list[Outgoing]:
        if self._asked and now - self._asked[1] < ASK_AGAIN_SECONDS:
            return []
        try:
            ask = self._next_ask(job.bundle) if job.bundle else None
        except FovealError as error:
            self._fail(str(error))
            return []
        if ask is None:
            self._swap(job)
            return []
        self._asked = ask, now
        return [Outgoing(ASK, msgspec.json.encode(ask))]

    def _next_ask(self, bundle: Parcel) -> Ask | None:
        """None once the bundle and its files are whole."""
        if self._wanted is None:
            self._wanted = [bundle]
        while self._wanted:
            parcel = self._wanted[0]
            if (held := self._storage.held(parcel)) < parcel.size:
                return Ask(parcel.sha256, held)
            data = self._storage.read(parcel)
            if parcel_of(data, parcel.name) == parcel:
                self._wanted[:1] = decode_bundle(data).files if parcel is bundle else ()
                continue
            self._storage.discard(parcel)
            self._spoiled += 1
            if self._spoiled == FETCHES:
                raise FovealError(f"{parcel.name} was altered on its way: it does not match its signed hash.")
        return None

    def _swap(self, job: Job) -> None:
        before = self.status
        # On disk first, so that a crash or a hang in the test itself is found at the next start.
        if job.bundle:
            self._save(bundle=job.bundle, previous=before.bundle, state="trying", exposed=True)
        else:
            self._save(bundle=None, previous=None, state="done")
        self._trial_frames = 0
        try:
            self._install(read_bundle(self._storage, job.bundle) if job.bundle else None)
        except Exception as error:  # noqa: BLE001 - whatever a bundle sets off, the camera keeps the one it has
            self.status = before
            self._fail(_reason(error))

    def _fail(self, reason: str) -> None:
        log.warning("The update failed, and is not in use. %s", reason)
        self._wanted = self._asked = None
        self._note(state="failed", error=reason[:MAX_REASON], exposed=False)
        self._tidy()

    def _go_back(self, reason: str) -> None:
        status = self.status
        self.status = replace(status, bundle=status.previous, previous=None)
        if status.job and status.job.bundle == status.bundle:
            self._fail(reason)
        else:
            log.warning("The bundle failed, and is no longer in use. %s", reason)
            self._note()
        self._install_stored()

    def _install_stored(self) -> None:
        """Falls back as far as the camera's own configuration. If that fails too, no bundle was to blame."""
        status, errors = self.status, []
        while parcel := status.bundle:
            try:
                self._install(read_bundle(self._storage, parcel))
                break
            except FovealError as error:
                errors.append(error)
                status = replace(status, bundle=status.previous, previous=None, exposed=False)
        else:
            self._install(None)
        if errors:
            log.warning("The installed bundle cannot be used. %s", errors[0])
            self.status = status
            # With no job to its name, the camera is ordered again, and fetches what is damaged.
            self._note(**({} if status.state == "failed" else {"job": None, "state": "done"}))

    def _tidy(self) -> None:
        """Deletes the files of all bundles but the one in use and the one before it."""
        bundles = [parcel for parcel in (self.status.bundle, self.status.previous) if parcel]
        with suppress(FovealError):
            files = [file for parcel in bundles for file in read_bundle(self._storage, parcel).files]
            self._storage.keep_only(bundles + files)


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, FovealError) else f"{type(error).__name__}: {error}"
