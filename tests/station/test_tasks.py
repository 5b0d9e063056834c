"""A link's jobs must all end with it, or its aircraft would stay online for ever."""

import asyncio
from contextlib import suppress

import pytest

from groundstation.tasks import until_one_ends


def test_a_job_that_swallows_a_cancellation_is_ended_all_the_same():
    async def stubborn():
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    async def failing():
        raise ConnectionError

    with pytest.raises(ConnectionError):
        asyncio.run(until_one_ends(stubborn(), failing()))
