"""Where flights are stored: SQLite in the data folder, or MongoDB."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from clickbait.errors import ClickbaitError
from groundstation.errors import NotFoundError, StoreError
from groundstation.store import tables
from groundstation.store.database import Between, Change, Database, Query, Record, Table


def default_folder() -> Path:
    return platformdirs.user_data_path("clickbait") / "station"


class Store:
    """A database, with shorthands for reading it and one place that hears of every failure."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.on_failure: Callable[[StoreError], None] = lambda error: None

    async def write(self, changes: Sequence[Change], durable: bool = True) -> None:
        with self._watched():
            await self.database.write(changes, durable)

    async def find(
        self,
        table: Table[Record],
        order: str | None = None,
        reverse: bool = False,
        limit: int | None = None,
        **where: Any,
    ) -> list[Record]:
        """A condition that is None is no condition."""
        query = Query({column: wanted for column, wanted in where.items() if wanted is not None}, order, reverse, limit)
        with self._watched():
            return await self.database.find(table, query)

    async def count(self, table: Table[Any], most: int, **where: Any) -> int:
        with self._watched():
            return await self.database.count(table, where, most)

    async def shrink(self) -> None:
        with self._watched():
            await self.database.shrink()

    def free_bytes(self) -> int | None:
        with self._watched():
            return self.database.free_bytes()

    async def page(
        self, table: Table[Record], cursor: str | None, limit: int, reverse: bool = False, **where: Any
    ) -> list[Record]:
        """The records whose position lies beyond the cursor. It costs the same however deep the page is."""
        beyond = Between(high=cursor) if reverse else Between(low=cursor)
        return await self.find(table, "position", reverse, limit, position=beyond, **where)

    async def get(self, table: Table[Record], key: str) -> Record | None:
        where: dict[str, Any] = {table.key: key}
        return next(iter(await self.find(table, **where)), None)

    async def require(self, table: Table[Record], key: str, noun: str) -> Record:
        record = await self.get(table, key)
        if record is None:
            raise NotFoundError(f"there is no {noun} with the id {key!r}")
        return record

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            self.on_failure(error)
            raise


@asynccontextmanager
async def open_store(folder: Path, url: str | None = None, read_only: bool = False) -> AsyncIterator[Store]:
    database: Database
    if url in (None, "sqlite"):
        from groundstation.store.sqlite import SqliteDatabase

        database = SqliteDatabase(folder, read_only)
    elif url and url.startswith(("mongodb://", "mongodb+srv://")):
        from groundstation.store.mongodb import MongoDatabase

        database = MongoDatabase(url, read_only)
    else:
        raise ClickbaitError("--store takes a URL that starts with mongodb://; leave it out for SQLite")
    try:
        await database.open(tables.ALL)
        yield Store(database)
    finally:
        await database.close()
