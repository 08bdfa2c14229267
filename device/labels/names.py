"""People's names: kept as typed, compared as a reader would."""

import unicodedata

from ...engine.errors import FovealError

MAX_NAME = 128  # characters
INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))  # come along with pasted text
APOSTROPHES = str.maketrans("’‘ʼ", "'''")  # phones type the first


def tidy_name(typed: str) -> str:
    """The name without stray spacing. Raises if nothing usable is left."""
    name = unicodedata.normalize("NFC", " ".join(typed.translate(INVISIBLE).split()))
    if not name:
        raise FovealError("The name is empty.")
    if len(name) > MAX_NAME:
        raise FovealError(f"The name has {len(name)} characters; the limit is {MAX_NAME}.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise FovealError(f"The name {name!r} holds a control character or bytes that are not text.")
    return name


def name_key(name: str) -> str:
    """Equal for one name typed with another case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKD", name.translate(INVISIBLE)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).translate(APOSTROPHES).split())
