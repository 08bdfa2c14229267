"""The commands that set a hub up, and let clients in and out."""

import json
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from ...device.cli.base import PATH, common_options, json_option, print_json
from ...engine.errors import FovealError
from .calling import caller_for, hub_at, print_rows

if TYPE_CHECKING:
    from ..access.roles import Role
    from ..access.site import Site

AUTHORITY_FILE = "foveal-ca.pem"


def _state(config: Path | None, state: Path | None) -> Path:
    """The state of a hub that has been set up."""
    from ..access.site import site_of
    from ..config import load_hub_config

    site_of(folder := load_hub_config(config, state).folder)
    return folder


def _broker_line(state: Path) -> str:
    from ..access.mosquitto import CONFIG
    from ..access.site import FOLDER

    return shlex.join(["mosquitto", "-c", str(state / FOLDER / CONFIG)])


def _give_to_caller(path: Path) -> None:
    """Whoever typed `sudo` must be able to copy the file on."""
    if os.geteuid() == 0 and "SUDO_UID" in os.environ:
        os.chown(path, int(os.environ["SUDO_UID"]), -1, follow_symlinks=False)


def _take_effect(site: "Site", state: Path, on_own_broker: str) -> None:
    from ..access.mosquitto import reload
    from ..access.site import FOLDER

    if not site.addresses:
        click.echo(on_own_broker, err=True)
    elif not reload(state / FOLDER):
        click.echo(
            f"This takes effect when the broker is started or reloaded: {_broker_line(state)}", err=True
        )


@click.command(short_help="Make the keys, certificates and broker configuration.")
@click.option(
    "--address", "addresses", multiple=True, metavar="HOST", help="A name or IP that cameras reach it by."
)
@click.option(
    "--port", type=click.IntRange(1, 65535), metavar="N", help="The broker's port. The default is 8883."
)
@click.option("--broker", metavar="URL", help="Use this broker of your own instead.")
@click.option(
    "--ca", type=PATH, metavar="FILE", help="The authority that signed your own broker's certificate."
)
@click.option(
    "--discovery-prefix", "prefix", metavar="TOPIC", help="Home Assistant's, if you have changed it."
)
@common_options
def setup(addresses: tuple[str, ...], port: int | None, prefix: str | None, **options: Any) -> None:
    """Set up the hub's signing key, a certificate authority, and Mosquitto's TLS and access rules.

    Join files hold the first --address. The default is this computer's names and addresses. Run it again to
    change them: keys and credentials are kept.
    """
    from ...device.config import check_discovery_prefix
    from ..access.addresses import LOOPBACK, checked_address, own_addresses
    from ..access.mosquitto import reload
    from ..access.site import FOLDER, changing
    from ..config import load_hub_config

    own = {"url": options["broker"], "ca": options["ca"]}
    settings = load_hub_config(options["config"], options["state"], broker=own)
    if settings.broker.url and (addresses or port):
        raise click.UsageError("--address and --port are for the hub's own Mosquitto, but a broker is given.")
    if options["ca"] and not settings.broker.url:
        raise click.UsageError("--ca is for a broker of your own. Give --broker URL with it.")
    given, folder = list(map(checked_address, addresses)), settings.folder
    with caller_for(settings) as call:
        call("keys.public")  # which makes the store, and the key
    with changing(folder) as site:
        listening = site.port, site.addresses
        site.prefix, site.port = check_discovery_prefix(prefix or site.prefix), port or site.port
        if settings.broker.url:
            site.use_broker(settings.broker)
        elif given or port or site.addresses or not site.broker.url:
            site.host_broker(given or site.addresses or own_addresses())
    click.echo(f"The hub in {folder} is set up. Cameras will connect to {site.url}.")
    if site.addresses:
        click.echo(f"The certificate names {', '.join(site.addresses)}.")
        if not reload(folder / FOLDER):
            click.echo(f"Start the broker:  {_broker_line(folder)}")
        elif listening != (site.port, site.addresses):
            click.echo("Restart the broker, so that it listens there.")
    elif urlsplit(site.url).hostname in LOOPBACK:
        click.echo("For cameras on other computers, give --broker with an address that they can reach.")
    same = "".join(
        f" --{name} {shlex.quote(str(options[name]))}" for name in ("config", "state") if options[name]
    )
    click.echo(f"Start the hub:     foveal-hub serve{same}\nAdd a camera:      foveal-hub join CAMERA{same}")


