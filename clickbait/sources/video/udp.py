"""Video sent to a UDP port of ours: H.264 in RTP, or MPEG-TS, bare or in RTP. The packets show which."""

import socket
import time
from itertools import chain
from typing import Iterator, Tuple

import av

from clickbait.sources.base import without_credentials
from clickbait.sources.sockets import listen_udp, receive, split_address
from clickbait.sources.video import rtp
from clickbait.sources.video.containers import open_container
from clickbait.sources.video.decoding import LOW_DELAY_OPTIONS, Decoder, shots_of
from clickbait.sources.video.live import MAX_BEHIND_S, SILENT_AFTER_S, LiveSource, Shots
from clickbait.sources.video.transport import TransportStream, is_transport_stream

_POLL_S = 0.1
_HAND_OVER_AFTER_S = 0.3  # to another sender, once ours has been quiet this long
_CAUGHT_UP_S = 0.05

_Datagram = Tuple[bytes, float]


class UdpSource(LiveSource):
    def __init__(self, url: str) -> None:
        super().__init__(without_credentials(url))
        self._socket = listen_udp(*split_address(self.name, url.partition("://")[2]))
        self._socket.settimeout(_POLL_S)
        self._heard = False
        self._arrived_at = 0.0
        self._dropped = False  # a backlog, just before the newest datagram

    def close(self) -> None:
        super().close()
        self._socket.close()

    def _rest(self) -> None:
        # Waiting would only leave a new sender's packets to go stale.
        self._closed.wait(0 if self._heard else _POLL_S)

    def _connect(self) -> Shots:
        self._heard, self._fault = False, None
        datagrams = self._datagrams()
        for data, arrived_at in datagrams:
            self._heard = True
            everything = chain([(data, arrived_at)], datagrams)
            first = rtp.parse(data, arrived_at)
            if first and first.payload_type == rtp.MPEG_TS_PAYLOAD:
                yield from self._transport((each.payload, gap) for each, gap in _one_sender(everything, first))
            elif is_transport_stream(data):
                yield from self._transport((chunk, self._dropped) for chunk, _ in everything)
            elif first:
                yield from self._h264(rtp.access_units(_one_sender(everything, first)))
            else:
                self._fault = "what arrives is neither RTP nor MPEG-TS"
                continue
            return

    def _h264(self, units: Iterator[rtp.AccessUnit]) -> Shots:
        self._fault = "RTP arrives, but no H.264 keyframe with its SPS and PPS yet"
        decoder = Decoder(av.CodecContext.create("h264", "r"))
        for unit in units:
            # An empty packet would tell the decoder that the stream is over.
            packet = av.Packet(unit.data or b"\0")
            yield from decoder.decode(packet, unit.lossy, unit.refresh, unit.arrived_at)

    def _transport(self, chunks: Iterator[Tuple[bytes, bool]]) -> Shots:
        self._fault = "MPEG-TS arrives, but no keyframe yet"
        stream = TransportStream(chunks)
        container = open_container(stream, LOW_DELAY_OPTIONS, format="mpegts")
        return shots_of(container, stream.is_lossy, lambda packet: self._arrived_at)

    def _datagrams(self) -> Iterator[_Datagram]:
        """Until the port falls silent. A backlog is dropped, and so counts as a loss."""
        deadline, behind = time.monotonic() + SILENT_AFTER_S, False
        while not self._closed.is_set():
            try:
                data, arrived_at = receive(self._socket)
            except socket.timeout:
                if time.monotonic() > deadline:
                    return
                continue
            except OSError:
                return
            self._dropped = behind
            behind = time.time() - arrived_at > (_CAUGHT_UP_S if behind else MAX_BEHIND_S)
            if data and not behind:
                self._arrived_at = arrived_at
                yield data, arrived_at
            deadline = time.monotonic() + SILENT_AFTER_S


def _one_sender(datagrams: Iterator[_Datagram], first: rtp.Packet) -> Iterator[Tuple[rtp.Packet, bool]]:
    def ours() -> Iterator[rtp.Packet]:
        heard_at = first.arrived_at
        for data, arrived_at in datagrams:
            packet = rtp.parse(data, arrived_at)
            if packet and packet.sender == first.sender:
                heard_at = arrived_at
                yield packet
            elif abs(arrived_at - heard_at) > _HAND_OVER_AFTER_S:
                return

    return rtp.in_order(ours())
