"""Finds a frame wherever it is (just shown, frozen, recorded or kept), and keeps the ones that must never be pruned."""

import asyncio
from collections import OrderedDict

from clickbait.protocol import Picture
from groundstation import limits, pictures
from groundstation.errors import NotFoundError
from groundstation.recorder import Recorder
from groundstation.records import Frame, Images, Shot
from groundstation.store import Store, flights
from groundstation.store.database import Change

# Long enough for a click on a slow browser, whether or not the recorder has kept up.
_RECENT_FRAMES = 2000
_RECENT_BYTES = 48 * limits.MIB
_HELD_FRAMES = 200


class Archive:
    def __init__(self, store: Store, recorder: Recorder) -> None:
        self._store = store
        self._recorder = recorder
        self._recent: OrderedDict[str, Shot] = OrderedDict()
        self._recent_bytes = 0
        self._newest: dict[str, Shot] = {}  # by vehicle: stalled video stays on the screen
        self._held: OrderedDict[str, Shot] = OrderedDict()
        self._keeping = asyncio.Lock()

    def add_preview(self, vehicle_id: str, shot: Shot) -> None:
        self._recorder.note_frame(shot.frame)
        self._recorder.note_preview(shot)
        self._newest[vehicle_id] = shot
        if self._recent.setdefault(shot.frame.frame_id, shot) is shot:
            self._recent_bytes += shot.images.size_bytes
        while self._recent_bytes > _RECENT_BYTES or len(self._recent) > _RECENT_FRAMES:
            self._recent_bytes -= self._recent.popitem(last=False)[1].images.size_bytes

    async def frame(self, frame_id: str) -> Frame | None:
        shot = self._in_memory(frame_id)
        return await flights.frame(self._store, frame_id) or (shot.frame if shot else None)

    async def images(self, frame_id: str) -> Images | None:
        """The sharpest there are."""
        shot = self._in_memory(frame_id)
        return await flights.images(self._store, frame_id) or (shot.images if shot else None)

    async def sharpest(self, frame_id: str) -> Shot:
        frame, images = await asyncio.gather(self.frame(frame_id), self.images(frame_id))
        if frame is None:
            raise NotFoundError(f"there is no frame with the id {frame_id!r}")
        if images is None:
            raise NotFoundError("that frame's picture was deleted, or pruned to keep within the station's budget")
        return Shot(frame, images)

    async def shot(self, frame_id: str) -> Shot:
        """Any copy. For a frame that was just shown it costs no reading."""
        return self._in_memory(frame_id) or await self.sharpest(frame_id)

    def hold(self, frame_id: str) -> None:
        """Keep a frame that was just shown taggable, for however long the store is down."""
        if shot := self._in_memory(frame_id):
            self._held[frame_id] = shot
            self._held.move_to_end(frame_id)
        if len(self._held) > _HELD_FRAMES:
            self._held.popitem(last=False)

    async def forget(self, flight_id: str) -> None:
        """Drop what is in memory of this flight."""
        for shots in (self._recent, self._held, self._newest):
            for key in [key for key, shot in shots.items() if shot.frame.flight_id == flight_id]:
                del shots[key]
        self._recent_bytes = sum(shot.images.size_bytes for shot in self._recent.values())
        await self._recorder.forget(flight_id)

    def keeping(self, shot: Shot) -> list[Change]:
        """The changes that keep this copy, unless one is kept already."""
        rows = [] if shot.frame.kept else flights.rows_keeping(shot, overwrite=False)
        return [*self._recorder.waiting_rows(), *rows]

    async def keep_picture(self, picture: Picture, vehicle_id: str, present: bool = False) -> None:
        """Durably keep an aircraft's picture, unless a sharper one is kept."""
        frame_id = picture.info.frame_id
        jpeg = picture.jpeg
        if len(jpeg) > limits.PICTURE_BYTES:
            jpeg = await asyncio.to_thread(pictures.fitted, jpeg)
        async with self._keeping:
            frame, images = await asyncio.gather(self.frame(frame_id), self.images(frame_id))
            if images and pictures.sharpness(images.jpeg) >= pictures.sharpness(jpeg):
                if frame and frame.kept:
                    return
                jpeg = images.jpeg
            unseen = Frame.of(picture.info, vehicle_id=vehicle_id, present=present)
            shot = Shot(frame or unseen, Images(frame_id, jpeg, images.heat_png if images else None))
            await self._store.write([*self._recorder.waiting_rows(), *flights.rows_keeping(shot, overwrite=True)])
        if frame is None:
            self._recorder.note_frame(unseen)

    def _in_memory(self, frame_id: str) -> Shot | None:
        newest = (shot for shot in self._newest.values() if shot.frame.frame_id == frame_id)
        return self._recent.get(frame_id) or self._held.get(frame_id) or next(newest, None)
