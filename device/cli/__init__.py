"""The `foveal` command. Each command's module imports what is heavy inside the command, so help is quick."""

from .base import CommandTable

COMMANDS: dict[str, str] = {}

main = CommandTable(__name__, COMMANDS, name="foveal", help="Make a camera know shapes and people.")
