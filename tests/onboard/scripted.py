"""The station's side of the link and nothing more, so that the daemon can be tested on the aircraft's Python."""

import threading
import time
import uuid
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from clickbait import protocol
from clickbait.records import Tag
from tests.onboard.harness import Clip
from tests.processes import TOKEN, wait_for


class ScriptedStation:
    def __init__(self, port=0, ssl=None):
        self.heard = []
        self.stores = True  # whether reports are answered
        self.watching = []  # processes whose end fails a wait
        self.requests = self.connections = 0
        self.clock_ahead_s = 0
        self._connection = None
        self._server = serve(
            self._talk, "127.0.0.1", port, ssl=ssl, process_request=self._admit, max_size=None, compression=None
        )
        self.port = self._server.socket.getsockname()[1]
        self.url = f"ws://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def all(self, kind):
        """The messages, or the reports' events, of one type."""
        messages = list(self.heard)
        events = [each.event for each in messages if isinstance(each, protocol.Report)]
        return [each for each in messages + events if isinstance(each, kind)]

    def wait(self, condition, what=None):
        return wait_for(condition, what, self.watching)

    def next(self, kind, condition=lambda _: True):
        """The first such message from now on."""
        start = len(self.all(kind))
        return self.wait(lambda: next(filter(condition, self.all(kind)[start:]), None), kind.__name__)

    def send(self, message):
        self._connection.send(message if isinstance(message, (bytes, str)) else protocol.encode(message))

    def answers(self, order_id):
        return [each for each in self.all(protocol.Handled) if each.order_id == order_id]

    def order(self, order):
        self.send(order)
        return self.wait(lambda: self.answers(order.id), f"the answer to {order.id}")[0]

    def click(self, preview=None, **fields):
        """An order, not yet sent, to learn the ball."""
        info = (preview or self.next(protocol.Preview, lambda each: each.info.frame % 100 < 60)).info
        tag = Tag(uuid.uuid4().hex, info.frame_id, "target", *map(float, Clip().ball(info.frame)), **fields)
        return protocol.Teach(tag.id, tag)

    def status(self):
        return self.next(protocol.Status)

    def _admit(self, connection, request):
        self.requests += 1
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return connection.respond(403, "")
        return None

    def _talk(self, connection):
        assembler = protocol.Assembler()
        with suppress(ConnectionClosed):
            for data in connection:
                message = protocol.decode_from_aircraft(data)
                if isinstance(message, protocol.Piece):
                    connection.send(protocol.encode(protocol.PieceReceived()))
                    whole = assembler.add(message)
                    message = protocol.decode_from_aircraft(whole) if whole else message
                answer = self._answer(message)
                if answer is not None:
                    connection.send(protocol.encode(answer))
                if isinstance(message, protocol.Hello):
                    self._connection = connection
                    self.connections += 1
                self.heard.append(message)

    def _answer(self, message):
        if isinstance(message, (protocol.Hello, protocol.Probe)):
            return protocol.Welcome(protocol.VERSION, time.time() + self.clock_ahead_s)
        if isinstance(message, protocol.Preview):
            return protocol.PreviewReceived(message.info.frame_id)
        if isinstance(message, protocol.Report) and self.stores:
            return protocol.Stored(message.number)
        return None
