"""The `foveal-hub` command. Each command's module imports what is heavy inside the command."""

from ...device.cli.base import CommandTable

COMMANDS = {
    "serve": "serve:serve",
}

main = CommandTable(
    __name__, COMMANDS, name="foveal-hub", help="Label once for every camera, and update them."
)
