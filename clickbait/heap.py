"""Tells glibc what to do with freed memory. It holds for the whole process, and other C libraries are left alone."""

import ctypes
import platform
from typing import Optional

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from malloc.h


def tune_heap(kept_bytes: int, largest_on_heap_bytes: int, arenas: Optional[int] = None) -> None:
    """`arenas` counts only for threads that start afterwards."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TRIM_THRESHOLD, kept_bytes)
        mallopt(_MMAP_THRESHOLD, largest_on_heap_bytes)
        if arenas is not None:
            mallopt(_ARENA_MAX, arenas)
