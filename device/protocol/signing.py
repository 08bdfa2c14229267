"""Ed25519 signatures on orders, and the passing of trust from one key to the next. Keys are hexadecimal."""

import os

import msgspec

from ...engine.errors import FovealError
from .messages import decode
from .updates import Handover, Order, Signed

# Each kind of statement is signed under its own prefix, so that one cannot pass for the other.
_ORDER = b"foveal order 1\n"
_HANDOVER = b"foveal handover 1\n"


class SigningKey:
    """With no `secret`, a new key."""

    def __init__(self, secret: str | None = None) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self.secret = secret or os.urandom(32).hex()
        self._key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(self.secret))
        self.public = self._key.public_key().public_bytes_raw().hex()

    def sign(self, order: Order, handovers: tuple[Handover, ...] = ()) -> bytes:
        body = msgspec.json.encode(order)
        signature = self._key.sign(_ORDER + body).hex()
        return msgspec.json.encode(Signed(body.decode(), self.public, signature, handovers))

    def hand_over(self, successor: str) -> Handover:
        return Handover(successor, self._key.sign(_HANDOVER + successor.encode()).hex())


def verified(payload: bytes, pinned: str | None) -> tuple[Order, str]:
    """The order, and the key to pin from now on. With none pinned yet, any key is believed."""
    signed = decode(payload, Signed)
    key = pinned or signed.key
    for handover in signed.handovers if key != signed.key else ():
        _check(key, handover.signature, _HANDOVER + handover.key.encode())
        key = handover.key
    body = signed.order.encode()
    _check(key, signed.signature, _ORDER + body)
    return decode(body, Order), key


def _check(key: str, signature: str, statement: bytes) -> None:
    # Imported here, since a camera usually starts, and runs for weeks, without an order.
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(bytes.fromhex(signature), statement)
    except InvalidSignature:
        raise FovealError("The order was altered, or is not signed with this camera's hub key.") from None
