"""Canonical bytes, so that equal values have equal hashes."""

import msgspec

from jevctl.ledger.hashing import digest

canonical = msgspec.json.Encoder(order="deterministic").encode


def key_of(value: object) -> str:
    return digest(canonical(value))