def _join_text(camera: str, password: str, site: "Site", key: str) -> str:
    """Dotted keys and no tables, so that any setting can be added at the end."""
    settings = {
        "camera": camera,
        "discovery_prefix": site.prefix,
        "hub.key": key,
        "broker.url": site.url,
        "broker.username": camera,
        "broker.password": password,
    }
    lines = ["# A camera's join file. It holds a password: keep it private."]
    lines += [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]
    lines += [f"broker.ca_text = '''\n{site.broker.ca_text}'''"] if site.broker.ca_text else []
    return "\n".join(lines) + "\n"


@click.command(short_help="Make the join file for a camera.")
@click.argument("camera")
@click.option("--out", type=PATH, metavar="FILE", help="The default is CAMERA.toml.")
@common_options
def join(camera: str, out: Path | None, **where: Any) -> None:
    """Make the one file that CAMERA needs: the broker's address, its own password, and the hub's keys."""
    from ..access.site import changing

    state, out = _state(**where), out or Path(f"{camera}.toml")
    with hub_at(**where) as call:
        key = call("keys.public")
    with changing(state) as site:
        text = _join_text(camera, site.admit(camera, "camera"), site, key)
        try:
            with out.open("x", encoding="utf-8") as file:
                file.write(text)
        except FileExistsError:
            raise FovealError(f"{out} exists. Move it away, or give another --out.") from None
        _give_to_caller(out)
    click.echo(f"Copy {out} to the camera, and there run: foveal run SOURCE --config {shlex.quote(out.name)}")
    _take_effect(site, state, f"On your broker, add the user {camera} with the password in that file.")


@click.command(short_help="Make credentials for a viewer, a labeller or Home Assistant.")
@click.argument("name")
@click.option("--as", "role", type=click.Choice(["viewer", "labeller", "home-assistant"]), required=True)
@json_option
@common_options
def grant(name: str, role: "Role", as_json: bool, **where: Any) -> None:
    """Print a user name and password for one client, and save the broker's authority as foveal-ca.pem.

    A viewer reads status, health and events. A labeller may send labels too. With --json, nothing is saved,
    and the authority is printed.
    """
    from ..access.site import changing

    with changing(state := _state(**where)) as site:
        shown = {"url": site.url, "username": name, "password": site.admit(name, role)}
        if site.broker.ca_text and not as_json:
            Path(AUTHORITY_FILE).write_text(site.broker.ca_text)
            _give_to_caller(Path(AUTHORITY_FILE))
            shown["authority"] = AUTHORITY_FILE
    if as_json:
        print_json(shown | {"role": role, "ca_text": site.broker.ca_text})
    else:
        click.echo("\n".join(f"{key:10} {value}" for key, value in shown.items()))
    _take_effect(site, state, f"On your broker, add the user {name} with that password.")


@click.command(short_help="Take a client's credentials away.")
@click.argument("name")
@common_options
def revoke(name: str, **where: Any) -> None:
    """Disconnect the camera or client NAME, and refuse its password from now on."""
    from ..access.site import changing

    with changing(state := _state(**where)) as site:
        site.revoke(name)
    click.echo(f"Revoked {name}.")
    _take_effect(site, state, f"It can still connect until you remove the user {name} from your broker.")
    if site.addresses:
        with hub_at(**where) as call:
            call("cameras.cut_off", camera=name)


@click.command(short_help="List who has credentials.")
@json_option
@common_options
def clients(as_json: bool, **where: Any) -> None:
    """List the cameras and other clients that have credentials. --json adds the topics that each may use."""
    from ..access.site import site_of

    site = site_of(_state(**where))
    rows = [
        {"name": name, "role": site.clients[name].role, **rights._asdict()}
        for name, rights in sorted(site.rights().items())
    ]
    print_rows(rows, as_json, lambda row: {"name": row["name"], "role": row["role"]}, "There are none yet.")
