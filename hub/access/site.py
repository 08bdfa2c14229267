"""What `foveal-hub setup` decided, and who has credentials. The broker's files all follow from it."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from ...device.ids import HUB, check_camera_id
from ...device.mqtt.settings import BrokerSettings, address_of
from ...device.system.files import give_to_owner, write_whole
from ...engine.errors import FovealError
from ...engine.files import read_text
from ..config import check_has_hub
from . import mosquitto
from .addresses import LOOPBACK, url_of
from .roles import Rights, Role, rights_of

FOLDER, FILE = "access", "site.json"
VERSION = 1


class Client(msgspec.Struct):
    role: Role
    password_hash: str


class Site(msgspec.Struct):
    """With `addresses` it has a Mosquitto of its own on `port`, and with none it uses the owner's broker."""

    version: int = VERSION
    broker: BrokerSettings = msgspec.field(default_factory=BrokerSettings)  # how the hub itself connects
    addresses: list[str] = []
    port: int = 8883
    prefix: str = "homeassistant"
    authority: tuple[str, str] | None = None  # each a certificate and its key
    server: tuple[str, str] | None = None
    clients: dict[str, Client] = {}

    @property
    def url(self) -> str:
        """Where the others connect. It holds none of the hub's credentials."""
        if self.addresses:
            return url_of("mqtts", self.addresses[0], self.port)
        address = address_of(BrokerSettings(url=self.broker.url, username=self.broker.username))
        return url_of("mqtts" if address.tls else "mqtt", address.host, address.port)

    def rights(self) -> dict[str, Rights]:
        return {name: rights_of(client.role, name, self.prefix) for name, client in self.clients.items()}

    def host_broker(self, addresses: list[str]) -> None:
        """The authority and all passwords stay, so earlier join files hold if their address does."""
        from .authority import issue, new_authority

        self.addresses, self.authority = addresses, self.authority or new_authority()
        self.server = issue(self.authority, list(dict.fromkeys([*addresses, *LOOPBACK])))
        password = self.broker.password if HUB in self.clients else self._enter(HUB, "hub")
        url = url_of("mqtts", LOOPBACK[0], self.port)
        self.broker = BrokerSettings(url=url, username=HUB, password=password, ca_text=self.authority[0])

    def use_broker(self, broker: BrokerSettings) -> None:
        address_of(broker)
        paths = {name: getattr(broker, name) for name in ("password_file", "certificate", "key")}
        self.broker = msgspec.structs.replace(
            broker,
            ca=None,
            ca_text=_certificates(broker.ca) if broker.ca else broker.ca_text,  # the join files need it
            **{name: path.absolute() for name, path in paths.items() if path},
        )
        self.addresses = []
        self.clients.pop(HUB, None)

    def admit(self, name: str, role: Role) -> str:
        """Returns the new client's password, which is kept nowhere."""
        if check_camera_id(name) in self.clients:
            raise FovealError(
                f"{name} has credentials already. For new ones, first run: foveal-hub revoke {name}"
            )
        if not self.addresses and name in (self.broker.username, urlsplit(self.broker.url or "").username):
            raise FovealError(f"{name} is the hub's own user on the broker. Choose another name.")
        return self._enter(name, role)

    def _enter(self, name: str, role: Role) -> str:
        password = secrets.token_hex(20)
        self.clients[name] = Client(role, mosquitto.password_hash(password))
        return password

    def revoke(self, name: str) -> None:
        if name == HUB:
            raise FovealError("The hub cannot revoke its own credentials.")
        if self.clients.pop(name, None) is None:
            raise FovealError(f"There is no client {name[:80]!r} to revoke. `foveal-hub clients` lists them.")


def _certificates(path: Path) -> str:
    """Without the comments, or any key, that the file holds beside them."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    try:
        found = x509.load_pem_x509_certificates(read_text(path).encode())
    except ValueError:
        raise FovealError(f"{path} holds no certificate in PEM form.") from None
    return "".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in found)


def read_site(state: Path) -> Site | None:
    """None if the hub has not been set up."""
    path = state / FOLDER / FILE
    if not path.exists():
        return None
    try:
        site = msgspec.json.decode(path.read_bytes(), type=Site, dec_hook=lambda _, text: Path(text))
    except msgspec.DecodeError as error:
        raise FovealError(f"{path} is damaged, or from a newer Foveal: {error}.") from None
    if site.version > VERSION:
        raise FovealError(f"{path} is from a newer Foveal. Upgrade to use it.")
    return site


def site_of(state: Path) -> Site:
    if site := read_site(state):
        return site
    check_has_hub(state)
    raise FovealError(f"The hub in {state} has not been set up. Run `foveal-hub setup` first.")


@contextmanager
def changing(state: Path) -> Iterator[Site]:
    """One command at a time. If the block ends well, the broker's files are written, but not reloaded."""
    folder = (state / FOLDER).absolute()
    for made in (folder, folder / "extra"):
        made.mkdir(mode=0o700, exist_ok=True)
        give_to_owner(made, state)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield (site := read_site(state) or Site())
        for name, text in _files(site, folder).items():
            if not ((path := folder / name).exists() and path.read_bytes() == text.encode()):
                write_whole(path, text.encode(), owner_of=folder)
    finally:
        os.close(lock)


def _files(site: Site, folder: Path) -> dict[str, str]:
    files = {
        mosquitto.PASSWORDS: "".join(f"{name}:{c.password_hash}\n" for name, c in site.clients.items()),
        mosquitto.ACL: mosquitto.acl_text(site.rights()),
    }
    if site.addresses and site.authority and site.server:
        files["ca.pem"] = site.authority[0]
        files[mosquitto.SERVER_CERTIFICATE], files[mosquitto.SERVER_KEY] = site.server
        files[mosquitto.CONFIG] = mosquitto.config_text(folder, site.port, set(site.addresses) <= {*LOOPBACK})
    # Last, so that a command that is cut short can be given again.
    return files | {FILE: msgspec.json.encode(site, enc_hook=os.fspath).decode()}
