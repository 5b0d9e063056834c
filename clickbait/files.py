"""Where the project's own files are, and how files are written so that a crash cannot tear them."""

import os
import uuid
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

_PACKAGE = Path(__file__).parent


def bundled(name: str) -> Path:
    """The `models` or `configs` folder: inside the package in a wheel, beside it in a checkout."""
    installed = _PACKAGE / "data" / name
    return installed if installed.is_dir() else _PACKAGE.parent / name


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
