"""What `foveal run` prints: a record a frame for programs, or a line an event for people."""

import time

import click

from ..camera import Camera, Part
from ..records import Record
from ..sources.source import Frame
from ..store.outbox import Event
from ..wording import event_line, plural
from .base import print_json


class RecordPrinter(Part):
    def on_frame(self, frame: Frame, record: Record) -> None:
        print_json(record)


class EventPrinter(Part):
    def __init__(self, camera: Camera) -> None:
        self._camera, self._started = camera, time.monotonic()
        click.echo(f"Watching {camera.source.name}. Ctrl-C stops.", err=True)

    def on_events(self, events: list[Event]) -> None:
        click.echo("\n".join(map(event_line, events)))

    def close(self) -> None:
        if frames := self._camera.frames:
            rate = frames / (time.monotonic() - self._started)
            click.echo(f"{plural(frames, 'frame')}, {rate:.1f} a second.", err=True)
