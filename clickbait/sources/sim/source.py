"""The simulated flight as a source: `sim`, or `sim:width=640,height=360,noise=1`."""

from typing import Optional

import msgspec

from clickbait.errors import ClickbaitError
from clickbait.sources.base import Frames, Source
from clickbait.sources.sim.flight import Flight


class SimSource(Source):
    def __init__(self, spec: str) -> None:
        super().__init__("simulated flight")
        options = dict(option.partition("=")[::2] for option in spec.partition(":")[2].split(",") if option)
        try:
            self.flight = msgspec.convert(options, Flight, strict=False)
        except msgspec.ValidationError as error:
            known = ", ".join(Flight.__struct_fields__)
            raise ClickbaitError(f"{spec}: {error}; the options are {known}") from error
        self.frame_count = self.flight.frames
        self.frames_per_s = self.flight.fps

    def frames(self, start: int = 0, stop: Optional[int] = None) -> Frames:
        for index in range(self.flight.frames)[start:stop]:
            if self._closed.is_set():
                return
            yield self.flight.frame(index)
