"""The little that the station asks of a database: put, delete, and read an index in order.

All that is particular to the station is written once, above this, so SQLite and MongoDB cannot drift apart.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from clickbait.errors import ClickbaitError

FORMAT_VERSION = 1

Record = TypeVar("Record")


@dataclass(frozen=True)
class Table(Generic[Record]):
    """Records of one type. The key and the indexed columns are attributes of the record."""

    name: str
    record: type[Record]
    key: str
    indexes: tuple[tuple[str, ...], ...] = ()
    binary: bool = False  # its records hold bytes
    clustered: bool = False  # its first index is unique, and is read in long runs, so best kept in that order
    disposable: bool = False  # large and never acknowledged, so best kept out of the others' way

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([self.key, *(column for index in self.indexes for column in index)]))

    def index_for(self, query: "Query") -> tuple[str, ...] | None:
        """The index that was made for just this query. Left to guess, a database may read a whole flight."""
        named = {*query.where, query.order} - {None}
        return next((index for index in self.indexes if set(index) == named), None)


@dataclass(frozen=True)
class Between:
    """Both ends are left out, and None is no end."""

    low: Any = None
    high: Any = None


# For each column: a value, a list of values, or a Between.
Where = Mapping[str, Any]


@dataclass(frozen=True)
class Put:
    table: Table[Any]
    record: Any
    replace: bool = True  # False leaves a record with the same key as it is


@dataclass(frozen=True)
class Delete:
    table: Table[Any]
    where: Where


Change = Put | Delete


@dataclass(frozen=True)
class Query:
    where: Where = field(default_factory=dict)
    order: str | None = None
    reverse: bool = False
    limit: int | None = None


class Database(ABC):
    """Whatever the database cannot do just now raises StoreError, and may be tried again."""

    kind: str

    @abstractmethod
    async def open(self, tables: Sequence[Table[Any]]) -> None:
        """Check the format's version and, unless read-only, create what is missing."""

    @abstractmethod
    async def write(self, changes: Sequence[Change], durable: bool) -> None:
        """Apply the changes in order. A crash may keep only the first few, so callers put what refers last."""

    @abstractmethod
    async def find(self, table: Table[Record], query: Query) -> list[Record]: ...

    @abstractmethod
    async def count(self, table: Table[Any], where: Where, most: int) -> int:
        """How many records match, counting no further than `most`."""

    @abstractmethod
    async def close(self) -> None: ...

    async def shrink(self) -> None:  # noqa: B027
        """Give the room of what was deleted back to the disk, where the database does not see to that itself."""

    def free_bytes(self) -> int | None:
        """Room on the disk, where that is known."""
        return None


def check_version(version: object, where: object) -> None:
    if version != FORMAT_VERSION:
        raise ClickbaitError(f"{where} has format {version}, and this ClickBAIT reads {FORMAT_VERSION}; upgrade it")
