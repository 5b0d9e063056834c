"""The limits that users are told of, in docs/station.md."""

from clickbait.protocol import MAX_MESSAGE_BYTES

MIB = 2**20

BODY_BYTES = 64 * 2**10
PHOTO_BYTES = 64 * MIB
PHOTO_PIXELS = 80_000_000
PHOTO_SIDE_PX = 4096  # a larger photo is scaled down to this
PICTURE_BYTES = 14 * MIB  # with its heat map it must fit MongoDB's 16 MiB document
HEAT_BYTES = MIB
TARGET_FILE_BYTES = MAX_MESSAGE_BYTES - MIB  # it must fit one message of the link
ID_LENGTH = 128
NOTE_LENGTH = 2000
PAGE_ROWS = 1000
WAITING_ORDERS = 1000  # for one aircraft
SAVED_TARGETS = 1000
AIRCRAFT = 64
BROWSERS = 64
REQUESTS_AT_ONCE = 512  # a browser makes six
UPLOADS_AT_ONCE = 2  # the rest wait their turn, unread
STALLED_BODY_S = 30
WRITES_PER_S = 200
WRITE_BURST = 2000
