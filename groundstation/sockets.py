"""What the aircraft's link and the browsers' socket have in common."""

from contextlib import suppress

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
