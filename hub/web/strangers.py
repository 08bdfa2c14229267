"""Keeps waitress from storing a large request for somebody who has not signed in.

waitress takes in a whole body, in memory or a temporary file, before the application sees any of it.
"""

from collections.abc import Callable
from typing import Any

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from .signin import MAX_FORM_BYTES


class _Stub(OverflowableBuffer):
    """Keeps enough to show that a body is over the sign-in's limit.

    The rest is read and dropped, since a client that is cut off while it sends never hears the refusal.
    """

    def append(self, s: bytes) -> None:
        if len(self) <= MAX_FORM_BYTES:
            super().append(s)


def wary_channel(is_known: Callable[[dict[str, str]], bool]) -> type[HTTPChannel]:
    """`is_known` is given a request's headers, named as in WSGI but without `HTTP_`."""

    class Parser(HTTPRequestParser):
        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if (self.chunked or self.content_length > MAX_FORM_BYTES) and not is_known(dict(self.headers)):
                receiver: Any = self.body_rcv
                receiver.buf = _Stub(self.adj.inbuf_overflow)

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel
