"""Which broker to use and how to prove who we are."""

import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from ...engine.errors import FovealError
from ...engine.files import read_text
from ...engine.settings import Settings

if TYPE_CHECKING:
    import ssl

PORTS = {"mqtt": 1883, "mqtts": 8883}


class BrokerSettings(Settings, frozen=True):
    """`ca`, `certificate` and `key` are PEM files, and `ca_text` is what `ca` would hold.

    With neither `ca` nor `ca_text`, the system's authorities are trusted.
    """

    url: str | None = None
    username: str | None = None
    password: str | None = None
    password_file: Path | None = None
    ca: Path | None = None
    ca_text: str | None = None
    certificate: Path | None = None
    key: Path | None = None

    def __repr__(self) -> str:
        return "BrokerSettings(...)"  # the URL and the password are secrets


class Address(Struct, frozen=True):
    """A broker's settings, checked, with their files read."""

    host: str
    port: int
    username: str | None = None
    password: str | None = None
    tls: "ssl.SSLContext | None" = None

    def __repr__(self) -> str:
        return f"{self.host}:{self.port}"


def address_of(settings: BrokerSettings) -> Address:
    """Raises a message that never repeats the URL, which may hold a password."""
    advice = (
        "Write it as mqtt://[USER:PASSWORD@]HOST[:PORT] or mqtts://..., with any / ? # in a password escaped."
    )
    try:
        url = urlsplit((settings.url or "").strip())
        port = url.port
        (url.hostname or "").encode("idna")
    except ValueError:
        raise FovealError(f"The broker's URL has a bad host or port. {advice}") from None
    if (
        url.scheme not in PORTS
        or not url.hostname
        or port == 0
        or url.path.strip("/")
        or url.query
        or url.fragment
    ):
        raise FovealError(f"The broker's URL is not understood. {advice}")
    secure = url.scheme == "mqtts"
    if not secure and (settings.ca or settings.ca_text or settings.certificate):
        raise FovealError(
            "The broker has certificates set, but its URL is not mqtts://, so they would not be used."
        )

    username = unquote(url.username) if url.username else settings.username
    password = unquote(url.password) if url.password else settings.password
    if password is None and settings.password_file:
        password = read_text(credential(settings.password_file)).rstrip("\r\n")
    if password and not username:
        raise FovealError("The broker has a password set, but no username.")
    return Address(
        url.hostname, port or PORTS[url.scheme], username, password, _tls(settings) if secure else None
    )


def credential(path: Path) -> Path:
    """Under systemd, a credential of the same name stands in for a file that only root can read."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    return Path(folder, path.name) if folder and Path(folder, path.name).exists() else path


def _tls(settings: BrokerSettings) -> "ssl.SSLContext":
    import ssl

    reading = f"the broker's ca {settings.ca}" if settings.ca else "the broker's ca_text"
    try:
        cafile = settings.ca and credential(settings.ca)
        context = ssl.create_default_context(cafile=cafile, cadata=settings.ca_text)
        if settings.certificate:
            reading = f"the certificate {settings.certificate} with its key {settings.key or 'inside it'}"
            context.load_cert_chain(
                credential(settings.certificate), settings.key and credential(settings.key), ""
            )
    except OSError as error:
        raise FovealError(f"Cannot use {reading}: {error.strerror}.") from None
    except TypeError:
        raise FovealError(f"Cannot use {reading}: a certificate is plain ASCII text.") from None
    return context
