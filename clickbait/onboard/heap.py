"""Keeps the C library from holding on to more memory than the daemon uses."""

import ctypes
import platform

_ARENA_MAX = -8  # from malloc.h


def share_one_heap() -> None:
    """Call it before any thread starts. Otherwise glibc keeps the frames that each thread frees for that one alone."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_ARENA_MAX, 1)
