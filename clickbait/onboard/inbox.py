"""What waits for the searcher: orders, and the newest frame."""

import threading
import time
from collections import OrderedDict, deque
from dataclasses import dataclass
from typing import Callable, Deque, Optional, Union

from clickbait.frames import Frame
from clickbait.onboard.pictures import Shot
from clickbait.onboard.recent import Kept
from clickbait.protocol import MAX_MESSAGE_BYTES, Order, cargo_bytes

MAX_ORDERS = 1024
_ORDERS_FIRST_FOR_S = 0.25  # then a frame has its turn, so that no flood of orders stops the search
_LARGE_PIXELS = 2560 * 1440


@dataclass(frozen=True)
class Delivery:
    order: Order
    frame: Optional[Kept] = None  # a tag's, as the aircraft has it; this keeps it from being dropped meanwhile

    @property
    def size_bytes(self) -> int:
        return cargo_bytes(self.order) + (self.frame.size_bytes if self.frame else 0)


class Inbox:
    """Any thread may call it.

    A frame waits twice: as it was decoded, and when it has been prepared. Preparing one thus overlaps searching the one
    before, and is never spent on a frame that is then dropped. Large frames do without that overlap: it would take too
    much memory, and decoding them keeps the other cores busy.
    """

    def __init__(self, drops_frames: bool = True) -> None:
        self.dropped_frames = 0
        self.closed = False
        self._drops_frames = drops_frames
        self._depth = 1
        self._large = False
        self._frame_due_s: Optional[float] = None
        self._orders: OrderedDict[str, Delivery] = OrderedDict()
        self._decoded: Deque[Shot] = deque()
        self._prepared: Deque[Shot] = deque()
        self._video_ended = self._preparing = self._in_hand = self._obeying = False
        self._changed = threading.Condition()

    @property
    def idle(self) -> bool:
        """No order is waiting, and the searcher has come back for more."""
        with self._changed:
            return not (self._orders or self._in_hand)

    @property
    def idle_of_orders(self) -> bool:
        return not self._orders

    @property
    def out_of_frames(self) -> bool:
        """For good."""
        with self._changed:
            return self._video_ended and not (self._decoded or self._preparing or self._prepared)

    @property
    def has_room_for_orders(self) -> bool:
        with self._changed:
            waiting_bytes = sum(each.size_bytes for each in self._orders.values())
            return len(self._orders) < MAX_ORDERS and waiting_bytes < MAX_MESSAGE_BYTES

    def put_order(self, delivery: Delivery) -> None:
        with self._changed:
            self._orders[delivery.order.id] = delivery
            self._changed.notify_all()

    def put_shot(self, shot: Shot) -> None:
        """In place of the one that waits or, if none may be dropped, when there is room."""
        with self._changed:
            self._large = shot.frame.width * shot.frame.height > _LARGE_PIXELS
            # Slack evens out the threads' speeds, but makes a live frame older.
            self._depth = 1 if self._drops_frames or self._large else 2
            if self._drops_frames:
                self.dropped_frames += len(self._decoded)
                self._decoded.clear()
            self._changed.wait_for(lambda: len(self._decoded) < self._depth or self.closed)
            self._decoded.append(shot)
            self._changed.notify_all()

    def prepare_next(self, prepare: Callable[[Frame], object]) -> bool:
        """Wait for a frame and for room, and pass it on. False once closed."""
        with self._changed:
            self._changed.wait_for(lambda: self.closed or (self._decoded and self._may_prepare()))
            if self.closed:
                return False
            shot, self._preparing = self._decoded.popleft(), True
            self._changed.notify_all()
        prepare(shot.frame)
        with self._changed:
            self._prepared.append(shot)
            self._preparing = False
            self._changed.notify_all()
        return True

    def take(self, timeout_s: float, orders: bool = True) -> Optional[Union[Delivery, Shot]]:
        """The oldest order, or else a frame. None after the timeout, or once closed."""
        with self._changed:
            if self._obeying or self._large:
                self._changed.notify_all()
            self._in_hand = self._obeying = False
            ready = self._changed.wait_for(
                lambda: self.closed or self._prepared or (orders and self._orders), timeout_s
            )
            if self.closed or not ready:
                return None
            self._in_hand = True
            self._changed.notify_all()
            if self._prepared and not (orders and self._orders and not self._frames_are_overdue()):
                self._frame_due_s = None
                return self._prepared.popleft()
            self._obeying = not self._frames_are_overdue()
            return self._orders.popitem(last=False)[1]

    def end_video(self) -> None:
        self._video_ended = True

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def _may_prepare(self) -> bool:
        """The operator is waiting for an order, and it may change how a frame should be prepared."""
        return len(self._prepared) < self._depth and not (self._obeying or (self._large and self._in_hand))

    def _frames_are_overdue(self) -> bool:
        """Counted from the first order since the last frame."""
        self._frame_due_s = self._frame_due_s or time.monotonic() + _ORDERS_FIRST_FOR_S
        return time.monotonic() > self._frame_due_s
