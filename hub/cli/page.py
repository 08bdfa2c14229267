"""The commands about the web page: the demo, and ways to sign in."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ...device.cli.base import common_options, json_option, print_json
from ...device.cli.options import front_end_option
from ...device.wording import when
from ...engine.errors import FovealError
from .calling import hub_at, print_rows


@contextmanager
def needing_the_extra() -> Iterator[None]:
    """For imports of what a camera's plain install leaves out."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise FovealError(f"The hub needs {error.name}. Install Foveal with its extra: '.[hub]'.") from None


@click.command(short_help="Try everything, with a broker and two cameras of its own.")
@click.argument("source", required=False)
@click.option("--port", type=int, metavar="N", help="The web page's port.")
@front_end_option
@common_options
def demo(source: str | None, config: Path | None, **options: object) -> None:
    """Start a broker, a hub and two cameras on this computer, and print a link to the page.

    With no SOURCE the cameras watch a generated scene. SOURCE is a webcam's number, a video or anything else
    that `foveal run` takes. Nothing is kept afterwards, unless --state is given.
    """
    from ...device.config import load_settings
    from ..config import HubConfig

    settings = load_settings(HubConfig, config, options)
    with needing_the_extra():
        from ..demo.run import run_demo
    run_demo(settings, source, any_port=options["port"] is None, say=click.echo)


@click.command(short_help="Print a link that signs in to the page.")
@common_options
def link(config: Path | None, state: Path | None) -> None:
    """Print a link that signs in to the page. It works for an hour."""
    with hub_at(config, state) as call:
        click.echo(call("admission.link"))


@click.command(short_help="Set the page's password.")
@common_options
def password(config: Path | None, state: Path | None) -> None:
    """Set the page's password, which is asked for or read from a pipe. Every browser is signed out."""
    if sys.stdin.isatty():
        typed = click.prompt("New password", hide_input=True, confirmation_prompt=True)
    else:
        typed = sys.stdin.readline().rstrip("\r\n")
    with hub_at(config, state) as call:
        call("admission.set_password", password=typed)
    click.echo("The password is set.")


@click.command(short_help="Make, list or revoke tokens for the JSON API.")
@click.argument("name", required=False)
@click.option("--revoke", is_flag=True, help="End the token called NAME.")
@json_option
@common_options
def token(name: str | None, revoke: bool, as_json: bool, config: Path | None, state: Path | None) -> None:
    """Make a token called NAME for a script, and print it once. With no NAME, list the tokens."""
    if revoke and name is None:
        raise click.UsageError("Give the NAME of the token to revoke.")
    with hub_at(config, state) as call:
        if name is None:
            rows = call("admission.tokens")
            print_rows(rows, as_json, lambda t: {"name": t["name"], "made": when(t["made"])}, "No tokens.")
        elif revoke:
            call("admission.revoke_token", name=name)
            click.echo("Revoked.", err=True)
        elif as_json:
            print_json({"name": name, "token": call("admission.new_token", name=name)})
        else:
            click.echo(call("admission.new_token", name=name))
