"""The key that signs orders. It is made on first use, and kept in the store so that back-ups hold it."""

from functools import cached_property

import msgspec

from ...device.protocol.signing import SigningKey
from ...device.protocol.updates import MAX_HANDOVERS, Handover, Order
from ...device.system.control import offered
from ...engine.errors import FovealError
from ..part import HubPart

NOTE = "signing key"


class Chain(msgspec.Struct, frozen=True):
    """Every key that the hub has had, from `first`. Only the latest one's secret is kept."""

    secret: str
    first: str
    handovers: tuple[Handover, ...] = ()

    @property
    def keys(self) -> list[str]:
        return [self.first, *(handover.key for handover in self.handovers)]


class Keys(HubPart):
    @cached_property
    def _chain(self) -> Chain:
        if stored := self._db.note(NOTE):
            return msgspec.convert(stored, Chain)
        key = SigningKey()
        chain = Chain(key.secret, key.public)
        self._db.set_note(NOTE, chain)
        return chain

    @cached_property
    def _key(self) -> SigningKey:
        return SigningKey(self._chain.secret)

    @offered
    def public(self) -> str:
        return self._chain.keys[-1]

    @offered
    def rotate(self) -> str:
        """Makes a new key, and returns it. Each camera moves to it when it is next online."""
        old, key = self._chain, SigningKey()
        if len(old.handovers) == MAX_HANDOVERS:
            raise FovealError(f"The key has been rotated {MAX_HANDOVERS} times, which is the limit.")
        chain = Chain(key.secret, old.first, (*old.handovers, self._key.hand_over(key.public)))
        self._db.set_note(NOTE, chain)
        self._chain, self._key = chain, key
        self._db.scrub()
        return key.public

    def is_ours(self, pinned: str | None) -> bool:
        """Whether a camera that has pinned this key, or none, will believe the hub."""
        return pinned is None or pinned in self._chain.keys

    def sign(self, order: Order, pinned: str | None) -> bytes:
        chain = self._chain
        return self._key.sign(order, chain.handovers[chain.keys.index(pinned) :] if pinned else ())
