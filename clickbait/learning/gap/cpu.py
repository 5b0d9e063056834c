"""Two things outside the network that slow a training step on a CPU."""

from contextlib import contextmanager
from typing import Iterator

import torch

from clickbait.heap import tune_heap

_KEPT_BYTES, _LARGEST_ON_HEAP_BYTES = 2**29, 2**25


def keep_freed_memory() -> None:
    """For the whole process. Otherwise glibc hands a step's buffers back to the kernel, and faults them in again."""
    tune_heap(_KEPT_BYTES, _LARGEST_ON_HEAP_BYTES)


@contextmanager
def without_workers() -> Iterator[None]:
    """For set-up, which the daemon does on another thread than training.

    Each thread gets OpenMP workers of its own, and once they outnumber the cores they all sleep between operations.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
