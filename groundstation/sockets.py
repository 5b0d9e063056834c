"""What the aircraft's link and the browsers' socket have in common."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

# Close codes, from RFC 6455.
POLICY_VIOLATION = 1008
TOO_BIG = 1009


async def receive(socket: WebSocket) -> bytes | str:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect(message["code"], message.get("reason"))
    return message["text"] if message.get("bytes") is None else message["bytes"]


async def send(socket: WebSocket, data: bytes | str) -> None:
    """Sending on a closed socket does nothing, so that what arrived before it closed is still read."""
    with suppress(WebSocketDisconnect, RuntimeError):
        await (socket.send_text(data) if isinstance(data, str) else socket.send_bytes(data))


async def close(socket: WebSocket, code: int = 1000, reason: str = "") -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        await socket.close(code, reason.encode()[:120].decode(errors="ignore"))  # a close frame holds 123 bytes


async def until_one_ends(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run the jobs together. When one returns or raises, the rest are cancelled and this does the same."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
