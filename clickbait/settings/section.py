"""What every table of a profile has in common."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


def require(holds: bool, message: str) -> None:
    """For `__post_init__`: msgspec reports a ValueError with the table that it came from."""
    if not holds:
        raise ValueError(message)
