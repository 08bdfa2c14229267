"""What the commands of `foveal` and `foveal-hub` share: loading, common options, errors and output."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from ...engine.errors import FovealError
from ..version import VERSION

Function = TypeVar("Function", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines and nothing else.")


def common_options(command: Function) -> Function:
    """Adds `--state` and `--config`, which work on every command."""
    state = click.option("--state", type=PATH, metavar="DIR", help="Where labels and other state are kept.")
    config = click.option("--config", type=PATH, metavar="FILE", help="A TOML file of settings.")
    return state(config(command))


def print_json(value: Any) -> None:
    """Prints one line of JSON."""
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


class CommandTable(click.Group):
    """A group whose commands load on demand. `table` maps a name to "module:function" inside `package`."""

    def __init__(self, package: str, table: Mapping[str, str], **options: Any) -> None:
        super().__init__(context_settings={"help_option_names": ["-h", "--help"]}, **options)
        self.package, self.table = package, table
        click.version_option(VERSION)(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.table)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.table:
            return None
        module, function = self.table[cmd_name].split(":")
        command: click.Command = getattr(import_module(f".{module}", self.package), function)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.table and not ctx.resilient_parsing:
            from difflib import get_close_matches

            for nearest in get_close_matches(args[0], self.table, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {nearest!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        os.umask(0o077)  # state is biometric data, for its owner alone
        for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
            os.environ.setdefault(variable, "1")  # on small windows their threads cost more than they save
        atexit.register(gc.freeze)  # searching for garbage at exit is a tenth of a short command's time
        logging.basicConfig(format="%(message)s")
        logging.getLogger("foveal").setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except FovealError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(cause) from None
