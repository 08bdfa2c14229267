"""`foveal-hub backup` and `restore`."""

from pathlib import Path

import click

from ...device.cli.base import PATH, common_options


@click.command(short_help="Save the hub's whole state in one file.")
@click.argument("file", type=PATH)
@common_options
def backup(file: Path, config: Path | None, state: Path | None) -> None:
    """Save the hub's state, running or not, in FILE. It holds faces, names and keys: keep it private."""
    from ..backup import back_up
    from ..config import load_hub_config

    back_up(load_hub_config(config, state).folder, file)
    click.echo(f"Saved in {file}.")


@click.command(short_help="Bring a back-up back.")
@click.argument("file", type=PATH)
@click.option("--replace", is_flag=True, help="Restore over the hub that is there. Its labels are kept.")
@common_options
def restore(file: Path, replace: bool, config: Path | None, state: Path | None) -> None:
    """Restore a stopped hub from FILE. Cameras then give it the labels that were made since."""
    from .. import backup
    from ..config import load_hub_config

    backup.restore(load_hub_config(config, state), file, replace)
    click.echo("Restored. On a new computer, revoke again any client or token revoked since the back-up.")
