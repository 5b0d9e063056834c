"""The one kind of error that users are meant to read."""


class ClickbaitError(Exception):
    """Something that the user can put right. The message is one line that names the cause."""
