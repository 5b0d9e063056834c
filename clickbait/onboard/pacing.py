"""Measures the link from its acknowledgements, and says when it can take more.

Whatever waits in a radio's buffer makes the operator's picture old, and TCP alone would fill that buffer. So the
sender keeps the queue empty: a message goes out when the one before should have left, at the measured speed.
"""

from collections import deque
from dataclasses import dataclass
from typing import Deque, Tuple

TURN_S = 0.1  # how long one preview or one piece may occupy the link
_FIRST_GUESS_BYTES_PER_S = 125_000.0  # 1 Mbit/s
_SLOWEST_BYTES_PER_S = 4_000.0
_MEMORY_S = 2.0  # how long a measurement of speed is believed
_OVERDUE_S = 0.3  # an answer that is this late stops the sender


@dataclass(frozen=True)
class _Sent:
    at_s: float
    size_bytes: int
    delivered_bytes: int  # in all, when it was sent
    last_answer_s: float  # likewise


class Pacer:
    """One for each connection. Times are the caller's, on a monotonic clock, and answers come in order."""

    def __init__(self, round_trip_s: float) -> None:
        self.bytes_per_s = _FIRST_GUESS_BYTES_PER_S
        self._round_trips: Deque[float] = deque([round_trip_s], maxlen=4)
        self._speeds: Deque[Tuple[float, float]] = deque()
        self._unanswered: Deque[_Sent] = deque()
        self._delivered_bytes = 0
        self._last_answer_s = 0.0
        self._clear_at_s = 0.0  # when all that was sent will have left

    @property
    def round_trip_s(self) -> float:
        """Of an empty link."""
        return min(self._round_trips)

    @property
    def turn_bytes(self) -> int:
        return int(self.bytes_per_s * TURN_S)

    @property
    def empty(self) -> bool:
        return not self._unanswered

    def wait_s(self, now_s: float) -> float:
        """How long to hold the next preview or piece. Infinite means until an answer comes."""
        if self._unanswered:
            oldest = self._unanswered[0]
            crowded = len(self._unanswered) >= 3 + 30 * self.round_trip_s
            if crowded or now_s - oldest.at_s > self.round_trip_s + _OVERDUE_S:
                return float("inf")
        return max(0.0, self._clear_at_s - now_s)

    def arrival_s(self, now_s: float, size_bytes: int) -> float:
        return max(now_s, self._clear_at_s) + size_bytes / self.bytes_per_s + self.round_trip_s / 2

    def sent(self, now_s: float, size_bytes: int, answered: bool) -> None:
        self._clear_at_s = max(now_s, self._clear_at_s) + size_bytes / self.bytes_per_s
        if answered:
            self._unanswered.append(_Sent(now_s, size_bytes, self._delivered_bytes, self._last_answer_s))

    def answered(self, now_s: float) -> None:
        if not self._unanswered:
            return
        sent = self._unanswered.popleft()
        self._delivered_bytes += sent.size_bytes
        self._last_answer_s = now_s
        took_s = max(now_s - sent.at_s, 1e-4)
        if took_s < self.round_trip_s:
            self._round_trips.append(took_s)
        held_s = took_s - self.round_trip_s
        # The link is at least as fast as either: this message alone, and all that arrived while it travelled.
        alone = sent.size_bytes / max(held_s, 0.002)
        together = (self._delivered_bytes - sent.delivered_bytes) / max(now_s - sent.last_answer_s, took_s)
        if held_s > _OVERDUE_S + TURN_S:
            self._speeds.clear()
        self._speeds.append((now_s, min(max(alone, together), 4 * self.bytes_per_s)))
        while now_s - self._speeds[0][0] > _MEMORY_S:
            self._speeds.popleft()
        self.bytes_per_s = max(_SLOWEST_BYTES_PER_S, *(speed for _, speed in self._speeds))
        # This answer says when one message really left, which corrects the forecast for those behind it.
        self._clear_at_s = now_s - self.round_trip_s
        for each in self._unanswered:
            self._clear_at_s = max(self._clear_at_s, each.at_s) + each.size_bytes / self.bytes_per_s

    def pinged(self, round_trip_s: float, was_empty: bool) -> None:
        """Only a ping that waited behind nothing can show that the path itself has become longer."""
        if was_empty or round_trip_s < self.round_trip_s:
            self._round_trips.append(round_trip_s)
