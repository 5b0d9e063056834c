"""The default store: two SQLite files in the data folder.

Preview images have a file and a writing thread of their own, so a tag's commit never waits behind them.
"""

import asyncio
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import msgspec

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

_READERS = 3
_WAL_LIMIT_BYTES = 32 * 2**20
_RECORDS_PAGE_BYTES = 4 * 2**10
_PREVIEWS_PAGE_BYTES = 16 * 2**10  # each page costs four system calls on its way to the file
_SHRINK_STEP_PAGES = 500  # a tag's commit waits behind one step at most

T = TypeVar("T")


class SqliteDatabase(Database):
    kind = "sqlite"

    def __init__(self, folder: Path, read_only: bool) -> None:
        self._folder = folder
        self._read_only = read_only
        self._records = _File(folder / "station.sqlite", read_only, _RECORDS_PAGE_BYTES)
        self._previews = _File(folder / "previews.sqlite", read_only, _PREVIEWS_PAGE_BYTES)

    async def open(self, tables: Sequence[Table[Any]]) -> None:
        if self._read_only and not self._records.path.exists():
            raise ClickbaitError(f"{self._folder} is not a station's data folder: it has no {self._records.path.name}")
        for file in (self._records, self._previews):
            await file.open([table for table in tables if self._file(table) is file])

    async def write(self, changes: Sequence[Change], durable: bool) -> None:
        for file in (self._previews, self._records):
            if own := [change for change in changes if self._file(change.table) is file]:
                await file.write(own, durable)

    async def find(self, table: Table[Record], query: Query) -> list[Record]:
        return await self._file(table).find(table, query)

    async def count(self, table: Table[Any], where: Where, most: int) -> int:
        return await self._file(table).count(table, where, most)

    async def shrink(self) -> None:
        for file in (self._previews, self._records):
            await file.shrink()

    async def close(self) -> None:
        for file in (self._records, self._previews):
            await asyncio.to_thread(file.close)

    def free_bytes(self) -> int | None:
        try:
            return shutil.disk_usage(self._folder).free
        except OSError as error:
            raise StoreError(f"the station cannot use {self._folder}: {error.strerror}") from error

    def _file(self, table: Table[Any]) -> "_File":
        return self._previews if table.disposable else self._records


