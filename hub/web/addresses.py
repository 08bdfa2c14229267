"""The names by which the page may be reached."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from ..config import HubConfig


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def page_url(config: HubConfig, port: int) -> str:
    """Where to send a browser, with no slash at the end."""
    if config.url:
        return config.url.rstrip("/")
    host, address = config.host, _address(config.host)
    if address and address.is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_ours(config: HubConfig, header: str) -> bool:
    """Whether a Host header names this hub. Anybody can point a name of their own at its address."""
    try:
        host = urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return False
    if is_loopback(host) or (config.url and host == urlsplit(config.url).hostname):
        return True
    if is_loopback(config.host):
        return False
    machine = socket.gethostname().lower()
    return bool(_address(host)) or host in (config.host.lower(), machine, f"{machine.split('.')[0]}.local")
