"""Lets decoding overlap the work done on each frame."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import Generator, Iterable, TypeVar

Item = TypeVar("Item")


def read_ahead(items: Iterable[Item], depth: int = 4) -> Generator[Item, None, None]:
    """The same items and errors in the same order, made by a thread that is at most `depth` items ahead."""
    iterator = iter(items)
    with ThreadPoolExecutor(1, "read-ahead") as thread:
        pending = deque(thread.submit(next, iterator) for _ in range(depth))
        try:
            while not isinstance(pending[0].exception(), StopIteration):
                item = pending.popleft().result()
                pending.append(thread.submit(next, iterator))
                yield item
        finally:
            for future in pending:
                future.cancel()
