"""`foveal-hub backup` and `restore`."""

from pathlib import Path

import click

from ...device.cli.base import PATH, common_options
from ...device.wording import when


@click.command(short_help="Save the hub's whole state in one file.")
@click.argument("file", type=PATH)
@click.option("--replace", is_flag=True, help="Write over FILE if it exists.")
@common_options
def backup(file: Path, replace: bool, config: Path | None, state: Path | None) -> None:
    """Save the hub's state, running or not, in FILE. It holds faces, names and keys: keep it private."""
    from ..backup import back_up
    from ..config import load_hub_config

    back_up(load_hub_config(config, state).folder, file, replace)
    click.echo(f"Saved in {file}.")


@click.command(short_help="Bring a back-up back.")
@click.argument("file", type=PATH)
@click.option("--replace", is_flag=True, help="Restore over the hub that is there. Its labels are kept.")
@common_options
def restore(file: Path, replace: bool, config: Path | None, state: Path | None) -> None:
    """Restore a stopped hub from FILE. Cameras then give it the labels that were made since."""
    from .. import backup
    from ..config import load_hub_config

    revived = backup.restore(load_hub_config(config, state), file, replace)
    click.echo(f"Restored the back-up of {when(revived.made)}.")
    lines = [
        revived.clients and f"The clients {', '.join(revived.clients)}: foveal-hub revoke NAME",
        revived.tokens and f"The tokens {', '.join(revived.tokens)}: foveal-hub token NAME --revoke",
        revived.password and "The page's password of that time: foveal-hub password",
    ]
    if any(lines):
        heading = "These work again, even if revoked since. End any that should not, before the hub starts:"
        click.echo("\n  ".join(map(str, filter(None, [heading, *lines]))), err=True)