class _File:
    """One writing thread and a few reading ones, each with its own connection."""

    def __init__(self, path: Path, read_only: bool, page_bytes: int) -> None:
        self.path = path
        self._page_bytes = page_bytes
        self._read_only = read_only
        self._absent = False
        self._writer = ThreadPoolExecutor(1, f"{path.stem}-writer")
        self._readers = ThreadPoolExecutor(_READERS, f"{path.stem}-reader")
        self._connections: dict[int, sqlite3.Connection] = {}

    async def open(self, tables: Sequence[Table[Any]]) -> None:
        def prepare(connection: sqlite3.Connection) -> None:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version or self._read_only:
                check_version(version, self.path)
                return
            connection.execute(f"PRAGMA page_size = {self._page_bytes}")
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute("PRAGMA journal_mode = WAL")
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for table in tables:
                    for text in _creation(table):
                        connection.execute(text)
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

        # Users may delete the previews to free the disk.
        self._absent = self._read_only and not self.path.exists()
        if not self._absent:
            await self._run(self._writer, prepare)

    async def write(self, changes: Sequence[Change], durable: bool) -> None:
        def commit(connection: sqlite3.Connection) -> None:
            statements = [_statement(change) for change in changes]
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for text, alike in groupby(statements, key=lambda statement: statement[0]):
                    connection.executemany(text, [values for _, values in alike])

        await self._run(self._writer, commit)

    async def find(self, table: Table[Record], query: Query) -> list[Record]:
        text, values = _selection(table, query)
        decoder = (msgspec.msgpack if table.binary else msgspec.json).Decoder(table.record)

        def read(connection: sqlite3.Connection) -> list[Record]:
            return [decoder.decode(record) for (record,) in connection.execute(text, values).fetchall()]

        return [] if self._absent else await self._run(self._readers, read)

    async def count(self, table: Table[Any], where: Where, most: int) -> int:
        condition, values = _condition(where)
        text = f"SELECT count(*) FROM (SELECT 1 FROM {table.name} WHERE {condition} LIMIT {most:d})"
        return await self._run(self._readers, lambda connection: connection.execute(text, values).fetchall()[0][0])

    async def shrink(self) -> None:
        def step(connection: sqlite3.Connection) -> bool:
            before = connection.execute("PRAGMA page_count").fetchall()
            connection.executescript(f"PRAGMA incremental_vacuum({_SHRINK_STEP_PAGES}); PRAGMA wal_checkpoint")
            return connection.execute("PRAGMA page_count").fetchall() != before

        while await self._run(self._writer, step):
            pass

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        for connection in self._connections.values():
            connection.close()

    async def _run(self, threads: ThreadPoolExecutor, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(threads, lambda: work(self._connection()))
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            # SQLite reports some ways of running out of room, such as a quota, as a plain I/O error.
            hint = "; is the disk full?" if "I/O" in str(error) else ""
            raise StoreError(f"the station cannot use {self.path}: {error}{hint}") from error

    def _connection(self) -> sqlite3.Connection:
        thread = threading.get_ident()
        if thread not in self._connections:
            uri = f"{self.path.absolute().as_uri()}?mode={'ro' if self._read_only else 'rwc'}"
            connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
            connection.execute("PRAGMA secure_delete = OFF")  # some builds would write every pruned image over again
            connection.execute("PRAGMA fullfsync = ON")  # on macOS a plain fsync stops at the drive's cache
            connection.execute(f"PRAGMA journal_size_limit = {_WAL_LIMIT_BYTES}")
            self._connections[thread] = connection
        return self._connections[thread]


def _creation(table: Table[Any]) -> Iterator[str]:
    start = f"CREATE TABLE {table.name} ({', '.join(table.columns)}, record"
    indexes = list(table.indexes)
    if table.clustered:
        yield f"{start}, UNIQUE ({table.key}), PRIMARY KEY ({', '.join(indexes.pop(0))})) WITHOUT ROWID"
    else:
        yield f"{start}, PRIMARY KEY ({table.key}))"
    for index in indexes:
        yield f"CREATE INDEX {_index_name(table, index)} ON {table.name} ({', '.join(index)})"


def _index_name(table: Table[Any], index: tuple[str, ...]) -> str:
    return f"{table.name}_by_{'_'.join(index)}"


def _selection(table: Table[Any], query: Query) -> tuple[str, list[Any]]:
    condition, values = _condition(query.where)
    index = table.index_for(query)
    is_own_order = table.clustered and index == table.indexes[0]
    source = f"{table.name} INDEXED BY {_index_name(table, index)}" if index and not is_own_order else table.name
    order = f"ORDER BY {query.order} {'DESC' if query.reverse else 'ASC'}" if query.order else ""
    return f"SELECT record FROM {source} WHERE {condition} {order} LIMIT {query.limit or -1:d}", values


def _statement(change: Change) -> tuple[str, list[Any]]:
    table = change.table
    if isinstance(change, Delete):
        condition, values = _condition(change.where)
        return f"DELETE FROM {table.name} WHERE {condition}", values
    record = msgspec.msgpack.encode(change.record) if table.binary else msgspec.json.encode(change.record).decode()
    values = [*[getattr(change.record, column) for column in table.columns], record]
    on_conflict = "REPLACE" if change.replace else "IGNORE"
    return f"INSERT OR {on_conflict} INTO {table.name} VALUES ({_marks(values)})", values


def _condition(where: Where) -> tuple[str, list[Any]]:
    terms, values = [], []
    for column, wanted in where.items():
        if isinstance(wanted, Between):
            ends = [(sign, end) for sign, end in ((">", wanted.low), ("<", wanted.high)) if end is not None]
            terms += [f"{column} {sign} ?" for sign, _ in ends]
            values += [end for _, end in ends]
        else:
            choices = wanted if isinstance(wanted, list) else [wanted]
            terms.append(f"{column} IN ({_marks(choices)})")
            values += choices
    return " AND ".join(terms) or "1", values


def _marks(values: list[Any]) -> str:
    return ",".join("?" * len(values))
