"""Keeps the C library from holding on to more memory than the daemon uses."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from malloc.h
_LARGEST_ON_HEAP_BYTES, _KEPT_BYTES = 2**24, 2**25


def share_one_heap() -> None:
    """Call it before any thread starts. Otherwise glibc keeps the 4K frames that a thread frees, for that one alone."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, _LARGEST_ON_HEAP_BYTES)
        mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
