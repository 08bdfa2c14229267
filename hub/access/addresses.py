"""The names and IP addresses by which cameras reach the hub."""

import fcntl
import re
import socket
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

from ...engine.errors import FovealError

LOOPBACK = ("127.0.0.1", "localhost")
SIOCGIFADDR = 0x8915  # Linux's request for an interface's IPv4 address
AVAHI = Path("/run/avahi-daemon")


def checked_address(typed: str) -> str:
    """The form that a certificate holds."""
    with suppress(ValueError):
        return str(ip_address(typed.strip().strip("[]")))
    with suppress(UnicodeError):
        name = typed.strip().rstrip(".").encode("idna").decode().lower()
        if re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,252}", name) and not re.fullmatch(r"[0-9.]+", name):
            return name
    raise FovealError(f"{typed[:80]!r} is not a host name or an IP address. Give it with no scheme or port.")


def own_addresses() -> list[str]:
    """The likeliest to work comes first: a name that the network is told of outlasts a change of address."""
    numbers = []
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        for _, interface in socket.if_nameindex():
            with suppress(OSError):
                answer = fcntl.ioctl(probe, SIOCGIFADDR, interface.encode().ljust(64, b"\0"))
                numbers.append(socket.inet_ntoa(answer[20:24]))
    numbers = [number for number in numbers if not ip_address(number).is_loopback]
    names = []
    with suppress(FovealError):
        host = checked_address(socket.gethostname())
        names = [f"{host.partition('.')[0]}.local", host]
    return list(dict.fromkeys(names + numbers if AVAHI.exists() else numbers + names)) or [LOOPBACK[0]]


def url_of(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
