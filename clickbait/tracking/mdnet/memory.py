"""Cached features of the latest good frames."""

from typing import Optional

import torch

from clickbait.tracking.mdnet.layers import Random


class Memory:
    """A ring of `frames` slots. Its newest few are the short memory, and all of them the long one."""

    def __init__(self, frames: int, per_frame: int) -> None:
        self._frames, self._per_frame = frames, per_frame
        self._store: Optional[torch.Tensor] = None
        self._added = 0

    def add(self, features: torch.Tensor) -> None:
        """Keeps the first `per_frame` of them. Too few are repeated, so that all frames weigh the same."""
        if len(features) == 0:
            return
        if self._store is None:
            shape = (self._frames, self._per_frame, *features.shape[1:])
            self._store = features.new_empty(shape, dtype=torch.bfloat16)
        self._store[self._added % self._frames] = features[torch.arange(self._per_frame) % len(features)]
        self._added += 1

    def draw(self, random: Random, count: int, span: Optional[int] = None) -> torch.Tensor:
        """Up to `count` different samples from the latest `span` frames, or from all."""
        assert self._store is not None
        stored = min(self._added, span or self._frames, self._frames) * self._per_frame
        back = 1 + random.choice(stored, min(count, stored), replace=False)
        rows = (self._added * self._per_frame - back) % (self._frames * self._per_frame)
        return self._store.flatten(0, 1).index_select(0, torch.from_numpy(rows).to(self._store.device))
