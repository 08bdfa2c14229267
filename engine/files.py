"""Reading the small text files that users write."""

from pathlib import Path

from .errors import FovealError

MAX_TEXT_BYTES = 4 * 2**20


def read_text(path: Path) -> str:
    """The file's text, with or without the mark and line ends that Windows gives it."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise FovealError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise FovealError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) > MAX_TEXT_BYTES:
        raise FovealError(f"{path} is over the limit of {MAX_TEXT_BYTES // 2**20} MB.")
    return text
