"""Running jobs side by side, and ending them for certain."""

import asyncio
from collections.abc import Collection, Coroutine
from typing import Any

_CANCEL_AGAIN_S = 0.1


async def until_one_ends(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run the jobs together. When one returns or raises, the rest are cancelled and this does the same."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel(tasks)
    for task in done:
        task.result()


async def cancel(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Python 3.11's `wait_for`, which pymongo uses, swallows a cancellation that comes just as its wait ends."""
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=_CANCEL_AGAIN_S)
    await asyncio.gather(*tasks, return_exceptions=True)
