"""Addresses as users type them, and the UDP ports that video and telemetry arrive on."""

import ipaddress
import socket
import struct
import sys
import time
from contextlib import suppress
from typing import Tuple
from urllib.parse import urlsplit

from clickbait.errors import ClickbaitError

_RECEIVE_BUFFER_BYTES = 4 * 2**20  # a keyframe arrives in one burst
_SO_TIMESTAMP = 29  # Linux's number; Python does not name it
_TIMEVAL = struct.Struct("ll")
_MAX_DATAGRAM_BYTES = 65536


def split_address(name: str, address: str) -> Tuple[str, int]:
    """The host, which may be empty, and the port."""
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.port:
            (parts.hostname or "").encode("idna")
            return parts.hostname or "", parts.port
    raise ClickbaitError(f"{name} must end in HOST:PORT, with a port from 1 to 65535")


def listen_udp(host: str, port: int) -> socket.socket:
    """An empty host is every interface. A multicast address is joined."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    try:
        with suppress(OSError):
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
            if sys.platform == "linux":
                listener.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMP, 1)
        listener.bind((host, port))
        bound = ipaddress.ip_address(listener.getsockname()[0])
        if bound.version == 4 and bound.is_multicast:
            listener.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, bound.packed + bytes(4))
    except OSError as error:
        listener.close()
        raise ClickbaitError(
            f"cannot listen on UDP port {port} of {host or 'this machine'}: {error.strerror}"
        ) from error
    return listener


def receive(listener: socket.socket) -> Tuple[bytes, float]:
    """A datagram, and the Unix time when it arrived, which may be long before it was read."""
    data, notes, _, _ = listener.recvmsg(_MAX_DATAGRAM_BYTES, socket.CMSG_SPACE(_TIMEVAL.size))
    if not notes:
        return data, time.time()
    seconds, microseconds = _TIMEVAL.unpack(notes[0][2])
    return data, seconds + microseconds / 1e6
