"""What the hub's commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..orders import Caller


def hub_at(config: Path | None, state: Path | None) -> "Caller":
    """A way to call the hub that `--config` and `--state` mean."""
    from ..config import load_hub_config
    from ..orders import Caller

    return Caller(load_hub_config(config, state))
