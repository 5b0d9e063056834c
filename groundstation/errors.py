"""Refusals that have an HTTP status of their own. Any other ClickbaitError is a 422."""

from clickbait.errors import ClickbaitError


class RefusalError(ClickbaitError):
    status: int


class NotFoundError(RefusalError):
    status = 404


class ConflictError(RefusalError):
    status = 409


class TooLargeError(RefusalError):
    status = 413


class TooManyError(RefusalError):
    status = 429


class StoreError(RefusalError):
    """The store cannot be read or written just now. What was asked may or may not have been stored."""

    status = 503
