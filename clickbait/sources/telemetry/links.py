"""The ways that bytes travel to and from an autopilot."""

import re
import socket
from typing import Any, Callable, Optional

from clickbait.errors import ClickbaitError
from clickbait.sources.sockets import listen_udp, split_address

WAIT_S = 0.2

_NETWORK = re.compile(r"(udp|udpin|udpout|tcp):/*(.*)", re.IGNORECASE | re.DOTALL)
_SERIAL = re.compile(r"(?:serial:(?://)?)?(/dev/.+?|COM\d+)(?:[:,](\d{3,8}))?")
_DEFAULT_BAUD = 57600
_CONNECT_TIMEOUT_S = 2.0
_CHUNK_BYTES = 65536


class Link:
    """Every method may raise OSError, after which the link is opened afresh."""

    speaks_first = False  # the other end cannot know of us until we do
    can_go_dead = False  # without any error to show it

    def read(self) -> bytes:
        """What has arrived, or nothing after `WAIT_S`."""
        raise NotImplementedError

    def write(self, data: bytes) -> None:
        raise NotImplementedError

    def answer_last_sender(self) -> None:
        """The last bytes came from our aircraft, so that is where to write."""

    def close(self) -> None:
        raise NotImplementedError


class _Socket(Link):
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        connection.settimeout(WAIT_S)
        self.speaks_first = connection.type == socket.SOCK_DGRAM
        self.can_go_dead = connection.type == socket.SOCK_STREAM

    def read(self) -> bytes:
        try:
            data = self._socket.recv(_CHUNK_BYTES)
        except socket.timeout:
            return b""
        if not data and self._socket.type == socket.SOCK_STREAM:
            raise ConnectionError("the other end closed the connection")
        return data

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def close(self) -> None:
        self._socket.close()


class _Listener(_Socket):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__(connection)
        self.speaks_first = False
        self._sender: Any = None
        self._aircraft: Any = None

    def read(self) -> bytes:
        try:
            data, self._sender = self._socket.recvfrom(_CHUNK_BYTES)
        except socket.timeout:
            return b""
        return data

    def write(self, data: bytes) -> None:
        if self._aircraft is not None:
            self._socket.sendto(data, self._aircraft)

    def answer_last_sender(self) -> None:
        self._aircraft = self._sender


class _Serial(Link):
    def __init__(self, device: str, baud: int) -> None:
        import serial

        try:
            self._port = serial.Serial(device, baud, timeout=WAIT_S, write_timeout=1, exclusive=True)
        except ValueError as error:
            raise OSError(str(error)) from error

    def read(self) -> bytes:
        return self._port.read(self._port.in_waiting or 1)

    def write(self, data: bytes) -> None:
        self._port.write(data)

    def close(self) -> None:
        self._port.close()


def is_link(spec: str) -> bool:
    return bool(_NETWORK.fullmatch(spec) or _SERIAL.fullmatch(spec))


def opener(spec: str) -> Callable[[], Link]:
    """Check the spec now, and return what opens the link. A port that cannot be listened on raises ClickbaitError."""
    if port := _SERIAL.fullmatch(spec):
        return lambda: _Serial(port[1], int(port[2] or _DEFAULT_BAUD))
    network: Optional[re.Match] = _NETWORK.fullmatch(spec)
    if network is None:
        raise ClickbaitError(f"{spec} is not a MAVLink link")
    scheme, address = network[1].lower(), split_address(spec, network[2])
    if scheme in ("udp", "udpin"):
        return lambda: _Listener(listen_udp(*address))
    if not address[0]:
        raise ClickbaitError(f"{spec} needs the autopilot's host before the port")
    if scheme == "tcp":
        return lambda: _Socket(socket.create_connection(address, _CONNECT_TIMEOUT_S))
    return lambda: _Socket(_dial_udp(*address))


def _dial_udp(host: str, port: int) -> socket.socket:
    family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)[0]
    connection = socket.socket(family, kind)
    try:
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection
