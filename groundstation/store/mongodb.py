"""MongoDB, the paper's store. Records are plain documents, one collection for each table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import msgspec
from pymongo import AsyncMongoClient, DeleteMany, IndexModel, ReplaceOne, UpdateOne, WriteConcern
from pymongo.errors import ConfigurationError, ConnectionFailure, PyMongoError

from clickbait.errors import ClickbaitError
from groundstation.errors import StoreError
from groundstation.store.database import (
    FORMAT_VERSION,
    Between,
    Change,
    Database,
    Delete,
    Query,
    Record,
    Table,
    Where,
    check_version,
)

_DEFAULT_DATABASE = "clickbait"
_CONNECT_TIMEOUT_MS = 3000
_REPLY_TIMEOUT_MS = 15_000
# Without j=True, MongoDB loses acknowledged writes in a crash.
_DURABLE = WriteConcern(w="majority", j=True)
_QUICK = WriteConcern(w=1)


class MongoDatabase(Database):
    kind = "mongodb"

    def __init__(self, url: str, read_only: bool) -> None:
        self._read_only = read_only
        try:
            self._client: AsyncMongoClient[dict[str, Any]] = AsyncMongoClient(
                url,
                serverSelectionTimeoutMS=_CONNECT_TIMEOUT_MS,
                connectTimeoutMS=_CONNECT_TIMEOUT_MS,
                socketTimeoutMS=_REPLY_TIMEOUT_MS,
            )
            self._database = self._client.get_default_database(_DEFAULT_DATABASE)
        except (ConfigurationError, ValueError, PyMongoError) as error:
            raise ClickbaitError(f"--store is not a usable MongoDB URL: {error}") from error
        # Messages name the server, never the URL, which may hold a password.
        self._name = f"MongoDB at {url.partition('://')[2].rpartition('@')[2].partition('?')[0]}"

    async def open(self, tables: Sequence[Table[Any]]) -> None:
        with self._reporting():
            marks = self._database.get_collection("format", write_concern=_DURABLE)
            mark = await marks.find_one({"_id": "clickbait"})
            if mark:
                check_version(mark.get("version"), self._name)
                return
            if self._read_only:
                raise ClickbaitError(f"{self._name} holds no flights")
            for table in tables:
                if indexes := [IndexModel(_keys(table, index)) for index in table.indexes]:
                    await self._database[table.name].create_indexes(indexes)
            await marks.insert_one({"_id": "clickbait", "version": FORMAT_VERSION})

    async def write(self, changes: Sequence[Change], durable: bool) -> None:
        with self._reporting():
            for name, group in groupby(changes, lambda change: change.table.name):
                collection = self._database.get_collection(name, write_concern=_DURABLE if durable else _QUICK)
                await collection.bulk_write([_operation(change) for change in group])

    async def find(self, table: Table[Record], query: Query) -> list[Record]:
        order = [(_field(table, query.order), -1 if query.reverse else 1)] if query.order else None
        index = table.index_for(query)
        with self._reporting():
            rows = self._database[table.name].find(
                _filter(table, query.where),
                sort=order,
                limit=query.limit or 0,
                batch_size=query.limit or 0,
                hint=_keys(table, index) if index else None,
            )
            return msgspec.convert(await rows.to_list(), list[table.record])  # type: ignore[name-defined]

    async def count(self, table: Table[Any], where: Where, most: int) -> int:
        with self._reporting():
            # Unlike `count_documents`, this counts the index's keys without passing each down a pipeline.
            return (await self._database.command("count", table.name, query=_filter(table, where), limit=most))["n"]

    async def close(self) -> None:
        await self._client.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except ConnectionFailure as error:
            raise StoreError(f"the station cannot reach {self._name}") from error
        except (PyMongoError, msgspec.ValidationError) as error:
            raise StoreError(f"the station cannot use {self._name}: {str(error)[:200]}") from error


def _operation(change: Change) -> ReplaceOne[Any] | UpdateOne | DeleteMany:
    table = change.table
    if isinstance(change, Delete):
        return DeleteMany(_filter(table, change.where))
    document = msgspec.to_builtins(change.record, builtin_types=[bytes])
    document.update({column: getattr(change.record, column) for column in table.columns[1:]})
    key = {"_id": getattr(change.record, table.key)}
    if change.replace:
        return ReplaceOne(key, document, upsert=True)
    return UpdateOne(key, {"$setOnInsert": document}, upsert=True)


def _filter(table: Table[Any], where: Where) -> dict[str, Any]:
    terms = {}
    for column, wanted in where.items():
        if isinstance(wanted, Between):
            term = {sign: end for sign, end in (("$gt", wanted.low), ("$lt", wanted.high)) if end is not None}
        else:
            term = {"$in": wanted} if isinstance(wanted, list) else {"$eq": wanted}
        if term:
            terms[_field(table, column)] = term
    return terms


def _keys(table: Table[Any], index: tuple[str, ...]) -> list[tuple[str, int]]:
    return [(_field(table, column), 1) for column in index]


def _field(table: Table[Any], column: str) -> str:
    return "_id" if column == table.key else column
