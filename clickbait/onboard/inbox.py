"""What waits for the searcher: orders, and the newest frame."""

import threading
from collections import OrderedDict, deque
from dataclasses import dataclass
from typing import Deque, Optional, Union

from clickbait.onboard.pictures import Shot
from clickbait.protocol import MAX_MESSAGE_BYTES, LoadTargets, Order, Teach

_MAX_ORDERS = 1024
_FRAMES_AHEAD = 2


@dataclass(frozen=True)
class Delivery:
    order: Order
    asked_again: bool = False  # it answers `NeedPicture`, so there is no use in asking once more


class Inbox:
    """Any thread may call it."""

    def __init__(self) -> None:
        self.dropped_frames = 0
        self.closed = False
        self._video_ended = False
        self._orders: OrderedDict[str, Delivery] = OrderedDict()
        self._shots: Deque[Shot] = deque()
        self._in_hand = False
        self._changed = threading.Condition()

    @property
    def idle(self) -> bool:
        """Nothing is waiting, and the searcher has come back for more."""
        with self._changed:
            return not (self._orders or self._shots or self._in_hand)

    @property
    def out_of_frames(self) -> bool:
        """For good."""
        return self._video_ended and not self._shots

    @property
    def orders_waiting(self) -> int:
        return len(self._orders)

    @property
    def has_room_for_orders(self) -> bool:
        with self._changed:
            waiting_bytes = sum(_size_bytes(each.order) for each in self._orders.values())
            return len(self._orders) < _MAX_ORDERS and waiting_bytes < MAX_MESSAGE_BYTES

    def put_order(self, delivery: Delivery) -> None:
        with self._changed:
            self._orders[delivery.order.id] = delivery
            self._changed.notify_all()

    def replace_shot(self, shot: Shot) -> None:
        with self._changed:
            self.dropped_frames += len(self._shots)
            self._shots = deque([shot])
            self._changed.notify_all()

    def queue_shot(self, shot: Shot) -> None:
        """Wait for room, so that no frame is dropped."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._shots) < _FRAMES_AHEAD or self.closed)
            self._shots.append(shot)
            self._changed.notify_all()

    def take(self, timeout_s: float, orders: bool = True) -> Optional[Union[Delivery, Shot]]:
        """The oldest order, or else a frame. None after the timeout, or once closed."""
        with self._changed:
            self._in_hand = False
            ready = self._changed.wait_for(lambda: self.closed or self._shots or (orders and self._orders), timeout_s)
            if self.closed or not ready:
                return None
            self._in_hand = True
            self._changed.notify_all()
            return self._orders.popitem(last=False)[1] if orders and self._orders else self._shots.popleft()

    def end_video(self) -> None:
        self._video_ended = True

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()


def _size_bytes(order: Order) -> int:
    if isinstance(order, LoadTargets):
        return len(order.target_file)
    return len(order.picture.jpeg) if isinstance(order, Teach) and order.picture else 0
