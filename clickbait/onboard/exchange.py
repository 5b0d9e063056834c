"""What the threads leave for the link to send. It outlasts every connection."""

import asyncio
from typing import Any, Callable, Dict, Optional

from msgspec.structs import replace

from clickbait.onboard.journal import Lane
from clickbait.onboard.previews import Searched
from clickbait.protocol import ContactSeen

_MAX_STRANDED = 64


class Exchange:
    """Made on the event loop. Any thread may call the methods; the events belong to the loop."""

    def __init__(self) -> None:
        self.newest: Optional[Searched] = None
        self.shown_frame_id: Optional[str] = None  # the last that the station said it had received
        self.preview_is_urgent = False  # an order has changed it, so the operator is waiting for it
        self.awaits_frame = False
        self.stranded: Dict[str, ContactSeen] = {}
        self.new_preview = asyncio.Event()
        self.new_status = asyncio.Event()
        self.new_report = {lane: asyncio.Event() for lane in Lane}
        self._loop = asyncio.get_running_loop()

    @property
    def all_shown(self) -> bool:
        return self.newest is None or self.newest.shot.info.frame_id == self.shown_frame_id

    def searched(self, searched: Searched, urgent: bool) -> None:
        """Waking the loop costs the searcher its hold on the interpreter, so most frames are only left here."""
        self.newest = searched
        if urgent:
            self.preview_is_urgent = True
        if urgent or self.awaits_frame:
            self._on_loop(self.new_preview.set)

    def status_changed(self) -> None:
        self._on_loop(self.new_status.set)

    def journalled(self) -> None:
        for event in self.new_report.values():
            self._on_loop(event.set)

    def strand(self, seen: ContactSeen) -> None:
        self._on_loop(self._strand, seen)

    def _strand(self, seen: ContactSeen) -> None:
        earlier = self.stranded.pop(seen.contact.id, seen)
        self.stranded[seen.contact.id] = replace(seen, picture=seen.picture or earlier.picture)
        if len(self.stranded) > _MAX_STRANDED:  # the recorder still has it
            del self.stranded[next(iter(self.stranded))]
        self.new_report[Lane.CONTACTS].set()

    def _on_loop(self, function: Callable[..., None], *arguments: Any) -> None:
        self._loop.call_soon_threadsafe(function, *arguments)
