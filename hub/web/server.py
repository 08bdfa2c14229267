"""Serves the page from threads of the hub's own process."""

import logging
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from waitress import wasyncore
from waitress.server import create_server
from werkzeug.wrappers import Request

from ...engine.errors import FovealError
from ..access.admission import Admission
from ..hub import Hub
from .addresses import is_loopback, page_url
from .app import MAX_UPLOAD_BYTES, make_app
from .guards import has_session, has_token
from .strangers import wary_channel

log = logging.getLogger(__name__)

THREADS = 8  # a snapshot holds one until its camera answers


@contextmanager
def serving_page(hub: Hub, any_port: bool = False) -> Iterator[Admission]:
    """Yields the part that knows the page's address. With `any_port`, a port in use is no error."""
    admission = hub.admission
    try:
        listener = _listen(hub.config.host, hub.config.port)
    except FovealError:
        if not any_port:
            raise
        listener = _listen(hub.config.host, 0)
    admission.url = page_url(hub.config, port := listener.getsockname()[1])
    if not is_loopback(hub.config.host):
        log.warning("The page is open to the network, and is not encrypted. See docs/page.md for HTTPS.")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of crops always queues
    channels: dict[int, Any] = {}
    server: Any = create_server(
        make_app(hub),
        map=channels,
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=MAX_UPLOAD_BYTES,
        channel_timeout=30,
        ident="foveal",
    )
    server.channel_class = wary_channel(partial(_is_known, hub, port))
    stopping = threading.Event()

    def run() -> None:  # waitress's own loop ends only on an exception
        while not stopping.is_set():
            wasyncore.loop(timeout=1, use_poll=True, map=channels, count=1)

    thread = threading.Thread(target=run, name="page", daemon=True)
    thread.start()
    try:
        yield admission
    finally:
        server.task_dispatcher.shutdown(timeout=2)
        stopping.set()
        server.pull_trigger()
        thread.join()
        wasyncore.close_all(channels)


def _is_known(hub: Hub, port: int, headers: dict[str, str]) -> bool:
    asked = Request({"SERVER_PORT": str(port)} | {f"HTTP_{name}": value for name, value in headers.items()})
    return has_token(hub, asked) or has_session(hub, asked)


def greeting(admission: Admission) -> str:
    """Where the page is. Until there is a password it is a sign-in link, but never in the journal."""
    if admission.has_password():
        return f"Its page is at {admission.url}/"
    if _is_journal():
        return f"Its page is at {admission.url}/ and `foveal-hub link` prints a link that signs in."
    return f"This link signs in to its page, for the next hour:\n\n    {admission.link()}\n"


def _is_journal() -> bool:
    """Whether systemd's journal takes standard output. A desktop's terminal inherits the variable."""
    output = os.fstat(1)
    return os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}"


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise FovealError(f"The page cannot listen on {host}, port {port}: {cause}.") from None
