"""The data folder: its lock, and the token that is kept in it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from clickbait.errors import ClickbaitError
from clickbait.files import write_atomically

TOKEN_VARIABLE = "CLICKBAIT_TOKEN"
PRIVATE = 0o600


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    if folder.exists() and not folder.is_dir():
        raise ClickbaitError(f"{folder} is a file; --data takes a folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / "station.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise ClickbaitError(f"another station is using {folder}; stop it, or choose another with --data") from None
    try:
        yield
    finally:
        lock.release()


def load_token(folder: Path) -> tuple[str, bool]:
    """The token, and whether it is the station's own rather than the environment's."""
    path = folder / "token"
    given = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not given and not path.exists():
        write_atomically(path, f"{secrets.token_hex(24)}\n".encode(), PRIVATE)
    token = given or path.read_text(encoding="utf-8-sig", errors="replace").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise ClickbaitError(f"{TOKEN_VARIABLE if given else path} must hold one line of plain ASCII characters")
    return token, not given
