"""Saved targets, from aircraft and from uploads."""

import asyncio
import time
import uuid

from msgspec.structs import replace

from clickbait.errors import ClickbaitError
from clickbait.records import check_target_name
from groundstation import limits
from groundstation.errors import ConflictError, NotFoundError, TooManyError
from groundstation.hub import Hub
from groundstation.records import FilePart, SavedTarget
from groundstation.store import Store
from groundstation.store.database import Delete, Put
from groundstation.store.tables import FILE_PARTS, ORDERS, TARGETS

_PART_BYTES = 4 * limits.MIB


class Library:
    def __init__(self, store: Store, hub: Hub) -> None:
        self.changing = asyncio.Lock()  # also held while an order comes to depend on a target
        self._store = store
        self._hub = hub

    async def all(self) -> list[SavedTarget]:
        return await self._store.find(TARGETS, "saved_at", reverse=True)

    async def get(self, saved_id: str) -> SavedTarget:
        return await self._store.require(TARGETS, saved_id, "saved target")

    async def file(self, saved_id: str) -> bytes:
        saved = await self.get(saved_id)
        data = b"".join(part.data for part in await self._store.find(FILE_PARTS, "number", saved_id=saved_id))
        if len(data) != saved.size_bytes:
            raise NotFoundError(f"the file of the saved target {saved.name!r} is no longer in the store")
        return data

    async def upload(self, name: str, data: bytes) -> SavedTarget:
        check_target_name(name)
        if await self._store.count(TARGETS, limits.SAVED_TARGETS) >= limits.SAVED_TARGETS:
            raise TooManyError(f"the library holds its limit of {limits.SAVED_TARGETS} targets; delete one first")
        learner, backbone = await asyncio.to_thread(_maker_of, data)
        saved = SavedTarget(uuid.uuid4().hex, name, time.time(), len(data), None, learner, backbone)
        await self.add(saved, data)
        return saved

    async def add(self, saved: SavedTarget, data: bytes) -> None:
        # A commit for each part lets tags in between them.
        for number, start in enumerate(range(0, len(data), _PART_BYTES)):
            await self._store.write([Put(FILE_PARTS, FilePart(saved.id, number, data[start : start + _PART_BYTES]))])
        await self._put(saved)

    async def rename(self, saved_id: str, name: str) -> SavedTarget:
        check_target_name(name)
        async with self.changing:
            saved = replace(await self.get(saved_id), name=name)
            await self._put(saved)
        return saved

    async def delete(self, saved_id: str) -> None:
        async with self.changing:
            saved = await self.get(saved_id)
            if await self._store.find(ORDERS, limit=1, saved_id=saved_id, applied=False):
                raise ConflictError(f"{saved.name!r} cannot be deleted while an aircraft has yet to receive it")
            await self._store.write([Delete(TARGETS, {"id": saved_id}), Delete(FILE_PARTS, {"saved_id": saved_id})])
            self._hub.publish("target_deleted", saved_id, {"id": saved_id})

    async def _put(self, saved: SavedTarget) -> None:
        await self._store.write([Put(TARGETS, saved)])
        self._hub.publish("target", saved.id, {"target": saved})


def _maker_of(data: bytes) -> tuple[str, str]:
    """The learner and the backbone of a sound target file. Raises ClickbaitError for any other."""
    from clickbait import targetfile  # with NumPy, which the station otherwise does without

    if not data:
        raise ClickbaitError("the target file is empty")
    file = targetfile.decode(data, max_unpacked_bytes=limits.TARGET_FILE_BYTES)
    if not file.targets:
        raise ClickbaitError("the target file holds no targets")
    return file.learner, file.backbone
