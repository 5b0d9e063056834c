"""Where the project's own files are, how users' files are read, and how a write is kept safe from a crash."""

import os
import uuid
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from clickbait.errors import ClickbaitError

UNDECODABLE = "\ufffd"

_PACKAGE = Path(__file__).parent


def bundled(name: str) -> Path:
    """The `models` or `configs` folder: inside the package in a wheel, beside it in a checkout."""
    installed = _PACKAGE / "data" / name
    return installed if installed.is_dir() else _PACKAGE.parent / name


def read_bytes(path: Path, limit_mb: float) -> bytes:
    limit_bytes = round(limit_mb * 10**6)
    with path.open("rb") as file:
        file_bytes = os.fstat(file.fileno()).st_size  # 0 for a pipe
        data = b"" if file_bytes > limit_bytes else file.read(file_bytes or limit_bytes + 1)
    if max(file_bytes, len(data)) > limit_bytes:
        raise ClickbaitError(f"{path} is over the limit of {limit_mb} MB")
    return data


def read_text(path: Path, limit_mb: float) -> str:
    """UTF-8, or what a byte-order mark says. Other bytes become UNDECODABLE, harmless where nothing reads it."""
    import webencodings

    text, _ = webencodings.decode(read_bytes(path, limit_mb), "utf-8", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place, durably, only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}{path.suffix}")
    draft.touch(mode)
    try:
        yield draft
        _flush(draft)
        draft.replace(path)
        _flush(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def partial_name(path: Path) -> Path:
    """Where unfinished work goes, so that it neither replaces nor passes for a finished file."""
    return path.with_name(f"{path.stem}.partial{path.suffix}")


@contextmanager
def keeping_partial(path: Path) -> Iterator[Path]:
    """Like `replacing`, but what was written before an error or Ctrl-C is kept under the partial name."""
    with replacing(path) as draft:
        try:
            yield draft
        except BaseException:
            if draft.stat().st_size:
                draft.replace(partial_name(path))
            raise


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as draft:
        draft.write_bytes(data)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
