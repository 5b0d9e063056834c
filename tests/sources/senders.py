"""Real video senders on loopback: FFmpeg, a link that loses packets, and a small RTSP camera."""

import base64
import random
import re
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress


@contextmanager
def running(*command):
    child = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    try:
        yield child
    finally:
        child.kill()
        child.wait()


def ffmpeg_sends(ffmpeg, video, muxer, port):
    """Loops the video in real time. Datagrams are small, and cut transport packets in two as by default."""
    url = (
        f"udp://127.0.0.1:{port}?pkt_size=600"
        if muxer == "mpegts"
        else f"rtp://127.0.0.1:{port}?pkt_size=400&rtcpport={port}"
    )
    source = ["-v", "fatal", "-re", "-stream_loop", "-1", "-i", video]
    return running(ffmpeg, *source, "-c", "copy", "-f", muxer, url)


@contextmanager
def in_thread(work):
    """`work` takes an event that tells it to stop."""
    stop = threading.Event()
    thread = threading.Thread(target=work, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def relay(forward, loss=0.0):
    """Yields a UDP port whose datagrams go to `forward`, but for a seeded share."""
    chance = random.Random(1)

    def work(stop):
        while not stop.is_set():
            with suppress(OSError):
                data = inlet.recv(65536)
                if chance.random() >= loss:
                    forward(data)

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as inlet:
        inlet.bind(("127.0.0.1", 0))
        inlet.settimeout(0.05)
        with in_thread(work):
            yield inlet.getsockname()[1]


@contextmanager
def watching(source):
    """Yields a list that fills with the source's frames, as the daemon's reader would get them."""
    frames = []
    with in_thread(lambda stop: frames.extend(source.frames())), source:
        yield frames


class RtspCamera:
    """Serves the RTP packets given to `send` over one TCP connection at a time, to the user `pilot`."""

    PASSWORD = "s3cret"
    _DESCRIPTION = (
        "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
        "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
    )

    def __init__(self):
        self._server = socket.create_server(("127.0.0.1", 0))
        self._server.settimeout(0.05)
        self.port = self._server.getsockname()[1]
        self._viewer = None

    def send(self, packet):
        if viewer := self._viewer:
            channel = 200 <= packet[1] <= 204
            viewer.sendall(b"$" + bytes([channel]) + len(packet).to_bytes(2, "big") + packet)

    def hang_up(self):
        self._viewer.shutdown(socket.SHUT_RDWR)

    def serve(self, stop):
        with self._server:
            while not stop.is_set():
                with suppress(OSError), self._server.accept()[0] as client:
                    while request := client.recv(65536).decode(errors="replace"):
                        self._answer(client, request)
                self._viewer = None

    def _answer(self, client, request):
        number = re.search(r"CSeq: \d+", request)
        if not number:
            return
        status, headers, body = "200 OK", "Session: 1\r\n", ""
        if base64.b64encode(f"pilot:{self.PASSWORD}".encode()).decode() not in request:
            status, headers = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n'
        elif request.startswith("DESCRIBE"):
            body = self._DESCRIPTION
            headers = f"Content-Type: application/sdp\r\nContent-Length: {len(body)}\r\n"
        elif request.startswith("SETUP"):
            headers += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
        client.sendall(f"RTSP/1.0 {status}\r\n{number[0]}\r\n{headers}\r\n{body}".encode())
        if request.startswith("PLAY"):
            self._viewer = client
