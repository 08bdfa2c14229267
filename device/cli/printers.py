"""What `foveal run` prints: a record a frame for programs, or a line an event for people."""

import time

import click

from ..camera import Camera, Part
from ..protocol.records import Event, Record
from ..sources.source import Frame
from ..wording import event_line, plural
from .base import print_json


class _Printer(Part):
    def __init__(self, camera: Camera, why: bool) -> None:
        self._camera, self._why = camera, why

    def _reasons(self, sighting: str) -> list[str]:
        faces = self._camera.faces
        return faces.explain(sighting)[1:] if faces and sighting in faces.recogniser else []


class RecordPrinter(_Printer):
    def on_frame(self, frame: Frame, record: Record) -> None:
        if self._why:
            record = {**record, "faces": [{**f, "why": self._reasons(f["id"])} for f in record["faces"]]}
        print_json(record)


class EventPrinter(_Printer):
    def __init__(self, camera: Camera, why: bool) -> None:
        super().__init__(camera, why)
        self._started: float | None = None

    def on_frame(self, frame: Frame, record: Record) -> None:
        self._begin()

    def on_events(self, events: list[Event]) -> None:
        self._begin()
        for event in events:
            explained = self._why and event["type"] == "face" and event["phase"] != "end"
            click.echo("\n    ".join([event_line(event), *(self._reasons(event["id"]) if explained else ())]))

    def _begin(self) -> None:
        if self._started is None:
            self._started = time.monotonic()
            click.echo(f"Watching {self._camera.source.name}. Ctrl-C stops.", err=True)

    def close(self) -> None:
        if self._started is not None:
            seconds = time.monotonic() - self._started
            click.echo(f"{plural(self._camera.frames, 'frame')} in {seconds:.1f} s.", err=True)
