"""Passes one connection's orders to the searcher, in order, and each tag together with its frame."""

from collections import OrderedDict
from typing import Optional

from clickbait.onboard.inbox import MAX_ORDERS, Delivery, Inbox
from clickbait.onboard.recent import RecentFrames
from clickbait.protocol import Order, Teach


class Arrivals:
    """Whatever it drops, or still holds when the connection ends, the station sends again on the next."""

    def __init__(self, inbox: Inbox, recent: RecentFrames) -> None:
        self.overflowed = False
        self._inbox = inbox
        self._recent = recent
        self._held: OrderedDict[str, Optional[Delivery]] = OrderedDict()  # None awaits its picture

    @property
    def empty(self) -> bool:
        return not (self._held or self.overflowed)

    @property
    def wants_the_rest(self) -> bool:
        return self.overflowed and not self._held and self._inbox.idle_of_orders

    def add(self, order: Order) -> bool:
        """True when the station must be asked for the tag's picture."""
        is_new = order.id not in self._held
        if is_new and (self.overflowed or len(self._held) >= MAX_ORDERS or not self._inbox.has_room_for_orders):
            self.overflowed = True  # so are all after it dropped, which keeps their order
            return False
        kept = self._recent.find(order.tag.frame_id) if isinstance(order, Teach) else None
        if is_new and isinstance(order, Teach) and kept is None and order.picture is None:
            self._held[order.id] = None
            return True
        self._held[order.id] = Delivery(order, kept)
        while self._held and (first := next(iter(self._held.values()))) is not None:
            self._held.popitem(last=False)
            self._inbox.put_order(first)
        return False
