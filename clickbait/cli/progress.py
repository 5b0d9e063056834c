"""A recording's frames, with a progress bar on a terminal."""

from contextlib import closing
from typing import Generator, Optional

from tqdm import tqdm

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.sources import Source, read_frames


def frames_of(source: Source, start: int, stop: Optional[int]) -> Generator[Frame, None, None]:
    if source.live and stop is None:
        source.close()
        raise ClickbaitError(f"{source.name} never ends; give --stop")
    end = min(filter(None, (stop, source.frame_count)), default=None)
    return _shown(read_frames(source, start, stop, ahead=2), end and end - start)


def _shown(frames: Generator[Frame, None, None], total: Optional[int]) -> Generator[Frame, None, None]:
    with closing(frames), tqdm(frames, total=total, unit="frame", disable=None, leave=False) as shown:
        yield from shown
