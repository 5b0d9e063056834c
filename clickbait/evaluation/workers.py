"""Where runs are carried out: a process for each core, or a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Iterator

from clickbait.errors import ClickbaitError

_CONNECT_TIMEOUT_S = 10


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_workers(count: int) -> Iterator[Executor]:
    others = set(multiprocessing.active_children())
    # A fork would inherit the locks of the parent's decoder and OpenMP threads.
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent) as pool:
        try:
            yield pool
        except BaseException:
            # Otherwise the pool would finish every run that it was given, which can take hours.
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


@contextmanager
def dask_workers(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise ClickbaitError("--dask needs the cluster extra: pip install 'clickbait[cluster]'") from error
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ClickbaitError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:  # closing it cancels whatever is left
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, CancelledError) as error:
            raise ClickbaitError(
                "the Dask cluster lost a run; see its logs, then repeat the command to resume"
            ) from error


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
