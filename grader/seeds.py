"""Independent random streams from one seed."""

import hashlib

DEFAULT_SEED = 0


def derive(seed: int, *names: str | int) -> int:
    """A 128-bit seed for the stream with these names.

    A hash keeps each stream the same when others are added, and does not give `seed` away.
    """
    digest = hashlib.blake2b(repr((seed, *names)).encode(), digest_size=16).digest()
    return int.from_bytes(digest)


def top_level_seed(seed: int) -> int:
    """For the statements of a student's file that are outside its functions."""
    return derive(seed, "top level")
